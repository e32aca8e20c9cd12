package io.ecslike.cli.backtest;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.math.BigDecimal;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * The cost of one instance over a price history, for each scenario.
 *
 * @param unpricedTypes listed instance types that have no row in the history
 */
public record BacktestReport(
        String from, String to, BigDecimal hours, List<ScenarioResult> outcomes, List<String> unpricedTypes) {
    /**
     * The result of one scenario.
     *
     * @param averagePrice the average over the hours in which the task ran; null if it never ran
     * @param averageScore the average of price x selectionFactor, which compares instance types of different sizes
     * @param stalledHours the hours with no pool within maxPrice, in which a new task could not have started on spot
     * @param hoursByType the hours that the task ran on each instance type
     */
    public record ScenarioResult(
            String name,
            BigDecimal cost,
            @Nullable BigDecimal averagePrice,
            @Nullable BigDecimal averageScore,
            BigDecimal stalledHours,
            int switches,
            SortedMap<String, BigDecimal> hoursByType,
            @JsonIgnore List<ChartPoint> chartPoints) {}

    /**
     * One column of the chart.
     *
     * @param price the average price paid; 0 if the task did not run
     * @param type the instance type with the longest run time; empty if the task did not run
     */
    record ChartPoint(double price, String type, boolean stalled) {}
}
