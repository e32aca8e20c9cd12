package io.ecslike.placement;

import io.ecslike.model.PodInfo;
import io.ecslike.query.AttributeResolver;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A service's strategy steps, with its task count in each topology domain that they spread over. */
public final class StrategyChain {
    private final List<StrategyStep> steps;
    private final AttributeResolver attributes;
    private final CapacityClassifier capacityClassifier;
    private final List<Map<@Nullable String, TopologyDomain>> domainsByStep = new ArrayList<>();
    private final IdentityHashMap<NodeInfo, Integer> taskCountsByNode = new IdentityHashMap<>();

    /** The nodes with one value of an attribute. Nodes without the attribute also form a domain. */
    static final class TopologyDomain {
        int taskCount;
        /** Recomputed by each {@link NodeRanking}. */
        int nodeCount;
    }

    /**
     * The result of comparing two nodes.
     *
     * @param step the first step at which they differ
     */
    public record StepComparison(StrategyStep step, boolean improved) {}

    /** Counts {@code countedTasks}, which must all be on existing nodes. */
    public StrategyChain(
            List<Strategy> strategies,
            AttributeResolver attributes,
            CapacityClassifier capacityClassifier,
            ClusterState clusterState,
            Collection<PodInfo> countedTasks) {
        steps = StrategyStep.buildSteps(strategies, capacityClassifier.isRanked());
        this.attributes = attributes;
        this.capacityClassifier = capacityClassifier;
        steps.forEach(step -> domainsByStep.add(new HashMap<>()));
        for (PodInfo pod : countedTasks) adjustTaskCount(clusterState.getNodeInfoOf(pod), 1);
    }

    public List<StrategyStep> getSteps() {
        return steps;
    }

    public void adjustTaskCount(NodeInfo nodeInfo, int delta) {
        taskCountsByNode.put(nodeInfo, getTaskCount(nodeInfo) + delta);
        for (int step = 0; step < steps.size(); step++) {
            TopologyDomain domain = findDomain(step, nodeInfo);
            if (domain != null) domain.taskCount += delta;
        }
    }

    /**
     * Returns how moving a counted task from {@code source} to {@code target} changes the leading balance steps, or
     * null if it changes none.
     */
    public @Nullable StepComparison evaluateMove(NodeInfo source, NodeInfo target) {
        adjustTaskCount(source, -1);
        try {
            for (int step = 0; steps.get(step).isBalance(); step++) {
                int order = Long.compare(getBalanceValue(step, target), getBalanceValue(step, source));
                if (order != 0) return new StepComparison(steps.get(step), order < 0);
            }
            return null;
        } finally {
            adjustTaskCount(source, 1);
        }
    }

    /** Returns the node's value for a step that {@link StrategyStep#isBalance}. Lower is better. */
    long getBalanceValue(int step, NodeInfo nodeInfo) {
        TopologyDomain domain = findDomain(step, nodeInfo);
        if (domain != null) return domain.taskCount;
        return steps.get(step) instanceof StrategyStep.PoolRank
                ? capacityClassifier.getRank(nodeInfo.getNode())
                : getTaskCount(nodeInfo);
    }

    int getTaskCount(NodeInfo nodeInfo) {
        return taskCountsByNode.getOrDefault(nodeInfo, 0);
    }

    int getCapacityIndex(NodeInfo nodeInfo) {
        return capacityClassifier.getCapacityIndex(nodeInfo.getNode());
    }

    /** Returns null unless {@code step} spreads by an attribute. */
    @Nullable
    TopologyDomain findDomain(int step, NodeInfo nodeInfo) {
        if (!(steps.get(step) instanceof Strategy.SpreadByAttribute spread)) return null;
        return domainsByStep
                .get(step)
                .computeIfAbsent(
                        attributes.findValue(spread.attribute(), nodeInfo.getNode()), _ -> new TopologyDomain());
    }
}
