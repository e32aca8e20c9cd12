package io.ecslike.query;

import static java.util.stream.Collectors.joining;

import io.ecslike.query.Operator.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Error messages for invalid expressions, and warnings about probable errors in valid ones. */
final class QueryDiagnostics {
    /** Matches a {@code *} at the start of a pattern or after a literal character. */
    private static final Pattern GLOB_STAR = Pattern.compile("(^|(?<!\\\\)[\\w:-])\\*");

    private QueryDiagnostics() {}

    static String formatSubjectError(String word) {
        String subjects = Stream.of(Subject.values()).map(Subject::getKeyword).collect(joining(", "));
        if (word.isEmpty()) return "expected a predicate, which starts with one of " + subjects;
        String name = word.substring(word.indexOf(':') + 1);
        return "unknown subject; write attribute:" + name + " for an attribute, or one of " + subjects;
    }

    static String formatOperatorError(String token, Subject subject) {
        return switch (token.toLowerCase(Locale.ROOT)) {
            case "=", "===", "is", "eq" -> "'" + token + "' is not an operator; write '=='";
            case "<>", "!==", "ne" -> "'" + token + "' is not an operator; write '!='";
            case "~", "~=", "==~", "like" -> "'" + token + "' is not an operator; write '=~'";
            case "=>" -> "'=>' is not an operator; write '>='";
            case "=<" -> "'=<' is not an operator; write '<='";
            case "not" -> "'not' must precede a complete predicate; here write '!=', '!in', '!exists' or '!~'";
            default -> "expected an operator: " + formatSupportedOperators(subject);
        };
    }

    static String formatSupportedOperators(Subject subject) {
        return Stream.of(Operator.values())
                .filter(subject::supportsOperator)
                .map(Operator::getSymbol)
                .collect(joining(" "));
    }

    /**
     * Returns the regular expression equivalent to {@code pattern} read as a glob, or empty if it does not look like a
     * glob.
     */
    static Optional<String> suggestRegexForGlob(String pattern) {
        String suggestion = GLOB_STAR.matcher(pattern).replaceAll("$1.*");
        return suggestion.equals(pattern) ? Optional.empty() : Optional.of(suggestion);
    }

    static List<String> collectWarnings(Subject subject, String attribute, Operator operator, List<String> arguments) {
        List<String> warnings = new ArrayList<>();
        if (subject == Subject.AGENT_VERSION) {
            warnings.add("agentVersion is the kubelet's version here, not the ECS agent's");
        }
        if (attribute.matches("ec[s2]\\..*") && !AttributeResolver.isBuiltIn(attribute)) {
            warnings.add(
                    attribute + " is not built in: nodes need a label of that name, or a policy must map it to one");
        }
        for (String argument : arguments) {
            if (operator.getKind() == Kind.PATTERN) {
                suggestRegexForGlob(argument)
                        .ifPresent(suggestion ->
                                warnings.add("a pattern is a regular expression, not a glob: '*' repeats the"
                                        + " character before it; write " + suggestion));
            } else {
                findValueWarning(subject == Subject.ATTRIBUTE ? attribute : subject.getKeyword(), argument)
                        .ifPresent(warnings::add);
            }
        }
        return warnings;
    }

    private static Optional<String> findValueWarning(String subjectName, String value) {
        if (value.contains("*")) return Optional.of("'*' is not a wildcard in a value; use =~ with a pattern");
        return switch (subjectName) {
            case "agentConnected" -> warnUnlessOneOf(subjectName, value, "true", "false");
            case AttributeResolver.CAPACITY_TYPE -> warnUnlessOneOf(subjectName, value, "spot", "on-demand");
            case AttributeResolver.CPU_ARCHITECTURE -> warnUnlessOneOf(subjectName, value, "x86_64", "arm64");
            case AttributeResolver.OS_TYPE -> warnUnlessOneOf(subjectName, value, "linux", "windows");
            case AttributeResolver.OS_FAMILY ->
                warnUnless(
                        value.equals(value.toUpperCase(Locale.ROOT)), subjectName + " is in upper case, such as LINUX");
            case AttributeResolver.INSTANCE_TYPE ->
                warnUnless(
                        !value.contains(".") || value.equals(value.toLowerCase(Locale.ROOT)),
                        "values are case-sensitive, and EC2's instance types are in lower case");
            case "task:group" -> warnUnless(value.startsWith("service:"), "every task's group is service:NAME here");
            default -> Optional.empty();
        };
    }

    private static Optional<String> warnUnlessOneOf(
            String subjectName, String value, String firstAllowed, String secondAllowed) {
        return warnUnless(
                value.equals(firstAllowed) || value.equals(secondAllowed),
                subjectName + " is either " + firstAllowed + " or " + secondAllowed);
    }

    private static Optional<String> warnUnless(boolean valid, String warning) {
        return valid ? Optional.empty() : Optional.of(warning);
    }
}
