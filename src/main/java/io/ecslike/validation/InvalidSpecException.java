package io.ecslike.validation;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import java.util.List;

/** Thrown when a resource is invalid. Lists each invalid field. */
public final class InvalidSpecException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** A validation error at a field path such as {@code spec.placementConstraints[1].expression}. */
    public record FieldError(String field, String message) {
        @Override
        public String toString() {
            return field + ": " + message;
        }
    }

    private final ImmutableList<FieldError> errors;

    public InvalidSpecException(List<FieldError> errors) {
        super(errors.stream().map(FieldError::toString).collect(joining("; ")));
        this.errors = ImmutableList.copyOf(errors);
    }

    public InvalidSpecException(String field, String message) {
        this(List.of(new FieldError(field, message)));
    }

    public List<FieldError> getErrors() {
        return errors;
    }
}
