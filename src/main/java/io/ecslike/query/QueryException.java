package io.ecslike.query;

/** Thrown if an expression cannot be parsed. The message is one line with the column, the error and a suggested fix. */
public final class QueryException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    private static final int EXCERPT_LENGTH = 24;

    QueryException(String text, int offset, String detail) {
        super("column " + (offset + 1) + ", at " + formatExcerpt(text, offset) + ": " + detail);
    }

    private static String formatExcerpt(String text, int offset) {
        if (offset >= text.length()) return "the end";
        int end = Math.min(text.length(), offset + EXCERPT_LENGTH);
        String excerpt = text.substring(offset, end).replaceAll("\\s", " ").replaceAll("[^ -~]", "?");
        return '"' + excerpt + (end < text.length() ? "..." : "") + '"';
    }
}
