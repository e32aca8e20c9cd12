package io.ecslike.cli.backtest;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.ecslike.cli.backtest.BacktestReport.ChartPoint;
import io.ecslike.cli.backtest.BacktestReport.ScenarioResult;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Renders a {@link BacktestReport} as a table and a chart. */
public final class BacktestPrinter {
    private static final String BARS = "▁▂▃▄▅▆▇█";
    private static final String TYPE_KEYS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+";

    private final BacktestReport report;
    private final int nameWidth;
    private final List<String> lines = new ArrayList<>();

    private BacktestPrinter(BacktestReport report) {
        this.report = report;
        this.nameWidth = 2
                + report.outcomes().stream()
                        .mapToInt(scenario -> scenario.name().length())
                        .max()
                        .orElse(0);
    }

    public static List<String> renderLines(BacktestReport report) {
        var printer = new BacktestPrinter(report);
        printer.addTable();
        printer.addChart();
        return printer.lines;
    }

    private void addTable() {
        lines.add("One instance from " + report.from() + " to " + report.to() + " (" + report.hours() + " hours)");
        lines.add("");
        addRow("RULES", formatCells("COST", "PER HOUR", "SCORE", "STALLED HOURS", "SWITCHES"));
        for (ScenarioResult scenario : report.outcomes()) {
            addRow(
                    scenario.name(),
                    formatCells(
                            scenario.cost(),
                            valueOrDash(scenario.averagePrice()),
                            valueOrDash(scenario.averageScore()),
                            scenario.stalledHours(),
                            scenario.switches()));
        }
    }

    private void addChart() {
        DoubleSummaryStatistics priceRange = report.outcomes().stream()
                .flatMap(scenario -> scenario.chartPoints().stream())
                .mapToDouble(ChartPoint::price)
                .filter(price -> price > 0)
                .summaryStatistics();
        if (priceRange.getCount() == 0) return;
        List<String> types = report.outcomes().stream()
                .filter(BacktestPrinter::usesMultipleTypes)
                .flatMap(scenario -> scenario.hoursByType().keySet().stream())
                .distinct()
                .sorted()
                .toList();
        lines.add("");
        lines.add(String.format(
                Locale.ROOT,
                "Price paid per hour, from ▁ %.4f to █ %.4f; ! no affordable pool",
                priceRange.getMin(),
                priceRange.getMax()));
        for (ScenarioResult scenario : report.outcomes()) {
            addChartRow(scenario.name(), scenario, point -> getBarGlyph(point.price(), priceRange));
            if (usesMultipleTypes(scenario)) {
                addChartRow("  type", scenario, point -> getTypeKey(types.indexOf(point.type())));
            }
            if (scenario.chartPoints().stream().anyMatch(ChartPoint::stalled)) {
                addChartRow("  stalled", scenario, point -> point.stalled() ? '!' : ' ');
            }
        }
        addRow(
                "",
                report.from()
                        + Strings.padStart(
                                report.to(),
                                CostAccumulator.COLUMN_COUNT - report.from().length(),
                                ' '));
        types.forEach(type -> lines.add(getTypeKey(types.indexOf(type)) + " = " + type));
    }

    private static boolean usesMultipleTypes(ScenarioResult scenario) {
        return scenario.hoursByType().size() > 1;
    }

    private static char getTypeKey(int index) {
        return index < 0 ? ' ' : TYPE_KEYS.charAt(Math.min(index, TYPE_KEYS.length() - 1));
    }

    /** The scale is logarithmic, so that one price spike does not flatten the other bars. */
    private static char getBarGlyph(double price, DoubleSummaryStatistics priceRange) {
        if (price == 0) return ' ';
        double logRange = Math.log(priceRange.getMax() / priceRange.getMin());
        double height = logRange < 1e-9 ? 0 : Math.log(price / priceRange.getMin()) / logRange;
        return BARS.charAt((int) Math.round(height * (BARS.length() - 1)));
    }

    private void addChartRow(String name, ScenarioResult scenario, Function<ChartPoint, Character> glyphFunction) {
        addRow(
                name,
                scenario.chartPoints().stream()
                        .map(glyphFunction)
                        .map(String::valueOf)
                        .collect(joining()));
    }

    private void addRow(String name, String content) {
        lines.add((Strings.padEnd(name, nameWidth, ' ') + content).stripTrailing());
    }

    private static String formatCells(Object cost, Object price, Object score, Object stalledHours, Object switches) {
        return String.format(Locale.ROOT, "%12s %10s %10s %15s %9s", cost, price, score, stalledHours, switches);
    }

    private static Object valueOrDash(@Nullable BigDecimal value) {
        return value == null ? "-" : value;
    }
}
