package io.ecslike.documents;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The line on which each value of a document starts.
 *
 * @param name the value's key, or its index in a list
 */
record LineIndex(String name, int line, List<LineIndex> children) {
    /** Returns the line of the field at {@code path}, or of its nearest ancestor that exists in the document. */
    int findLine(String path) {
        LineIndex bestMatch = null;
        String bestRemainder = "";
        // Keys may contain dots, as label keys do, so the path is matched against the keys instead of being split.
        for (LineIndex child : children) {
            String remainder = child.findRemainingPath(path);
            if (remainder != null && (bestMatch == null || remainder.length() < bestRemainder.length())) {
                bestMatch = child;
                bestRemainder = remainder;
            }
        }
        return bestMatch == null ? line : bestMatch.findLine(bestRemainder);
    }

    private @Nullable String findRemainingPath(String path) {
        int startIndex = path.startsWith(".") || path.startsWith("[") ? 1 : 0;
        if (!path.regionMatches(startIndex, name, 0, name.length())) {
            return null;
        }
        String remainder = path.substring(startIndex + name.length());
        if (path.startsWith("[")) {
            return remainder.startsWith("]") ? remainder.substring(1) : null;
        }
        return remainder.isEmpty() || remainder.startsWith(".") || remainder.startsWith("[") ? remainder : null;
    }
}
