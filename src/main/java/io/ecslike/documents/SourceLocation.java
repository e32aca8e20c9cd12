package io.ecslike.documents;

/**
 * A location in an input file.
 *
 * @param line the 1-based line number, or 0 for the whole file
 * @param field a path such as {@code spec.placementStrategy[0].type}, or empty if no single field applies
 */
public record SourceLocation(String file, int line, String field) {
    public static SourceLocation of(String file, int line) {
        return new SourceLocation(file, line, "");
    }

    /** Uses the format that editors and CI annotations parse: {@code file:line: field}. */
    @Override
    public String toString() {
        return file + (line > 0 ? ":" + line : "") + (field.isEmpty() ? "" : ": " + field);
    }
}
