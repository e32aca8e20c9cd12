package io.ecslike.cli.explain;

import static io.ecslike.model.DisplayFormat.formatCount;
import static java.util.stream.Collectors.groupingBy;

import io.ecslike.cli.terminal.Terminal;
import io.ecslike.cli.terminal.Terminal.Style;
import io.ecslike.cli.terminal.TextTable;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints an {@link ExplainReport} as text. */
final class ExplainPrinter {
    private static final int MAX_NAMES_SHOWN = 2;
    private static final int MAX_POOLS_SHOWN = 12;

    private final ExplainReport report;
    private final Terminal terminal;

    ExplainPrinter(ExplainReport report, Terminal terminal) {
        this.report = report;
        this.terminal = terminal;
    }

    void printReport(boolean isDaemon) {
        terminal.printLine(
                Style.BOLD.of(report.namespace() + "/" + report.name()),
                ": ",
                report.placed(),
                " of ",
                formatCount(report.desired(), "task"),
                " placed");
        report.notes().forEach(note -> terminal.printLine("  ", Style.YELLOW.of("! "), note));
        printUnreadyTasks();
        printPools();
        ExplainReport.NextDecision decision = report.next();
        if (decision == null) {
            if (isDaemon) {
                terminal.printLine(
                        "  No placement strategy applies: a DAEMON service runs a task on each node that meets its constraints.");
            }
            return;
        }
        printPlacement(decision);
        printScaleIn(decision);
    }

    private void printUnreadyTasks() {
        if (report.troubled().isEmpty()) return;
        printHeading("Tasks that are not ready");
        report.troubled().stream()
                .collect(groupingBy(
                        ExplainReport.TaskDiagnosis::why,
                        LinkedHashMap::new,
                        Collectors.mapping(
                                task -> task.task() + (task.node() == null ? "" : " on " + task.node()),
                                Collectors.toList())))
                .forEach((reason, tasks) -> terminal.printLine("  ", abbreviateNames(tasks), ": ", reason));
    }

    private void printPools() {
        if (report.pools().isEmpty()) return;
        printHeading("Spot pools, best first");
        TextTable table = new TextTable("<>><").addHeader("POOL", "PRICE", "SCORE");
        report.pools().stream()
                .limit(MAX_POOLS_SHOWN)
                .forEach(pool -> table.addRow(
                        pool.pool(),
                        formatDecimal(pool.price()),
                        formatDecimal(pool.score()),
                        Style.RED.of(pool.out())));
        table.printTable(terminal, "  ");
        if (report.pools().size() > MAX_POOLS_SHOWN) {
            terminal.printLine("  and ", report.pools().size() - MAX_POOLS_SHOWN, " more");
        }
    }

    private void printPlacement(ExplainReport.NextDecision decision) {
        printHeading("Where the next task would go"
                + (decision.capacity().equals("any") ? "" : " (target capacity: " + decision.capacity() + ")"));
        TextTable table = new TextTable("><<").addHeader("NODES", "STEP").addRow(decision.nodes(), "in the cluster");
        decision.filters()
                .forEach(filter ->
                        table.addRow(filter.left(), "filter", filter.rejected() + " rejected: " + filter.rule()));
        printSteps(table, decision.placing());
        if (decision.node() == null) {
            terminal.printLine(
                    "  ",
                    Style.RED.of("=> no node fits."),
                    decision.nearest().isEmpty() ? "" : " " + decision.nearest());
        } else {
            terminal.printLine(
                    "  ",
                    Style.GREEN.of("=> " + decision.node()),
                    decision.placing().getLast().nodes().size() > 1 ? ", the first by name" : "");
        }
    }

    private void printScaleIn(ExplainReport.NextDecision decision) {
        printHeading("Which task would be stopped first");
        ExplainReport.TaskDiagnosis taskToStop = decision.stop();
        if (taskToStop == null) {
            terminal.printLine(
                    report.placed() == 0
                            ? "  None: no task is placed."
                            : "  None by scale-in: every task is protected or already pending replacement.");
            return;
        }
        printSteps(new TextTable("><<").addHeader("NODES", "STEP, IN REVERSE"), decision.stopping());
        terminal.printLine(
                "  ", Style.GREEN.of("=> " + taskToStop.task() + " on " + taskToStop.node()), ": ", taskToStop.why());
    }

    private void printSteps(TextTable table, List<ExplainReport.StepSummary> steps) {
        steps.forEach(step ->
                table.addRow(step.nodes().size(), step.step(), step.keeps() + ": " + abbreviateNames(step.nodes())));
        table.printTable(terminal, "  ");
    }

    private void printHeading(String text) {
        terminal.printLine();
        terminal.printLine(Style.BOLD.of(text));
    }

    private static String abbreviateNames(List<String> names) {
        if (names.size() <= MAX_NAMES_SHOWN + 1) return String.join(", ", names);
        return String.join(", ", names.subList(0, MAX_NAMES_SHOWN)) + " and " + (names.size() - MAX_NAMES_SHOWN)
                + " more";
    }

    private static String formatDecimal(@Nullable BigDecimal number) {
        return number == null ? "-" : number.stripTrailingZeros().toPlainString();
    }
}
