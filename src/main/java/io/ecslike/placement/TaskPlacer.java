package io.ecslike.placement;

import io.ecslike.model.PodInfo;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.ToLongFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Selects nodes for the tasks of one request, updating the counts after each selection. Ties go to the first node by
 * name. It does not modify the cluster state, and is valid only until the cluster state changes.
 */
public final class TaskPlacer {
    private static final double RANDOM_KEY_SCALE = 1e9;

    private final StrategyChain chain;
    private final NodeFilter currentFilter;
    private final NodeFilter projectedFilter;
    private final boolean hasOutgoingTasks;
    private final RandomGenerator random;
    private final List<ToLongFunction<Candidate>> keyFunctions = new ArrayList<>();
    private final NodeRanking<Candidate> ranking;
    /** Nodes that a topology spread rejects until the minimum domain count rises, each with its heap. */
    private final Map<Candidate, PriorityQueue<Candidate>> skewBlockedCandidates = new LinkedHashMap<>();

    /**
     * The node selected for a task.
     *
     * @param freeNow false if outgoing tasks have to stop first
     */
    public record PlacementResult(NodeInfo nodeInfo, boolean freeNow) {}

    private static final class Candidate extends NodeRanking.RankedNode {
        int placedCount;
        int placedNowCount;
        boolean freeNow;

        Candidate(NodeInfo nodeInfo, StrategyChain chain, int nameOrder) {
            super(nodeInfo, chain, 1);
            key[key.length - 1] = nameOrder;
        }
    }

    /**
     * Filters and ranks the nodes.
     *
     * @param nodeInfos sorted by name
     * @param outgoingTasks tasks of the service that are about to stop, whose resources count as available
     */
    public TaskPlacer(
            PlacementRequest request,
            ClusterState clusterState,
            List<NodeInfo> nodeInfos,
            StrategyChain chain,
            Collection<PodInfo> outgoingTasks,
            RandomGenerator random) {
        this.chain = chain;
        this.random = random;
        hasOutgoingTasks = !outgoingTasks.isEmpty();
        currentFilter = new NodeFilter(request, clusterState);
        projectedFilter = hasOutgoingTasks ? new NodeFilter(request, clusterState, outgoingTasks) : currentFilter;
        for (int step = 0; step < chain.getSteps().size(); step++) keyFunctions.add(createKeyFunction(step));
        List<Candidate> candidates = new ArrayList<>();
        for (NodeInfo nodeInfo : nodeInfos) {
            if (projectedFilter.checkNodeProperties(nodeInfo.getNode()) != null) continue;
            Candidate candidate = new Candidate(nodeInfo, chain, candidates.size());
            if (updateKey(candidate)) candidates.add(candidate);
        }
        ranking = new NodeRanking<>(chain, candidates);
    }

    /** Returns the placement of the next task of {@code capacityIndex}, or null if no node is feasible. */
    private @Nullable PlacementResult peekPlacement(int capacityIndex) {
        PriorityQueue<Candidate> heap = findBestHeap(capacityIndex);
        return heap == null ? null : new PlacementResult(heap.element().nodeInfo, heap.element().freeNow);
    }

    /**
     * Returns the placement of a counted task on {@code source} as if it were not running, or null if no node is
     * feasible.
     */
    public @Nullable PlacementResult peekMoveTarget(NodeInfo source, int capacityIndex) {
        chain.adjustTaskCount(source, -1);
        PlacementResult result = peekPlacement(capacityIndex);
        chain.adjustTaskCount(source, 1);
        return result;
    }

    /** Same as {@link #peekPlacement}, but also counts the task. */
    public @Nullable PlacementResult placeTask(int capacityIndex) {
        PriorityQueue<Candidate> heap = findBestHeap(capacityIndex);
        if (heap == null) return null;
        Candidate best = heap.remove();
        PlacementResult result = new PlacementResult(best.nodeInfo, best.freeNow);
        chain.adjustTaskCount(best.nodeInfo, 1);
        best.placedCount++;
        boolean minimumCountChanged = projectedFilter.addTask(best.nodeInfo);
        if (best.freeNow && hasOutgoingTasks) {
            best.placedNowCount++;
            currentFilter.addTask(best.nodeInfo);
        }
        if (updateKey(best)) heap.add(best);
        if (minimumCountChanged) {
            skewBlockedCandidates.forEach((candidate, candidateHeap) -> candidateHeap.add(candidate));
            skewBlockedCandidates.clear();
        }
        return result;
    }

    public List<StepResult> explainSteps(int capacityIndex) {
        return ranking.explainSteps(capacityIndex, this::fitsAfterOutgoingStop);
    }

    /**
     * Rechecks the best node, because a placement elsewhere can make it infeasible through pod affinity or a topology
     * spread.
     */
    private @Nullable PriorityQueue<Candidate> findBestHeap(int capacityIndex) {
        while (true) {
            PriorityQueue<Candidate> heap = ranking.findBestHeap(capacityIndex);
            if (heap == null) return null;
            Candidate top = heap.element();
            if (fitsAfterOutgoingStop(top) && top.freeNow == fitsNow(top)) return heap;
            heap.remove();
            if (!updateKey(top)) continue;
            if (fitsAfterOutgoingStop(top)) heap.add(top);
            else skewBlockedCandidates.put(top, heap);
        }
    }

    private boolean fitsAfterOutgoingStop(Candidate candidate) {
        return projectedFilter.checkNodeCapacity(candidate.nodeInfo, candidate.placedCount) == null;
    }

    private boolean fitsNow(Candidate candidate) {
        return !hasOutgoingTasks
                || currentFilter.checkNodeCapacity(candidate.nodeInfo, candidate.placedNowCount) == null;
    }

    /** Recomputes the key of {@code candidate}. Returns false if the node cannot accept another task. */
    private boolean updateKey(Candidate candidate) {
        FilterFailure failure = projectedFilter.checkNodeCapacity(candidate.nodeInfo, candidate.placedCount);
        if (failure != null && failure.reason() != FilterFailure.Reason.TOPOLOGY_SPREAD) return false;
        candidate.freeNow = fitsNow(candidate);
        for (int step = 0; step < keyFunctions.size(); step++) {
            candidate.key[step] = keyFunctions.get(step).applyAsLong(candidate);
        }
        return true;
    }

    /** Resolves the step's type once per request, because a type switch for each node slows placement by 10%. */
    private ToLongFunction<Candidate> createKeyFunction(int step) {
        return switch (chain.getSteps().get(step)) {
            case Strategy.SpreadByAttribute _ -> candidate -> candidate.getDomainTaskCount(step);
            case Strategy.SpreadByInstance _, StrategyStep.PoolRank _ ->
                candidate -> chain.getBalanceValue(step, candidate.nodeInfo);
            case StrategyStep.FreeNow _ -> candidate -> candidate.freeNow ? 0 : 1;
            case Strategy.Binpack binpack ->
                candidate -> binpack.resource()
                        .getAmount(projectedFilter.getFreeResources(candidate.nodeInfo, candidate.placedCount));
            case Strategy.RandomStrategy _ -> candidate -> computeNextRandomKey(candidate.key[step], random);
            case StrategyStep.FewestOutgoing _ ->
                candidate -> projectedFilter.getExcludedPods(candidate.nodeInfo).size();
        };
    }

    /**
     * Adds an exponential increment. The distribution is memoryless, so the node with the lowest key is always a
     * uniform sample.
     */
    static long computeNextRandomKey(long previousKey, RandomGenerator random) {
        return previousKey + (long) (random.nextExponential() * RANDOM_KEY_SCALE);
    }
}
