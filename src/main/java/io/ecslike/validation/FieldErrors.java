package io.ecslike.validation;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.List;

/**
 * Collects a resource's field errors into one exception. {@code MAX_ERROR_COUNT} and {@code MAX_TEXT_LENGTH} keep the
 * message small enough for a status condition.
 */
public final class FieldErrors {
    private static final int MAX_ERROR_COUNT = 20;
    private static final int MAX_TEXT_LENGTH = 500;

    private final List<InvalidSpecException.FieldError> errors = new ArrayList<>();

    public void add(String field, String message) {
        if (errors.size() < MAX_ERROR_COUNT) {
            errors.add(new InvalidSpecException.FieldError(truncateText(field), truncateText(message)));
        }
    }

    public void require(boolean condition, String field, String message) {
        if (!condition) add(field, message);
    }

    public void throwIfAny() {
        if (!errors.isEmpty()) throw new InvalidSpecException(errors);
    }

    /** Returns the path of the field {@code key} in the object at {@code path}, which is empty for the root. */
    public static String formatChildPath(String path, String key) {
        return path.isEmpty() ? key : path + "." + key;
    }

    public static String formatItemPath(String listPath, int index) {
        return listPath + "[" + index + "]";
    }

    private static String truncateText(String text) {
        return Ascii.truncate(text, MAX_TEXT_LENGTH, "...");
    }
}
