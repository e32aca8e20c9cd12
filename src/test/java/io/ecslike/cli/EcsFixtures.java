package io.ecslike.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.InputFormat;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The ECS documents that the tests import. */
public final class EcsFixtures {
    public static final Path DIRECTORY = Path.of("src/test/resources/ecs");

    private EcsFixtures() {}

    /** Runs import, resolving each .json or .yaml argument against DIRECTORY. */
    public static CliResult runImport(String commandLine) {
        Stream<String> arguments = Stream.of(commandLine.split(" +"))
                .map(argument -> argument.matches(".*\\.(json|yaml)")
                        ? DIRECTORY.resolve(argument).toString()
                        : argument);
        return CliResult.of(Stream.concat(Stream.of("import"), arguments).toArray(String[]::new));
    }

    public static List<JsonNode> readDocuments(String fileName) {
        List<JsonNode> documents = new ArrayList<>();
        DocumentReader.readDocuments(
                DIRECTORY.resolve(fileName), InputFormat.KUBERNETES, document -> documents.add(document.getJson()));
        return documents;
    }
}
