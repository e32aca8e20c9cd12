package io.ecslike.benchmark;

import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;

/** Times the offline commands through {@code bin/ecslike}, on small and on large files. */
record CliBenchmarks(BenchmarkResults results, int roundCount) {
    private static final int SMALL_INPUT_RUNS_PER_ROUND = 5;

    void measureSmallInputs() {
        runWithInputGenerator(inputGenerator ->
                measureAllCommands(inputGenerator, 6, 1, 100, SMALL_INPUT_RUNS_PER_ROUND * roundCount));
    }

    void measureLargeInputs() {
        runWithInputGenerator(inputGenerator -> measureAllCommands(inputGenerator, 5000, 5000, 1_000_000, roundCount));
    }

    /** {@code traceDirectory} contains the node list and the default pod list of Alibaba's "openb" trace. */
    void measureTrace(Path traceDirectory) {
        runWithInputGenerator(inputGenerator -> {
            String nodesFile = inputGenerator.writeTraceNodes(traceDirectory.resolve("openb_node_list_all_node.csv"));
            Path podsFile = traceDirectory.resolve("openb_pod_list_default.csv");
            String servicesBySizeFile =
                    inputGenerator.writeTraceServices(podsFile, row -> String.join(" ", row[1], row[2], row[3]));
            measureCommand("trace, one service per pod size", roundCount, "plan", "-f", nodesFile, servicesBySizeFile);
            measureCommand(
                    "trace, one service per pod",
                    roundCount,
                    "plan",
                    "-f",
                    nodesFile,
                    inputGenerator.writeTraceServices(podsFile, row -> row[0]));
        });
    }

    private void measureAllCommands(
            BenchmarkInputGenerator inputGenerator, int nodeCount, int serviceCount, int rowCount, int runCount) {
        String clusterFile = inputGenerator.writeCluster(nodeCount);
        measureCommand(
                serviceCount + " task definitions",
                runCount,
                "import",
                inputGenerator.writeTaskDefinitions(serviceCount));
        measureCommand(serviceCount + " services", runCount, "validate", inputGenerator.writeServices(serviceCount));
        measureCommand(
                rowCount + " rows",
                runCount,
                "backtest",
                "-f",
                "examples/spot.yaml",
                "--history",
                inputGenerator.writePrices(rowCount));
        measureCommand(nodeCount + " nodes", runCount, "map", "-f", clusterFile);
        measureCommand(
                nodeCount + " nodes", runCount, "explain", "binpack", "-f", clusterFile, "-f", "examples/binpack.yaml");
        measureCommand(nodeCount + " nodes", runCount, "plan", "-f", clusterFile, "examples/binpack.yaml");
    }

    private void measureCommand(String inputDescription, int runCount, String... arguments) {
        for (int runIndex = 0; runIndex < runCount; runIndex++) {
            results.addSample(
                    arguments[0] + ", " + inputDescription + " (s)",
                    EcslikeBuild.CURRENT_LABEL,
                    BenchmarkEnvironment.measureSeconds(() -> runCommand(arguments)));
        }
    }

    private static void runCommand(String... arguments) {
        ProcessResult result = ProcessResult.runCommand(new ProcessBuilder(Lists.asList("bin/ecslike", arguments)), "");
        // Exit code 1 with output is a valid result: some pods of the trace are unschedulable.
        if (result.exitCode() != 1 || result.stdout().isEmpty()) result.assertSuccess();
    }

    private static void runWithInputGenerator(Consumer<BenchmarkInputGenerator> benchmark) {
        // The first command after a build starts a background JVM that writes the AOT cache.
        runCommand("--version");
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(20));
        Unchecked.call(() -> {
            Path inputDirectory = Files.createTempDirectory("ecslike-inputs");
            try {
                benchmark.accept(new BenchmarkInputGenerator(inputDirectory));
            } finally {
                MoreFiles.deleteRecursively(inputDirectory);
            }
            return inputDirectory;
        });
    }
}
