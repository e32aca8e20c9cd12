package io.ecslike.placement;

import static java.util.Comparator.comparing;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;

/**
 * A brute-force implementation of the documented algorithm: for each task, filters all nodes and applies each strategy.
 * It shares no logic with {@link TaskPlacer}.
 */
final class ReferencePlacer {
    private final PlacementFixture fixture;
    private final List<NodeProperties> nodes;
    private final List<PodInfo> pods;
    private final List<PodInfo> serviceTasks;

    ReferencePlacer(PlacementFixture fixture) {
        this.fixture = fixture;
        nodes = fixture.clusterState.listNodeInfos().stream()
                .map(NodeInfo::getNode)
                .toList();
        pods = new ArrayList<>(fixture.clusterState.getPods());
        serviceTasks = new ArrayList<>(fixture.serviceTasks);
    }

    /** Returns the sorted names of the nodes that remain after all steps. A random step keeps all of its input. */
    List<String> findBestNodes() {
        return applyStrategies(nodes.stream().filter(this::isFeasible).toList(), 1).stream()
                .map(NodeProperties::name)
                .sorted()
                .toList();
    }

    /** Returns the tasks that remain after all steps in reverse, newest first. */
    List<PodInfo> findScaleInCandidates() {
        List<String> nodeNames =
                applyStrategies(
                                nodes.stream()
                                        .filter(node -> !listPodsOnNode(node, serviceTasks)
                                                .isEmpty())
                                        .toList(),
                                -1)
                        .stream()
                        .map(NodeProperties::name)
                        .toList();
        return serviceTasks.stream()
                .filter(pod -> nodeNames.contains(pod.node()))
                .sorted(comparing((PodInfo pod) -> pod.getCreationTime()).reversed())
                .toList();
    }

    void addTask(String node) {
        PodInfo pod = new PodInfo(
                "default",
                "new",
                "",
                node,
                Map.of("app", "web"),
                PodInfo.Reservation.of(fixture.buildRequirements()),
                PodInfo.OwnerKind.REPLICA,
                "",
                null,
                PodLifecycle.UNTRACKED,
                null);
        pods.add(pod);
        serviceTasks.add(pod);
    }

    void removeTask(PodInfo pod) {
        pods.remove(pod);
        serviceTasks.remove(pod);
    }

    private List<NodeProperties> applyStrategies(List<NodeProperties> candidates, int sign) {
        List<NodeProperties> remaining = candidates;
        boolean zoneFirst = fixture.strategies.getFirst().equals(Strategy.ZONE_SPREAD);
        if (fixture.capacityClassifier.isRanked() && !zoneFirst) {
            remaining = filterByLowestScore(remaining, node -> (long) sign * fixture.capacityClassifier.getRank(node));
        }
        for (int index = 0; index < fixture.strategies.size(); index++) {
            Strategy strategy = fixture.strategies.get(index);
            if (strategy instanceof Strategy.RandomStrategy) break;
            remaining = filterByLowestScore(remaining, node -> sign * computeScore(strategy, node));
            if (index == 0 && zoneFirst && fixture.capacityClassifier.isRanked()) {
                remaining =
                        filterByLowestScore(remaining, node -> (long) sign * fixture.capacityClassifier.getRank(node));
            }
        }
        return remaining;
    }

    private long computeScore(Strategy strategy, NodeProperties node) {
        if (strategy instanceof Strategy.Binpack binpack) {
            return binpack.resource() == Strategy.BinpackResource.CPU ? getFreeCpu(node) : getFreeMemory(node);
        }
        if (strategy instanceof Strategy.SpreadByAttribute spread) {
            return countPodsInDomain(
                    node,
                    spread.equals(Strategy.ZONE_SPREAD) ? NodeProperties.ZONE_LABEL : spread.attribute(),
                    serviceTasks);
        }
        return listPodsOnNode(node, serviceTasks).size();
    }

    private long countPodsInDomain(NodeProperties node, String label, List<PodInfo> countedPods) {
        return nodes.stream()
                .filter(otherNode -> Objects.equals(
                        otherNode.labels().get(label), node.labels().get(label)))
                .mapToLong(otherNode -> listPodsOnNode(otherNode, countedPods).size())
                .sum();
    }

    private boolean isFeasible(NodeProperties node) {
        boolean onePerNode = fixture.distinctInstance || !fixture.ports.isEmpty();
        return node.isReady()
                && node.taints().isEmpty()
                && (fixture.requests.milliCpu() == 0 || fixture.requests.milliCpu() <= getFreeCpu(node))
                && fixture.requests.memoryBytes() <= getFreeMemory(node)
                && listPodsOnNode(node, pods).size() < node.maxPods()
                && !(onePerNode && !listPodsOnNode(node, serviceTasks).isEmpty())
                && (fixture.antiAffinity.isEmpty()
                        || countPodsInDomain(node, NodeProperties.ZONE_LABEL, serviceTasks) == 0)
                && fixture.topologySpreads.stream()
                        .allMatch(spread -> computeZoneSkewAfterPlacement(node) <= spread.maxSkew())
                && (fixture.memberOf == null || "1".equals(node.labels().get("rack")));
    }

    private long computeZoneSkewAfterPlacement(NodeProperties node) {
        return countPodsInDomain(node, NodeProperties.ZONE_LABEL, serviceTasks)
                + 1
                - nodes.stream()
                        .mapToLong(otherNode -> countPodsInDomain(otherNode, NodeProperties.ZONE_LABEL, serviceTasks))
                        .min()
                        .orElseThrow();
    }

    private long getFreeCpu(NodeProperties node) {
        return node.allocatable().milliCpu()
                - listPodsOnNode(node, pods).stream()
                        .mapToLong(pod -> pod.reservation().requests().milliCpu())
                        .sum();
    }

    private long getFreeMemory(NodeProperties node) {
        return node.allocatable().memoryBytes()
                - listPodsOnNode(node, pods).stream()
                        .mapToLong(pod -> pod.reservation().requests().memoryBytes())
                        .sum();
    }

    private static List<PodInfo> listPodsOnNode(NodeProperties node, List<PodInfo> countedPods) {
        return countedPods.stream()
                .filter(pod -> pod.node().equals(node.name()))
                .toList();
    }

    private static List<NodeProperties> filterByLowestScore(
            List<NodeProperties> nodes, ToLongFunction<NodeProperties> score) {
        long lowestScore = nodes.stream().mapToLong(score).min().orElse(0);
        return nodes.stream()
                .filter(node -> score.applyAsLong(node) == lowestScore)
                .toList();
    }
}
