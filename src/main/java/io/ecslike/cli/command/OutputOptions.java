package io.ecslike.cli.command;

import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.OutputFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code -o} option. */
public final class OutputOptions {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "json|yaml",
            description = "Write the result in a machine-readable format.")
    private @Nullable OutputFormat format;

    public Optional<OutputFormat> getFormat() {
        return Optional.ofNullable(format);
    }

    /** Writes {@code result} in the {@code -o} format, or runs {@code textPrinter} if {@code -o} is not set. */
    public void printResult(Terminal terminal, Object result, Runnable textPrinter) {
        getFormat().ifPresentOrElse(selectedFormat -> terminal.printRaw(selectedFormat.serialize(result)), textPrinter);
    }
}
