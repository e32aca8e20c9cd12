package io.ecslike.model;

import com.google.common.primitives.Longs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A predicate on one label, with Kubernetes semantics: {@code NOT_IN} matches if the label is absent. */
public record Requirement(String key, Operator operator, List<String> values) {
    /** Represents the field {@code metadata.name} in a node selector. It is not a valid label key. */
    public static final String NODE_NAME = "$name";

    public enum Operator {
        IN,
        NOT_IN,
        EXISTS,
        DOES_NOT_EXIST,
        GT,
        LT
    }

    public Requirement {
        values = List.copyOf(values);
    }

    public static Requirement ofValue(String key, String value) {
        return new Requirement(key, Operator.IN, List.of(value));
    }

    public boolean matches(@Nullable String value) {
        return switch (operator) {
            case IN -> value != null && values.contains(value);
            case NOT_IN -> value == null || !values.contains(value);
            case EXISTS -> value != null;
            case DOES_NOT_EXIST -> value == null;
            case GT -> compareWithBound(value) > 0;
            case LT -> compareWithBound(value) < 0;
        };
    }

    private int compareWithBound(@Nullable String value) {
        Long number = value == null ? null : Longs.tryParse(value);
        Long bound = values.size() == 1 ? Longs.tryParse(values.getFirst()) : null;
        return number == null || bound == null ? 0 : number.compareTo(bound);
    }
}
