package io.ecslike.documents;

/** Size limits for one document or list item. The number of documents in a file is unlimited. */
final class InputLimits {
    static final int MAX_CHARACTERS = 8 << 20;
    static final int MAX_VALUES = 250_000;
    static final int MAX_DEPTH = 100;
    static final int MAX_NUMBER_DIGITS = 100;

    /** The YAML scanner buffers several copies of a line, and its running time is quadratic in the line length. */
    static final int MAX_YAML_LINE_LENGTH = 1 << 20;

    private InputLimits() {}
}
