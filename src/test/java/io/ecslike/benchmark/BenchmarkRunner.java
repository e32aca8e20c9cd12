package io.ecslike.benchmark;

import static java.util.stream.Collectors.joining;

import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.sandbox.Unchecked;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs each benchmark on one sandbox, alternating between ecslike and the baseline. See docs/performance.md. */
public final class BenchmarkRunner {
    private BenchmarkRunner() {}

    public static void main(String[] names) {
        BenchmarkResults results = new BenchmarkResults();
        int roundCount = Integer.getInteger("rounds", 3);
        ThroughputBenchmarks throughput = new ThroughputBenchmarks(results, roundCount);
        Map<String, Runnable> benchmarksByName = new LinkedHashMap<>();
        benchmarksByName.put("burst", () -> throughput.measureBurst(500, 3000));
        benchmarksByName.put("burst-large", () -> throughput.measureBurst(5000, 3000));
        benchmarksByName.put("burst-small", () -> throughput.measureBurst(500, 300));
        benchmarksByName.put("burst-warm", () -> throughput.measureWarmBurst(500, 3000));
        benchmarksByName.put("services", () -> throughput.measureManyServices(1000));
        benchmarksByName.put("services-small", () -> throughput.measureManyServices(100));
        benchmarksByName.put("rollout", throughput::measureRollout);
        benchmarksByName.put("scale-in", throughput::measureScaleIn);
        benchmarksByName.put("latency", throughput::measureScaleOutLatency);
        benchmarksByName.put("drain", () -> throughput.measureDrain(100));
        benchmarksByName.put(
                "memory", () -> new ResourceUsageBenchmarks(results, roundCount).measurePeakMemory(5000, 150_000));
        benchmarksByName.put("idle", () -> new ResourceUsageBenchmarks(results, roundCount).measureIdleCpu(1000));
        benchmarksByName.put("skew", new PlacementQualityBenchmarks(results, roundCount)::measureZoneSkew);
        benchmarksByName.put("peak", new PlacementQualityBenchmarks(results, roundCount)::measureNodesAfterPeak);
        benchmarksByName.put("commands", new CliBenchmarks(results, roundCount)::measureSmallInputs);
        benchmarksByName.put("commands-large", new CliBenchmarks(results, roundCount)::measureLargeInputs);
        String traceDirectory = System.getenv("TRACE");
        if (traceDirectory != null) {
            benchmarksByName.put(
                    "trace", () -> new CliBenchmarks(results, roundCount).measureTrace(Path.of(traceDirectory)));
        }
        benchmarksByName.put("engine", () -> runJmh(results));

        List<String> selectedNames = names.length == 0 ? List.copyOf(benchmarksByName.keySet()) : List.of(names);
        if (!benchmarksByName.keySet().containsAll(selectedNames)) {
            System.err.println("Usage: [ROUNDS=3] [COMPARE_WITH=DIRECTORY] scripts/benchmark [NAME...]\nNames: "
                    + String.join(" ", benchmarksByName.keySet()));
            System.exit(2);
        }
        int exitCode = 0;
        for (String name : selectedNames) {
            try {
                benchmarksByName.get(name).run();
            } catch (RuntimeException | AssertionError e) {
                e.printStackTrace();
                exitCode = 1;
            }
        }
        results.printTable();
        System.exit(exitCode);
    }

    private static void runJmh(BenchmarkResults results) {
        for (var runResult : Unchecked.call(new Runner(new OptionsBuilder()
                .include("io.ecslike")
                .output("target/jmh.log")
                .shouldFailOnError(true)
                .build())::run)) {
            var parameters = runResult.getParams();
            String parameterText = parameters.getParamsKeys().stream()
                    .map(key -> key + " " + parameters.getParam(key))
                    .collect(joining(", "));
            results.addSample(
                    "JMH %s, %s (%s)"
                            .formatted(
                                    runResult.getPrimaryResult().getLabel(),
                                    parameterText,
                                    runResult.getPrimaryResult().getScoreUnit()),
                    EcslikeBuild.CURRENT_LABEL,
                    runResult.getPrimaryResult().getScore());
        }
    }
}
