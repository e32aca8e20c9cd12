package io.ecslike.cli.command;

import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.InputException;
import io.ecslike.documents.InputFormat;
import io.ecslike.documents.SourceLocation;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The input files of a command, with directories expanded and duplicates removed. */
public record InputFiles(List<Path> files, Terminal terminal) {
    private static final Path STANDARD_INPUT = Path.of("-");
    private static final int DOCUMENTS_PER_PROGRESS_UPDATE = 1000;

    public static InputFiles of(List<Path> paths, boolean recursive, Terminal terminal) {
        Map<Path, Path> files = new LinkedHashMap<>();
        for (Path path : paths) {
            boolean isDirectory = !path.equals(STANDARD_INPUT) && Files.isDirectory(path);
            for (Path file : isDirectory ? listFiles(path, recursive) : List.of(path)) {
                files.putIfAbsent(file.toAbsolutePath().normalize(), file);
            }
        }
        return new InputFiles(List.copyOf(files.values()), terminal);
    }

    /** Streams every document to {@code sink}. Throws at the first file that cannot be read. */
    public void forEachDocument(Consumer<Document> sink) {
        forEachDocument(InputFormat.KUBERNETES, sink);
    }

    public void forEachDocument(InputFormat format, Consumer<Document> sink) {
        files.forEach(file -> readFile(file, format, sink));
    }

    public void readFile(Path file, Consumer<Document> sink) {
        readFile(file, InputFormat.KUBERNETES, sink);
    }

    void readFile(Path file, InputFormat format, Consumer<Document> sink) {
        var documentCount = new AtomicInteger();
        Consumer<Document> countingSink = sink.andThen(document -> {
            if (documentCount.incrementAndGet() % DOCUMENTS_PER_PROGRESS_UPDATE == 0) {
                terminal.showProgress("Read " + documentCount + " objects");
            }
        });
        if (file.equals(STANDARD_INPUT)) {
            DocumentReader.readDocuments("<stdin>", terminal.getInputStream(), format, countingSink);
        } else {
            DocumentReader.readDocuments(file, format, countingSink);
        }
    }

    private static List<Path> listFiles(Path directory, boolean recursive) {
        Set<Path> matchingFiles = new TreeSet<>();
        var visitor = new SimpleFileVisitor<Path>() {
            @Override
            public FileVisitResult preVisitDirectory(Path visitedDirectory, BasicFileAttributes attributes) {
                return visitedDirectory.equals(directory) || !isHidden(visitedDirectory)
                        ? FileVisitResult.CONTINUE
                        : FileVisitResult.SKIP_SUBTREE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (!attributes.isDirectory()
                        && !isHidden(file)
                        && file.toString().matches("(?si).*\\.(json|ya?ml)")) {
                    matchingFiles.add(file);
                }
                return FileVisitResult.CONTINUE;
            }
        };
        try {
            Files.walkFileTree(
                    directory, Set.of(FileVisitOption.FOLLOW_LINKS), recursive ? Integer.MAX_VALUE : 1, visitor);
        } catch (IOException e) {
            throw DocumentReader.createReadError(directory.toString(), e);
        }
        if (matchingFiles.isEmpty()) {
            throw new InputException(
                    SourceLocation.of(directory.toString(), 0),
                    "contains no .json, .yaml or .yml file" + (recursive ? "" : "; use -R to read subdirectories"));
        }
        return List.copyOf(matchingFiles);
    }

    private static boolean isHidden(Path path) {
        return String.valueOf(path.getFileName()).startsWith(".");
    }
}
