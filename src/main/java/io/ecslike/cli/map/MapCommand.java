package io.ecslike.cli.map;

import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.SnapshotLoader;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "map",
        description =
                "Draw the cluster: zones, nodes, reserved resources, tasks by service, and cost. Works offline if the files contain Nodes.")
public final class MapCommand extends Subcommand {
    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Write the map as a self-contained HTML page; - for standard output.")
    private @Nullable Path htmlPath;

    @Option(names = "--all", description = "List every node and service, without truncation.")
    private boolean showAll;

    @Mixin
    private FileOptions files = new FileOptions();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    protected int runCommand(Terminal terminal) {
        if (htmlPath != null && output.getFormat().isPresent()) {
            throw new InputException("--html and -o are mutually exclusive");
        }
        ClusterSnapshot snapshot =
                SnapshotLoader.loadSnapshot(files, cluster, terminal).snapshot();
        ClusterMap clusterMap = ClusterMap.of(
                snapshot,
                namespace ->
                        cluster.getExplicitNamespace().map(namespace::equals).orElse(true));
        if (htmlPath == null) {
            output.printResult(terminal, clusterMap, () -> new MapPrinter(clusterMap, terminal, showAll).printMap());
        } else if (htmlPath.equals(Path.of("-"))) {
            terminal.printRaw(HtmlMapRenderer.renderPage(clusterMap, snapshot.getTimestamp()));
        } else {
            writeHtmlFile(htmlPath, HtmlMapRenderer.renderPage(clusterMap, snapshot.getTimestamp()));
            terminal.printToStderr("Wrote ", htmlPath, ": ", clusterMap.total().formatSummary());
        }
        return ExitCode.OK;
    }

    private static void writeHtmlFile(Path file, String html) {
        try {
            Files.write(file, html.getBytes(StandardCharsets.UTF_8));
        } catch (NoSuchFileException _) {
            throw new InputException(file + " cannot be written: its directory does not exist");
        } catch (IOException e) {
            throw new InputException(file + " cannot be written: " + e);
        }
    }
}
