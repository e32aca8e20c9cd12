package io.ecslike.documents;

/** An error or warning at a location in an input file. */
public record Diagnostic(SourceLocation location, String message) {
    @Override
    public String toString() {
        return location + ": " + message;
    }
}
