package io.ecslike.cli.map;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.hash.Hashing;
import com.google.common.html.HtmlEscapers;
import com.google.common.io.BaseEncoding;
import io.ecslike.cli.map.ClusterMap.NodeSummary;
import io.ecslike.cli.map.ClusterMap.ServiceAllocation;
import io.ecslike.model.DisplayFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Renders a {@link ClusterMap} as a self-contained HTML page. All text passes through {@link #appendEscaped}, which escapes it.
 */
public final class HtmlMapRenderer {
    /** Above this node count, nodes are rendered as small tiles that show their details on click. */
    private static final int MAX_CARDS = 60;

    private static final int MAX_SERVICES_PER_CARD = 6;

    /** Visually distinct colors. Additional services get hues spaced by the golden angle. */
    private static final List<String> COLORS =
            List.of("#3b7ddd", "#f08c2e", "#2fa87a", "#c850a0", "#e0bb1f", "#7a5fd6", "#2cb5cf", "#a9683c");

    private final ClusterMap clusterMap;
    private final boolean useCards;
    private final Map<String, String> shortNames;
    private final Map<String, Integer> rankByService = new HashMap<>();
    private final StringBuilder html = new StringBuilder();

    private HtmlMapRenderer(ClusterMap clusterMap) {
        this.clusterMap = clusterMap;
        useCards = clusterMap.total().nodes() <= MAX_CARDS;
        shortNames = clusterMap.buildShortNames();
        clusterMap.services().forEach(service -> rankByService.put(service.name(), rankByService.size()));
    }

    public static String renderPage(ClusterMap clusterMap, Instant timestamp) {
        return new HtmlMapRenderer(clusterMap).renderDocument(timestamp);
    }

    private String renderDocument(Instant timestamp) {
        String script = loadAsset("map.js");
        String digest = BaseEncoding.base64()
                .encode(Hashing.sha256()
                        .hashString(script, StandardCharsets.UTF_8)
                        .asBytes());
        appendEscaped("""
                <!doctype html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'">
                <title>ecslike map</title>
                """, digest);
        html.append("<style>\n").append(loadAsset("map.css"));
        for (int rank = 0; rank < rankByService.size(); rank++) {
            appendEscaped(
                    ".s%s{--c:%s}\n",
                    rank,
                    rank < COLORS.size()
                            ? COLORS.get(rank)
                            : "hsl(" + rank * 137 % 360 + " 50% " + (42 + rank % 3 * 10) + "%)");
        }
        appendEscaped(
                """
                </style>
                <body class="%s">
                <header><h1>ecslike map</h1><p>%s</p><time>%s</time></header>
                """,
                useCards ? "cards" : "tiles",
                clusterMap.total().formatSummary(),
                timestamp.truncatedTo(ChronoUnit.SECONDS));
        renderSidebar();
        appendEscaped("<main>\n");
        clusterMap.zones().forEach(this::renderZone);
        appendEscaped("</main>\n");
        return html.append("<script>").append(script).append("</script>\n").toString();
    }

    private void renderSidebar() {
        appendEscaped("""
                <aside>
                <input type="search" id="find" placeholder="Find nodes by name or label" aria-label="Find nodes by name or label">
                <p id="found" role="status"></p>
                <pre id="detail" hidden></pre>
                <h2>Services</h2>
                <nav>
                """);
        for (ClusterMap.ServiceSummary service : clusterMap.services()) {
            appendEscaped(
                    "<button class=\"s%s\" value=\"%s\" title=\"%s\" aria-pressed=\"false\"><span>%s</span>",
                    getRank(service.name()),
                    service.name(),
                    service.name() + "\n"
                            + Joiner.on("\n").withKeyValueSeparator(": ").join(service.tasksByZone()),
                    shortNames.get(service.name()));
            if (service.waiting() > 0) appendEscaped("<em>%s waiting</em>", service.waiting());
            appendEscaped("%s</button>\n", service.tasks());
        }
        appendEscaped("""
                </nav>
                <p class="key"><span class="other">Other pods</span><span class="spot">Spot node</span><span class="out">Unschedulable</span></p>
                <p>Bars show what is reserved: CPU above, memory below. Click a service or a node for more.</p>
                </aside>
                """);
    }

    private void renderZone(ClusterMap.ZoneSummary zone) {
        appendEscaped(
                "<section><h2>%s</h2><p>%s</p><div class=\"nodes\">\n",
                zone.name(), zone.total().formatSummary());
        (useCards ? zone.nodes() : zone.sortNodesByUtilization()).forEach(this::renderNode);
        appendEscaped("</div></section>\n");
    }

    private void renderNode(NodeSummary node) {
        appendEscaped(
                "<article class=\"node%s%s\" tabindex=\"0\" title=\"%s\" data-labels=\"%s\">",
                node.spot() ? " spot" : "",
                node.state().isEmpty() ? "" : " out",
                formatDetails(node),
                Joiner.on("\n").withKeyValueSeparator("=").join(node.labels()));

        if (useCards) appendEscaped("<h3>%s</h3><small>%s</small>", node.name(), node.formatSummary());
        renderBar("CPU", node.cpu(), node, ServiceAllocation::milliCpu);
        renderBar("Memory", node.memory(), node, ServiceAllocation::memoryBytes);
        if (useCards) {
            appendEscaped("<p>");
            if (!node.state().isEmpty()) appendEscaped("<em>%s</em>", node.state());
            sortAllocationsByRank(node).stream()
                    .limit(MAX_SERVICES_PER_CARD)
                    .forEach(allocation -> appendEscaped(
                            "<span class=\"s%s\">%s <b>%s</b></span>",
                            getRank(allocation.service()), shortNames.get(allocation.service()), allocation.tasks()));
            if (node.tasks().size() > MAX_SERVICES_PER_CARD) {
                appendEscaped("<small>and %s more</small>", node.tasks().size() - MAX_SERVICES_PER_CARD);
            }
            appendEscaped("</p>");
        }
        appendEscaped("</article>\n");
    }

    private void renderBar(
            String name,
            ClusterMap.ResourceAllocation resourceAllocation,
            NodeSummary node,
            ToLongFunction<ServiceAllocation> amountFunction) {
        long total = Math.max(1, Math.max(resourceAllocation.allocatable(), resourceAllocation.reserved()));
        long otherPodsAmount = resourceAllocation.reserved();
        appendEscaped("<div data-name=\"%s\" data-fill=\"%s%%\"><div>", name, resourceAllocation.computePercent());
        for (ServiceAllocation allocation : sortAllocationsByRank(node)) {
            renderSegment("s" + getRank(allocation.service()), amountFunction.applyAsLong(allocation), total);
            otherPodsAmount -= amountFunction.applyAsLong(allocation);
        }
        if (otherPodsAmount > 0) renderSegment("other", otherPodsAmount, total);
        appendEscaped("</div></div>");
    }

    private void renderSegment(String cssClass, long amount, long total) {
        appendEscaped("<i class=\"%s\" style=\"width:%s%%\"></i>", cssClass, Math.floor(1000.0 * amount / total) / 10);
    }

    private static String formatDetails(NodeSummary node) {
        List<String> lines = new ArrayList<>(List.of(node.name(), node.formatSummary(), node.state()));
        lines.add(node.cpu().computePercent() + "% of "
                + DisplayFormat.formatCores(node.cpu().allocatable()) + ", "
                + node.memory().computePercent() + "% of "
                + DisplayFormat.formatMebibytes(node.memory().allocatable()));
        node.tasks()
                .forEach(allocation ->
                        lines.add(allocation.service() + ": " + DisplayFormat.formatCount(allocation.tasks(), "task")));
        if (node.otherPods() > 0) lines.add(DisplayFormat.formatCount(node.otherPods(), "other pod"));
        lines.removeIf(String::isEmpty);
        return String.join("\n", lines);
    }

    private List<ServiceAllocation> sortAllocationsByRank(NodeSummary node) {
        return node.tasks().stream()
                .sorted(comparingInt(allocation -> getRank(allocation.service())))
                .toList();
    }

    private int getRank(String service) {
        return requireNonNull(rankByService.get(service));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation's library is not a dependency.
    private void appendEscaped(String markup, @Nullable Object... arguments) {
        html.append(markup.formatted(Stream.of(arguments)
                .map(argument -> HtmlEscapers.htmlEscaper().escape(String.valueOf(argument)))
                .toArray()));
    }

    private static String loadAsset(String name) {
        try (InputStream stream = requireNonNull(HtmlMapRenderer.class.getResourceAsStream("/map/" + name), name)) {
            // Browsers normalize line endings to LF before hashing a script, and a Git checkout may have CRLF.
            return new String(stream.readAllBytes(), StandardCharsets.UTF_8).replace("\r", "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
