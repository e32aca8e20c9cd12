package io.ecslike.query;

import java.util.Optional;
import java.util.stream.Stream;

/** The operators, each with its symbol and its word form. */
enum Operator {
    EQUALS("==", "equals", Kind.EQUALITY),
    NOT_EQUALS("!=", "not_equals", Kind.EQUALITY),
    GREATER_THAN(">", "greater_than", Kind.ORDERING),
    GREATER_THAN_EQUAL(">=", "greater_than_equal", Kind.ORDERING),
    LESS_THAN("<", "less_than", Kind.ORDERING),
    LESS_THAN_EQUAL("<=", "less_than_equal", Kind.ORDERING),
    EXISTS("exists", "exists", Kind.EXISTENCE),
    NOT_EXISTS("!exists", "not_exists", Kind.EXISTENCE),
    IN("in", "in", Kind.LIST),
    NOT_IN("!in", "not_in", Kind.LIST),
    MATCHES("=~", "matches", Kind.PATTERN),
    NOT_MATCHES("!~", "not_matches", Kind.PATTERN);

    enum Kind {
        EQUALITY,
        ORDERING,
        EXISTENCE,
        LIST,
        PATTERN
    }

    private final String symbol;
    private final String keyword;
    private final Kind kind;

    Operator(String symbol, String keyword, Kind kind) {
        this.symbol = symbol;
        this.keyword = keyword;
        this.kind = kind;
    }

    static Optional<Operator> findByToken(String token) {
        return Stream.of(values())
                .filter(operator -> operator.symbol.equalsIgnoreCase(token) || operator.keyword.equalsIgnoreCase(token))
                .findFirst();
    }

    String getSymbol() {
        return symbol;
    }

    Kind getKind() {
        return kind;
    }

    boolean isNegated() {
        return symbol.charAt(0) == '!';
    }

    /**
     * Applies an equality or ordering operator to {@code comparison}, the result of comparing the subject with the
     * argument.
     */
    boolean matchesComparison(int comparison) {
        return switch (this) {
            case EQUALS -> comparison == 0;
            case NOT_EQUALS -> comparison != 0;
            case GREATER_THAN -> comparison > 0;
            case GREATER_THAN_EQUAL -> comparison >= 0;
            case LESS_THAN -> comparison < 0;
            case LESS_THAN_EQUAL -> comparison <= 0;
            default -> throw new IllegalStateException(symbol + " is not a comparison operator");
        };
    }
}
