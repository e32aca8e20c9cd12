package io.ecslike.importer;

import io.ecslike.documents.SourceLocation;

/** Reports a field that the import dropped, changed or left as a placeholder. */
public record ImportNote(Kind kind, SourceLocation location, String message) {
    public enum Kind {
        DROPPED,
        CHANGED,
        PLACEHOLDER
    }
}
