package io.ecslike.cli.command;

import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The {@code -f} and {@code -R} options, as in kubectl. */
public final class FileOptions {
    @Option(
            names = {"-f", "--filename"},
            arity = "1..*",
            paramLabel = "FILE",
            description = "JSON or YAML files, directories, or - for standard input.")
    private List<Path> paths = new ArrayList<>();

    @Option(
            names = {"-R", "--recursive"},
            description = "Read directories recursively.")
    private boolean recursive;

    public boolean hasPaths() {
        return !paths.isEmpty();
    }

    /** Returns the files selected by {@code -f}. At least one path is required. */
    public InputFiles resolveInputFiles(Terminal terminal) {
        return resolveInputFiles(terminal, List.of());
    }

    /** Returns the files selected by {@code positionalPaths} and {@code -f}. At least one path is required. */
    public InputFiles resolveInputFiles(Terminal terminal, List<Path> positionalPaths) {
        if (!hasPaths() && positionalPaths.isEmpty()) {
            throw new InputException("specify the input with -f FILE, -f DIRECTORY or -f -");
        }
        return InputFiles.of(
                Stream.concat(positionalPaths.stream(), paths.stream()).toList(), recursive, terminal);
    }
}
