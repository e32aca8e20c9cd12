package io.ecslike.placement;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Resources;
import io.ecslike.placement.FilterFailure.Reason;
import io.ecslike.state.NodeInfo;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Why no node is feasible for a task.
 *
 * @param nodeCountsByFailure the number of nodes by the first filter that they fail, in descending order
 * @param nearestNodeMessage the requested and free resources on the node that is closest to fitting; empty if no node fails on CPU
 *     or memory
 */
public record FitDiagnosis(Map<FilterFailure, Integer> nodeCountsByFailure, String nearestNodeMessage) {
    private static final int MAX_REASONS_SHOWN = 8;

    /** Counts the nodes that {@code filter} rejects. */
    public static FitDiagnosis of(
            PodRequirements requirements,
            List<NodeInfo> nodeInfos,
            Function<NodeInfo, @Nullable FilterFailure> filter) {
        Multiset<FilterFailure> failures = HashMultiset.create();
        NodeInfo nearestNode = null;
        for (NodeInfo nodeInfo : nodeInfos) {
            FilterFailure failure = filter.apply(nodeInfo);
            if (failure == null) continue;
            failures.add(failure);
            boolean lacksResources = failure.reason() == Reason.CPU || failure.reason() == Reason.MEMORY;
            if (lacksResources
                    && (nearestNode == null
                            || computeFitRatio(requirements, nodeInfo) > computeFitRatio(requirements, nearestNode))) {
                nearestNode = nodeInfo;
            }
        }
        Map<FilterFailure, Integer> nodeCountsByFailure = new LinkedHashMap<>();
        failures.elementSet().stream()
                .sorted(Comparator.<FilterFailure>comparingInt(failure -> -failures.count(failure))
                        .thenComparing(FilterFailure::getMessage))
                .forEach(failure -> nodeCountsByFailure.put(failure, failures.count(failure)));
        return new FitDiagnosis(
                nodeCountsByFailure,
                nearestNode == null
                        ? ""
                        : "The task needs %s; the nearest node, %s, has %s free."
                                .formatted(
                                        formatResources(requirements.requests()),
                                        nearestNode.getName(),
                                        formatResources(nearestNode.getFreeResources())));
    }

    public String formatMessage() {
        if (nodeCountsByFailure.isEmpty()) return "The cluster has no nodes.";
        int nodeCount = nodeCountsByFailure.values().stream()
                .mapToInt(Integer::intValue)
                .sum();
        String reasons = nodeCountsByFailure.entrySet().stream()
                .limit(MAX_REASONS_SHOWN)
                .map(entry -> entry.getValue() + " " + entry.getKey().getMessage())
                .collect(joining(", ", "", nodeCountsByFailure.size() > MAX_REASONS_SHOWN ? ", and more" : ""));
        return ("0/" + nodeCount + " nodes fit: " + reasons + ". " + nearestNodeMessage).strip();
    }

    /** Returns the reason that is latest in filter order, which is the most actionable one. */
    public String getPrimaryReason() {
        return nodeCountsByFailure.keySet().stream()
                .map(FilterFailure::reason)
                .max(Comparator.naturalOrder())
                .map(Reason::serializedName)
                .orElse("no_nodes");
    }

    private static double computeFitRatio(PodRequirements requirements, NodeInfo nodeInfo) {
        Resources requested = requirements.requests();
        return Math.min(
                computeFreeRatio(nodeInfo.getFreeResources().milliCpu(), requested.milliCpu()),
                computeFreeRatio(nodeInfo.getFreeResources().memoryBytes(), requested.memoryBytes()));
    }

    private static double computeFreeRatio(long free, long requested) {
        return requested == 0 ? 1 : (double) free / requested;
    }

    /** Uses ECS units, so that a user can copy the free amounts into a task definition. */
    private static String formatResources(Resources resources) {
        long milliCpu = Math.max(0, resources.milliCpu());
        return Math.round(milliCpu * 1.024) + " CPU units (" + milliCpu + "m) and "
                + Math.max(0, resources.memoryBytes()) / Resources.MIB + " MiB";
    }
}
