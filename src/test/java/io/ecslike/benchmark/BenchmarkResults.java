package io.ecslike.benchmark;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;
import io.ecslike.benchmark.SystemUnderTest.Baseline;
import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Collects the samples of all rounds and prints a Markdown table of their medians. */
final class BenchmarkResults {
    static final String API_SERVER_LIMIT_LABEL = "API server limit";

    private final Map<String, ListMultimap<String, Double>> samplesByBenchmark = new LinkedHashMap<>();

    void addSample(String benchmarkName, String systemLabel, double value) {
        System.err.printf(Locale.ROOT, "%s, %s: %.4g%n", benchmarkName, systemLabel, value);
        samplesByBenchmark
                .computeIfAbsent(benchmarkName, _ -> ArrayListMultimap.create())
                .put(systemLabel, value);
    }

    /** Prints a column of medians for ecslike and each reference that has samples, then ecslike's ratio to each. */
    void printTable() {
        List<String> referenceLabels = Stream.of(EcslikeBuild.COMPARED_LABEL, Baseline.LABEL, API_SERVER_LIMIT_LABEL)
                .filter(label -> samplesByBenchmark.values().stream().anyMatch(samples -> samples.containsKey(label)))
                .toList();
        List<String> headers = new ArrayList<>(List.of("Benchmark", EcslikeBuild.CURRENT_LABEL));
        headers.addAll(referenceLabels);
        referenceLabels.forEach(label -> headers.add(EcslikeBuild.CURRENT_LABEL + " / " + label));
        printRow(headers);
        printRow(Collections.nCopies(headers.size(), "---"));
        samplesByBenchmark.forEach((benchmarkName, samplesBySystem) -> {
            double ecslikeMedian = computeMedian(samplesBySystem.get(EcslikeBuild.CURRENT_LABEL));
            List<Double> referenceMedians = referenceLabels.stream()
                    .map(label -> computeMedian(samplesBySystem.get(label)))
                    .toList();
            List<String> cells = new ArrayList<>(List.of(benchmarkName, formatValue(ecslikeMedian)));
            referenceMedians.forEach(median -> cells.add(formatValue(median)));
            referenceMedians.forEach(median -> cells.add(formatValue(ecslikeMedian / median)));
            printRow(cells);
        });
    }

    private static void printRow(List<String> cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    private static String formatValue(double value) {
        return Double.isFinite(value)
                ? new BigDecimal(value).round(new MathContext(3)).toPlainString()
                : "";
    }

    private static double computeMedian(List<Double> values) {
        return values.isEmpty() ? Double.NaN : Quantiles.median().compute(values);
    }
}
