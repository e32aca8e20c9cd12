package io.ecslike.query;

import com.google.common.base.CharMatcher;

/**
 * Reads tokens from an expression's text. Tokens are context-dependent, so the parser requests each token type
 * explicitly.
 */
final class Lexer {
    private static final CharMatcher VISIBLE_CHARACTER = CharMatcher.inRange('!', '~');
    private static final CharMatcher WORD_CHARACTER = VISIBLE_CHARACTER.and(CharMatcher.noneOf("()[],&|'\"=<>!~"));
    private static final CharMatcher OPERATOR_CHARACTER = CharMatcher.anyOf("=<>!~");

    private final String text;
    private int offset;

    Lexer(String text) {
        this.text = text;
    }

    /** Skips whitespace and returns the offset of the next token. */
    int skipWhitespace() {
        while (offset < text.length() && CharMatcher.whitespace().matches(text.charAt(offset))) offset++;
        return offset;
    }

    boolean isAtEnd() {
        return skipWhitespace() == text.length();
    }

    boolean consumeSymbol(String symbol) {
        if (!text.startsWith(symbol, skipWhitespace())) return false;
        offset += symbol.length();
        return true;
    }

    boolean consumeKeyword(String keyword) {
        int start = skipWhitespace();
        if (readWord().equalsIgnoreCase(keyword)) return true;
        offset = start;
        return false;
    }

    /** Returns an empty string if the next token is not a word. */
    String readWord() {
        skipWhitespace();
        return readWhile(WORD_CHARACTER);
    }

    /** Reads a sequence of operator characters, a word, or {@code !} followed by a word. */
    String readOperator() {
        skipWhitespace();
        String symbols = readWhile(OPERATOR_CHARACTER);
        return symbols.isEmpty() || symbols.equals("!") ? symbols + readWord() : symbols;
    }

    String readValue() {
        if (isAtQuote()) return readQuotedString();
        String word = readWord();
        if (word.isEmpty()) throw createError("expected a value; put it in plain quotes if it has special characters");
        return word;
    }

    /** An unquoted pattern ends at whitespace, {@code &&}, {@code ||} or an unmatched closing parenthesis. */
    String readPattern() {
        if (isAtQuote()) return readQuotedString();
        int start = offset;
        int depth = 0;
        while (offset < text.length() && !isAtPatternEnd(depth)) {
            char character = text.charAt(offset++);
            if (character == '(') {
                depth++;
            } else if (character == ')') {
                depth--;
            } else if (character == '\\' && offset < text.length()) {
                offset++;
            } else if (character == '[') {
                readWhile(VISIBLE_CHARACTER.and(CharMatcher.isNot(']')));
            }
        }
        if (offset == start) throw createError("expected a pattern, such as t3.*");
        return text.substring(start, offset);
    }

    QueryException createError(String message) {
        return createErrorAt(skipWhitespace(), message);
    }

    QueryException createErrorAt(int errorOffset, String message) {
        return new QueryException(text, errorOffset, message);
    }

    private boolean isAtPatternEnd(int depth) {
        char character = text.charAt(offset);
        return CharMatcher.whitespace().matches(character)
                || (character == ')' && depth == 0)
                || text.startsWith("&&", offset)
                || text.startsWith("||", offset);
    }

    private boolean isAtQuote() {
        return !isAtEnd() && (text.charAt(offset) == '\'' || text.charAt(offset) == '"');
    }

    private String readQuotedString() {
        char quote = text.charAt(offset);
        int end = text.indexOf(quote, offset + 1);
        if (end < 0) throw createError("unterminated quote; add a " + quote + " after the value");
        String value = text.substring(offset + 1, end);
        offset = end + 1;
        return value;
    }

    private String readWhile(CharMatcher matcher) {
        int start = offset;
        while (offset < text.length() && matcher.matches(text.charAt(offset))) offset++;
        return text.substring(start, offset);
    }
}
