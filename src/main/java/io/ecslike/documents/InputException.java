package io.ecslike.documents;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Signals invalid input. Each message is a single line that can be printed unchanged. */
public final class InputException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final transient List<Diagnostic> diagnostics;

    public InputException(String message) {
        super(message);
        diagnostics = List.of();
    }

    public InputException(SourceLocation location, String message) {
        this(List.of(new Diagnostic(location, message)));
    }

    public InputException(List<Diagnostic> diagnostics) {
        super(diagnostics.stream().map(Diagnostic::toString).collect(joining("\n")));
        this.diagnostics = List.copyOf(diagnostics);
    }

    /** Returns the errors that have a source location. */
    public List<Diagnostic> getDiagnostics() {
        return diagnostics;
    }

    public List<String> getMessages() {
        return diagnostics.isEmpty()
                ? List.of(String.valueOf(getMessage()))
                : diagnostics.stream().map(Diagnostic::toString).toList();
    }
}
