package io.ecslike.placement;

import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Selects tasks to stop by applying the strategy chain in reverse, updating the counts after each selection. Ties go to
 * the newest task.
 */
public final class ScaleInSelector {
    /**
     * Pods created within one second differ only in their index, so the longer or lexicographically greater name is
     * newer.
     */
    private static final Comparator<PodInfo> OLDEST_FIRST = Comparator.<PodInfo, Instant>comparing(
                    pod -> pod.getCreationTime())
            .thenComparingInt(pod -> pod.name().length())
            .thenComparing(PodInfo::name);

    private final StrategyChain chain;
    private final RandomGenerator random;
    private final List<PodInfo> tasksOldestFirst;
    private final NodeRanking<CandidateNode> ranking;

    private static final class CandidateNode extends NodeRanking.RankedNode {
        final Deque<Integer> taskIndexesNewestFirst = new ArrayDeque<>();
        Resources free;

        CandidateNode(NodeInfo nodeInfo, StrategyChain chain) {
            super(nodeInfo, chain, -1);
            free = nodeInfo.getFreeAfterTermination();
        }
    }

    /** Selects among {@code candidates}, which {@code chain} must already have counted. */
    public ScaleInSelector(
            ClusterState clusterState, StrategyChain chain, Collection<PodInfo> candidates, RandomGenerator random) {
        this.chain = chain;
        this.random = random;
        tasksOldestFirst = candidates.stream().sorted(OLDEST_FIRST).toList();
        Map<NodeInfo, CandidateNode> candidateNodes = new LinkedHashMap<>();
        for (int taskIndex = 0; taskIndex < tasksOldestFirst.size(); taskIndex++) {
            candidateNodes
                    .computeIfAbsent(
                            clusterState.getNodeInfoOf(tasksOldestFirst.get(taskIndex)),
                            nodeInfo -> new CandidateNode(nodeInfo, chain))
                    .taskIndexesNewestFirst
                    .push(taskIndex);
        }
        candidateNodes.values().forEach(this::updateKey);
        ranking = new NodeRanking<>(chain, candidateNodes.values());
    }

    /** Returns the next task to stop for {@code capacityIndex}, or null if no candidate is left. */
    public @Nullable PodInfo selectNextTask(int capacityIndex) {
        PriorityQueue<CandidateNode> heap = ranking.findBestHeap(capacityIndex);
        if (heap == null) return null;
        CandidateNode candidateNode = heap.remove();
        PodInfo task = tasksOldestFirst.get(candidateNode.taskIndexesNewestFirst.pop());
        chain.adjustTaskCount(candidateNode.nodeInfo, -1);
        candidateNode.free = candidateNode.free.plus(task.reservation().requests());
        if (!candidateNode.taskIndexesNewestFirst.isEmpty()) {
            updateKey(candidateNode);
            heap.add(candidateNode);
        }
        return task;
    }

    public List<StepResult> explainSteps(int capacityIndex) {
        return ranking.explainSteps(capacityIndex, candidateNode -> true);
    }

    private void updateKey(CandidateNode candidateNode) {
        int newestTaskIndex = candidateNode.taskIndexesNewestFirst.element();
        for (int index = 0; index < chain.getSteps().size(); index++) {
            candidateNode.key[index] = switch (chain.getSteps().get(index)) {
                case Strategy.SpreadByAttribute _, Strategy.SpreadByInstance _, StrategyStep.PoolRank _ ->
                    -chain.getBalanceValue(index, candidateNode.nodeInfo);
                case Strategy.Binpack binpack ->
                    -binpack.resource()
                            .getAmount(candidateNode.free.plus(tasksOldestFirst
                                    .get(newestTaskIndex)
                                    .reservation()
                                    .requests()));
                case Strategy.RandomStrategy _ -> TaskPlacer.computeNextRandomKey(candidateNode.key[index], random);
                case StrategyStep.FreeNow _, StrategyStep.FewestOutgoing _ -> 0;
            };
        }
        candidateNode.key[candidateNode.key.length - 1] = -newestTaskIndex;
    }
}
