package io.ecslike.query;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Parses an expression by recursive descent.
 *
 * <pre>
 * disjunction = conjunction { ("or" | "||") conjunction }
 * conjunction = unary { ("and" | "&amp;&amp;") unary }
 * unary       = ("not" | "!") unary | "(" disjunction ")" | subject operator [argument]
 * </pre>
 */
final class Parser {
    private static final String ATTRIBUTE_NAME = "[\\w./\\\\-]+";

    private final String text;
    private final Lexer lexer;
    private final PredicateCompiler predicateCompiler = new PredicateCompiler();
    private final Set<String> warnings = new LinkedHashSet<>();

    Parser(String text) {
        this.text = text;
        this.lexer = new Lexer(text);
    }

    Expression parse() {
        if (text.length() > Expression.MAX_LENGTH) {
            throw lexer.createErrorAt(
                    Expression.MAX_LENGTH,
                    "an expression has at most " + Expression.MAX_LENGTH + " characters; shorten it with a pattern");
        }
        ExpressionNode condition = parseDisjunction(0);
        if (lexer.isAtEnd()) return new Expression(text, condition, warnings);
        int offset = lexer.skipWhitespace();
        throw lexer.createErrorAt(
                offset,
                lexer.consumeSymbol(")")
                        ? "unmatched ')'; remove it or add a '('"
                        : "expected 'and' or 'or'; put a value in quotes if it has spaces or special characters");
    }

    private ExpressionNode parseDisjunction(int depth) {
        List<ExpressionNode> operands = new ArrayList<>();
        do {
            operands.add(parseConjunction(depth));
        } while (lexer.consumeSymbol("||") || lexer.consumeKeyword("or"));
        return operands.size() == 1 ? operands.getFirst() : new ExpressionNode.LogicalOperation(false, operands);
    }

    private ExpressionNode parseConjunction(int depth) {
        List<ExpressionNode> operands = new ArrayList<>();
        do {
            operands.add(parseUnary(depth));
        } while (lexer.consumeSymbol("&&") || lexer.consumeKeyword("and"));
        return operands.size() == 1 ? operands.getFirst() : new ExpressionNode.LogicalOperation(true, operands);
    }

    private ExpressionNode parseUnary(int depth) {
        if (depth > Expression.MAX_NESTING) {
            throw lexer.createError("parentheses and 'not' exceed the maximum nesting depth of "
                    + Expression.MAX_NESTING + "; flatten the expression");
        }
        if (lexer.consumeSymbol("!") || lexer.consumeKeyword("not")) {
            return new ExpressionNode.Not(parseUnary(depth + 1));
        }
        int openingOffset = lexer.skipWhitespace();
        if (!lexer.consumeSymbol("(")) return parsePredicate();
        ExpressionNode inner = parseDisjunction(depth + 1);
        if (!lexer.consumeSymbol(")")) {
            throw lexer.createError("expected 'and', 'or', or a ')' for the '(' in column " + (openingOffset + 1));
        }
        return inner;
    }

    private ExpressionNode parsePredicate() {
        int subjectOffset = lexer.skipWhitespace();
        String word = lexer.readWord();
        Subject subject = Subject.findByToken(word)
                .orElseThrow(() -> lexer.createErrorAt(subjectOffset, QueryDiagnostics.formatSubjectError(word)));
        String attributeName = subject == Subject.ATTRIBUTE ? word.substring(Subject.ATTRIBUTE_PREFIX.length()) : "";
        if (subject == Subject.ATTRIBUTE && !attributeName.matches(ATTRIBUTE_NAME)) {
            throw lexer.createErrorAt(
                    subjectOffset + Subject.ATTRIBUTE_PREFIX.length(),
                    "expected a name of letters, digits and - _ . / right after the colon, as in attribute:stack");
        }
        Operator operator = parseOperator(subject);
        int argumentOffset = lexer.skipWhitespace();
        List<String> arguments = switch (operator.getKind()) {
            case EXISTENCE -> List.of();
            case EQUALITY, ORDERING -> List.of(lexer.readValue());
            case PATTERN -> List.of(lexer.readPattern());
            case LIST -> parseList();
        };
        QueryDiagnostics.collectWarnings(subject, attributeName, operator, arguments)
                .forEach(warning -> warnings.add("column " + (subjectOffset + 1) + ": " + warning));
        try {
            return predicateCompiler.compilePredicate(subject, attributeName, operator, arguments);
        } catch (PredicateCompiler.InvalidArgumentException e) {
            throw lexer.createErrorAt(argumentOffset, e.getDetail());
        }
    }

    private Operator parseOperator(Subject subject) {
        int offset = lexer.skipWhitespace();
        String token = lexer.readOperator();
        Operator operator = Operator.findByToken(token)
                .orElseThrow(() -> lexer.createErrorAt(offset, QueryDiagnostics.formatOperatorError(token, subject)));
        if (!subject.supportsOperator(operator)) {
            throw lexer.createErrorAt(
                    offset,
                    subject.getKeyword() + " does not take '" + token + "'; use "
                            + QueryDiagnostics.formatSupportedOperators(subject));
        }
        return operator;
    }

    private List<String> parseList() {
        if (!lexer.consumeSymbol("[")) throw lexer.createError("expected a list in square brackets, such as [a, b]");
        int offset = lexer.skipWhitespace();
        if (lexer.consumeSymbol("]")) throw lexer.createErrorAt(offset, "the list is empty; add at least one value");
        List<String> values = new ArrayList<>();
        do {
            values.add(lexer.readValue());
        } while (lexer.consumeSymbol(","));
        if (!lexer.consumeSymbol("]")) {
            throw lexer.createError("expected ',' before another value, or ']' to end the list");
        }
        return values;
    }
}
