package io.ecslike.cli.map;

import static io.ecslike.model.DisplayFormat.formatCount;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import io.ecslike.cli.map.ClusterMap.NodeSummary;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.cli.terminal.Terminal.Style;
import io.ecslike.cli.terminal.TextTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Prints a {@link ClusterMap} as text: one line per node, or one character per node above {@code MAX_TABLE_NODES}. */
final class MapPrinter {
    private static final int MAX_TABLE_NODES = 60;
    private static final int MAX_SERVICES_SHOWN = 20;
    private static final int MAX_SERVICES_PER_NODE = 5;
    private static final int BAR_WIDTH = 10;
    private static final int GRID_WIDTH = 90;
    private static final String UTILIZATION_GLYPHS = "▁▂▃▄▅▆▇█";
    private static final String CYAN_SGR = "36";

    private final ClusterMap clusterMap;
    private final Terminal terminal;
    private final boolean showAll;
    private final Map<String, String> shortNames;

    MapPrinter(ClusterMap clusterMap, Terminal terminal, boolean showAll) {
        this.clusterMap = clusterMap;
        this.terminal = terminal;
        this.showAll = showAll;
        shortNames = clusterMap.buildShortNames();
    }

    void printMap() {
        terminal.printLine(Style.BOLD.of("Cluster"), ": ", clusterMap.total().formatSummary());
        if (showAll || clusterMap.total().nodes() <= MAX_TABLE_NODES) printNodeTable();
        else printNodeGrid();
        printServices();
    }

    private void printNodeTable() {
        TextTable table = new TextTable("<<<<<");
        for (ClusterMap.ZoneSummary zone : clusterMap.zones()) {
            table.addLine()
                    .addLine(Style.BOLD.of(zone.name()), ": ", zone.total().formatSummary())
                    .addHeader("NODE", "TYPE", "CPU", "MEMORY", "TASKS");
            for (NodeSummary node : zone.nodes()) {
                table.addRow(
                        node.state().isEmpty() ? node.name() : Style.RED.of(node.name() + " (" + node.state() + ")"),
                        node.spot() ? new Terminal.StyledText(CYAN_SGR, node.formatSummary()) : node.formatSummary(),
                        renderBar(node.cpu()),
                        renderBar(node.memory()),
                        formatTasks(node));
            }
        }
        table.printTable(terminal, "  ");
    }

    private void printNodeGrid() {
        for (ClusterMap.ZoneSummary zone : clusterMap.zones()) {
            terminal.printLine();
            terminal.printLine(Style.BOLD.of(zone.name()), ": ", zone.total().formatSummary());

            for (List<NodeSummary> row : Lists.partition(zone.sortNodesByUtilization(), GRID_WIDTH)) {
                terminal.printLine(Stream.concat(Stream.of("  "), row.stream().map(MapPrinter::renderGridCell))
                        .toArray());
            }
        }
        terminal.printLine();
        terminal.printLine(
                Style.FAINT.of(
                        "One character per node: █ full of CPU or memory, ▁ nearly empty, · empty, x unschedulable. --all lists them."));
    }

    private void printServices() {
        if (clusterMap.services().isEmpty()) return;
        List<String> zoneNames =
                clusterMap.zones().stream().map(ClusterMap.ZoneSummary::name).toList();
        TextTable table = new TextTable("<>>" + ">".repeat(zoneNames.size()))
                .addLine()
                .addHeader(Stream.concat(Stream.of("SERVICE", "TASKS", "WAITING"), zoneNames.stream())
                        .toArray(String[]::new));
        List<ClusterMap.ServiceSummary> shownServices = clusterMap.services().stream()
                .sorted(comparing(service -> service.waiting() == 0))
                .limit(showAll ? Long.MAX_VALUE : MAX_SERVICES_SHOWN)
                .toList();
        for (ClusterMap.ServiceSummary service : shownServices) {
            table.addRow(Stream.concat(
                            Stream.of(
                                    service.name(),
                                    service.tasks(),
                                    service.waiting() == 0 ? "0" : Style.RED.of(Integer.toString(service.waiting()))),
                            zoneNames.stream().map(zone -> service.tasksByZone().getOrDefault(zone, 0)))
                    .toArray());
        }
        table.printTable(terminal, "");
        if (shownServices.size() < clusterMap.services().size()) {
            terminal.printLine(
                    "and ",
                    formatCount(clusterMap.services().size() - shownServices.size(), "more service"),
                    "; --all lists them");
        }
    }

    private String formatTasks(NodeSummary node) {
        int maxServices = showAll ? node.tasks().size() : MAX_SERVICES_PER_NODE;
        List<String> parts = node.tasks().stream()
                .limit(maxServices)
                .map(allocation -> shortNames.get(allocation.service()) + ":" + allocation.tasks())
                .collect(toCollection(ArrayList::new));
        if (node.tasks().size() > maxServices) {
            parts.add("+" + formatCount(node.tasks().size() - maxServices, "service"));
        }
        if (node.otherPods() > 0) parts.add("+" + formatCount(node.otherPods(), "other pod"));
        return String.join(" ", parts);
    }

    private static Terminal.StyledText renderBar(ClusterMap.ResourceAllocation allocation) {
        int filledWidth = Math.min(BAR_WIDTH, Math.ceilDiv(allocation.computePercent() * BAR_WIDTH, 100));
        String text = "█".repeat(filledWidth)
                + "·".repeat(BAR_WIDTH - filledWidth)
                + Strings.padStart(allocation.computePercent() + "%", 5, ' ');
        return (allocation.computePercent() >= 90 ? Style.YELLOW : Style.GREEN).of(text);
    }

    private static Object renderGridCell(NodeSummary node) {
        if (!node.state().isEmpty()) return Style.RED.of("x");
        if (node.computePercent() == 0) return Style.FAINT.of("·");
        String glyph = String.valueOf(UTILIZATION_GLYPHS.charAt(
                Math.min(UTILIZATION_GLYPHS.length() - 1, node.computePercent() * UTILIZATION_GLYPHS.length() / 100)));
        return (node.computePercent() >= 90 ? Style.YELLOW : Style.GREEN).of(glyph);
    }
}
