package io.ecslike.cli.backtest;

import static java.util.Comparator.comparing;

import com.google.common.collect.Maps;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Accumulates one task's cost, in total and per chart column. Times are in epoch seconds. */
final class CostAccumulator {
    static final int COLUMN_COUNT = 60;
    private static final double SECONDS_PER_HOUR = 3600;

    private static final class TimeBucket {
        final Map<String, Double> secondsByType = new TreeMap<>();
        double priceSeconds;
        boolean stalled;

        BacktestReport.ChartPoint toChartPoint() {
            if (secondsByType.isEmpty()) return new BacktestReport.ChartPoint(0, "", stalled);
            String dominantType = Collections.max(secondsByType.keySet(), comparing(secondsByType::get));
            return new BacktestReport.ChartPoint(priceSeconds / sumSeconds(secondsByType), dominantType, stalled);
        }
    }

    private final long start;
    private final long durationSeconds;
    private final List<TimeBucket> buckets =
            Stream.generate(TimeBucket::new).limit(COLUMN_COUNT).toList();
    private final Map<String, Double> secondsByType = new TreeMap<>();
    private double priceSeconds;
    private double scoreSeconds;
    private long stalledSeconds;

    CostAccumulator(long start, long end) {
        this.start = start;
        this.durationSeconds = end - start;
    }

    void recordUsage(long from, long to, String type, double price, double selectionFactor) {
        if (to <= from) return;
        priceSeconds += price * (to - from);
        scoreSeconds += price * selectionFactor * (to - from);
        secondsByType.merge(type, (double) (to - from), Double::sum);
        forEachBucket(from, to, (bucket, seconds) -> {
            bucket.priceSeconds += price * seconds;
            bucket.secondsByType.merge(type, seconds, Double::sum);
        });
    }

    void recordStall(long from, long to) {
        stalledSeconds += to - from;
        forEachBucket(from, to, (bucket, seconds) -> bucket.stalled = true);
    }

    BacktestReport.ScenarioResult buildResult(String name, int switchCount) {
        double runSeconds = sumSeconds(secondsByType);
        return new BacktestReport.ScenarioResult(
                name,
                roundToScale(priceSeconds / SECONDS_PER_HOUR, 4),
                runSeconds == 0 ? null : roundToScale(priceSeconds / runSeconds, 4),
                runSeconds == 0 ? null : roundToScale(scoreSeconds / runSeconds, 4),
                toHours((double) stalledSeconds),
                switchCount,
                new TreeMap<>(Maps.transformValues(secondsByType, CostAccumulator::toHours)),
                buckets.stream().map(TimeBucket::toChartPoint).toList());
    }

    static BigDecimal toHours(double seconds) {
        return roundToScale(seconds / SECONDS_PER_HOUR, 2);
    }

    private void forEachBucket(long from, long to, BiConsumer<TimeBucket, Double> visitor) {
        double startOffset = (double) (from - start) * COLUMN_COUNT / durationSeconds;
        double endOffset = (double) (to - start) * COLUMN_COUNT / durationSeconds;
        for (int i = (int) startOffset; i < endOffset && i < COLUMN_COUNT; i++) {
            visitor.accept(
                    buckets.get(i),
                    (Math.min(endOffset, i + 1.0) - Math.max(startOffset, i)) * durationSeconds / COLUMN_COUNT);
        }
    }

    private static double sumSeconds(Map<String, Double> seconds) {
        return seconds.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    private static BigDecimal roundToScale(double value, int scale) {
        return BigDecimal.valueOf(value).setScale(scale, RoundingMode.HALF_UP);
    }
}
