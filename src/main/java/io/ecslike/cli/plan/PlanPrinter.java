package io.ecslike.cli.plan;

import static io.ecslike.model.DisplayFormat.formatCount;
import static io.ecslike.model.DisplayFormat.formatMebibytes;
import static java.util.Comparator.comparing;

import com.google.common.base.Joiner;
import com.google.common.collect.Sets;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.cli.terminal.Terminal.Style;
import io.ecslike.cli.terminal.TextTable;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToIntFunction;

/** Prints a {@link SimulationResult} as text. */
final class PlanPrinter {
    private static final int MAX_NODES_SHOWN = 20;
    private static final int MAX_OVERCOMMITS_SHOWN = 5;

    /** With more services than this, unchanged services appear only in the total. */
    private static final int MAX_UNCHANGED_SHOWN = 10;

    private final SimulationResult simulationResult;
    private final Terminal terminal;

    PlanPrinter(SimulationResult simulationResult, Terminal terminal) {
        this.simulationResult = simulationResult;
        this.terminal = terminal;
    }

    void printPlan() {
        List<ServiceResult> results = simulationResult.serviceResults();
        for (ServiceResult result : results) {
            if (result.hasChanges() || !result.notes().isEmpty() || results.size() <= MAX_UNCHANGED_SHOWN) {
                printService(result);
            }
        }
        List<String> warnings = buildWarnings();
        warnings.forEach(warning -> terminal.printLine(Style.YELLOW.of(warning)));
        if (!warnings.isEmpty()) terminal.printLine();
        int unplacedCount = sumOverServices(ServiceResult::unplacedCount);
        long misplacedServiceCount =
                results.stream().filter(ServiceResult::hasMisplacedTasks).count();
        terminal.printLine(
                Style.BOLD.of("Plan: "),
                formatCount(sumOverServices(result -> sumCounts(result.started().byNode())), "task"),
                " to start and ",
                sumOverServices(result -> sumCounts(result.stopped().byNode())),
                " to stop, in ",
                results.stream().filter(ServiceResult::hasChanges).count(),
                " of ",
                formatCount(results.size(), "service"),
                ".",
                unplacedCount == 0 ? "" : Style.RED.of(" " + formatCount(unplacedCount, "task") + " cannot be placed."),
                misplacedServiceCount == 0
                        ? ""
                        : Style.RED.of(" Tasks of " + formatCount(misplacedServiceCount, "service")
                                + " violate placement constraints and cannot be moved."));
    }

    /** Prints the notes and warnings, which have no field in the JSON and YAML output, to standard error. */
    void printNotesToStderr() {
        for (ServiceResult result : simulationResult.serviceResults()) {
            result.notes()
                    .forEach(note ->
                            terminal.printToStderr(result.service().key().toString(), ": ", note));
        }
        buildWarnings().forEach(terminal::printWarning);
    }

    private void printService(ServiceResult result) {
        int initialTaskCount = sumCounts(result.initialTasksByNode());
        String summary = result.hasChanges()
                ? initialTaskCount + " -> " + formatCount(sumCounts(result.finalTasksByNode()), "task")
                : formatCount(initialTaskCount, "task") + (result.isUnsatisfied() ? "" : ", no change");
        terminal.printLine(Style.BOLD.of(result.service().key().toString()), ": ", summary);
        result.started()
                .byReason()
                .forEach((reason, taskCount) -> terminal.printLine(
                        "  ",
                        Style.GREEN.of("+ start " + formatCount(taskCount, "task")),
                        " ",
                        reason.getDescription()));
        result.stopped()
                .byReason()
                .forEach((reason, taskCount) -> terminal.printLine(
                        "  ", Style.RED.of("- stop " + formatCount(taskCount, "task")), " ", reason.getDescription()));
        if (result.hasChanges()) printNodeTable(result);
        result.notes()
                .forEach(note ->
                        terminal.printLine("  ", (result.isUnsatisfied() ? Style.RED : Style.YELLOW).of("! "), note));
        terminal.printLine();
    }

