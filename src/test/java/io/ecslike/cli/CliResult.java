package io.ecslike.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.List;

/** The result of one in-process CLI run. */
public record CliResult(int exitCode, String out, String err) {
    public static CliResult of(String... arguments) {
        return withInput("", arguments);
    }

    public static CliResult withInput(String input, String... arguments) {
        return withInput(input.getBytes(UTF_8), arguments);
    }

    public static CliResult withInput(byte[] input, String... arguments) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        int exitCode = Cli.runCommand(new Terminal(new ByteArrayInputStream(input), out, err), arguments);
        return new CliResult(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Parses standard output as JSON or YAML documents. */
    public List<JsonNode> parseDocuments() {
        return DocumentReader.parseDocuments("output", out).stream()
                .map(Document::getJson)
                .toList();
    }
}