    private void printNodeTable(ServiceResult result) {
        Map<String, Integer> startedByNode = result.started().byNode();
        Map<String, Integer> stoppedByNode = result.stopped().byNode();
        Set<String> nodes = Sets.union(
                result.initialTasksByNode().keySet(), result.finalTasksByNode().keySet());
        Comparator<String> byZone = comparing(this::formatZone).thenComparing(Comparator.naturalOrder());
        TextTable table = new TextTable("<<>>>>").addHeader("NODE", "ZONE", "NOW", "START", "STOP", "THEN");
        nodes.stream()
                .sorted(Comparator.<String, Boolean>comparing(
                                node -> !startedByNode.containsKey(node) && !stoppedByNode.containsKey(node))
                        .thenComparing(Comparator.naturalOrder()))
                .limit(MAX_NODES_SHOWN)
                .sorted(byZone)
                .forEach(node -> table.addRow(
                        node,
                        formatZone(node),
                        result.initialTasksByNode().getOrDefault(node, 0),
                        startedByNode.containsKey(node) ? Style.GREEN.of("+" + startedByNode.get(node)) : "",
                        stoppedByNode.containsKey(node) ? Style.RED.of("-" + stoppedByNode.get(node)) : "",
                        result.finalTasksByNode().getOrDefault(node, 0)));
        table.printTable(terminal, "  ");
        if (nodes.size() > MAX_NODES_SHOWN) {
            terminal.printLine(
                    "  and ", formatCount(nodes.size() - MAX_NODES_SHOWN, "more node"), "; -o json lists them all");
        }

        Map<String, Integer> tasksByZone = new TreeMap<>();
        result.finalTasksByNode()
                .forEach((node, taskCount) -> tasksByZone.merge(formatZone(node), taskCount, Integer::sum));
        if (nodes.size() > tasksByZone.size() && tasksByZone.size() > 1) {
            terminal.printLine(
                    "  Then by zone: ",
                    Joiner.on(", ").withKeyValueSeparator(" ").join(tasksByZone));
        }
    }

    private List<String> buildWarnings() {
        List<String> warnings = new ArrayList<>();
        List<SimulationResult.Overcommit> overcommittedNodes = simulationResult.overcommittedNodes();
        overcommittedNodes.stream()
                .limit(MAX_OVERCOMMITS_SHOWN)
                .forEach(node -> warnings.add(String.format(
                        Locale.ROOT,
                        "Memory limits on %s add up to %s, %.1f times the node's %s.",
                        node.node(),
                        formatMebibytes(node.memoryLimitBytes()),
                        (double) node.memoryLimitBytes() / node.allocatableBytes(),
                        formatMebibytes(node.allocatableBytes()))));
        if (overcommittedNodes.size() > MAX_OVERCOMMITS_SHOWN) {
            warnings.add("Memory limits exceed "
                    + formatCount(overcommittedNodes.size() - MAX_OVERCOMMITS_SHOWN, "more node") + ".");
        }
        if (!simulationResult.unmanagedLostPods().isEmpty()) {
            Resources lostRequests = simulationResult.unmanagedLostPods().stream()
                    .map(pod -> pod.reservation().requests())
                    .reduce(Resources.NONE, Resources::plus);
            warnings.add(
                    "The lost nodes also run %s, with %s and %s. Their replacements also need capacity and are not included in this plan."
                            .formatted(
                                    formatCount(
                                            simulationResult.unmanagedLostPods().size(), "other pod"),
                                    DisplayFormat.formatCores(lostRequests.milliCpu()),
                                    formatMebibytes(lostRequests.memoryBytes())));
        }
        simulationResult.serviceErrors().forEach(error -> warnings.add("Skipped invalid service: " + error));
        return warnings;
    }

    private String formatZone(String node) {
        return DisplayFormat.formatZone(simulationResult.zoneByNode().getOrDefault(node, ""));
    }

    private int sumOverServices(ToIntFunction<ServiceResult> countFunction) {
        return simulationResult.serviceResults().stream()
                .mapToInt(countFunction)
                .sum();
    }

    private static int sumCounts(Map<String, Integer> counts) {
        return counts.values().stream().mapToInt(Integer::intValue).sum();
    }
}
