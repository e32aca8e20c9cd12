package io.ecslike.placement;

import static java.util.Objects.requireNonNull;

import io.ecslike.placement.StrategyChain.TopologyDomain;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best node by the strategy chain without visiting every node for every task.
 *
 * <p>Applying the steps in order selects the node with the lexicographically smallest key. Placing a task changes the
 * key of its node and the task count of its domains. Nodes with the same domains therefore share a heap, whose order
 * does not depend on that count, and the best node is the smallest of the heaps' heads.
 */
final class NodeRanking<E extends NodeRanking.RankedNode> {
    private final StrategyChain chain;
    private final Map<Integer, List<HeapGroup>> groupsByCapacityIndex = new HashMap<>();

    /**
     * A node with its sort key. The last element of {@code key} is unique, and breaks any tie that remains after all
     * steps.
     */
    static class RankedNode implements Comparable<RankedNode> {
        final NodeInfo nodeInfo;
        final long[] key;
        private final int sign;
        private final @Nullable TopologyDomain[] domains;
        private final @Nullable TopologyDomain[] sharedDomains;

        /** If {@code sign} is -1, the domain with the most tasks ranks first. */
        RankedNode(NodeInfo nodeInfo, StrategyChain chain, int sign) {
            this.nodeInfo = nodeInfo;
            this.sign = sign;
            key = new long[chain.getSteps().size() + 1];
            sharedDomains = new TopologyDomain[key.length];
            domains = new TopologyDomain[key.length];
            for (int step = 0; step < key.length - 1; step++) domains[step] = chain.findDomain(step, nodeInfo);
        }

        int getDomainTaskCount(int step) {
            return requireNonNull(domains[step]).taskCount;
        }

        long getKeyValue(int step) {
            TopologyDomain domain = sharedDomains[step];
            return domain == null ? key[step] : (long) sign * domain.taskCount;
        }

        @Override
        public int compareTo(RankedNode other) {
            for (int step = 0; step < key.length; step++) {
                int order = Long.compare(getKeyValue(step), other.getKeyValue(step));
                if (order != 0) return order;
            }
            return 0;
        }

        private boolean isLessThan(long[] values) {
            for (int step = 0; step < values.length; step++) {
                long value = getKeyValue(step);
                if (value != values[step]) return value < values[step];
            }
            return false;
        }
    }

    /** The nodes of one capacity index that have the same shared domains, up to some step. */
    private final class DomainPartition {
        final IdentityHashMap<@Nullable TopologyDomain, DomainPartition> children = new IdentityHashMap<>(2);
        final List<E> members = new ArrayList<>();
    }

    /** The heaps with the same shared domain (or none) at the first step, so that one comparison can skip them all. */
    private final class HeapGroup {
        final List<PriorityQueue<E>> heaps = new ArrayList<>();
        private final RankedNode representative;

        HeapGroup(RankedNode representative) {
            this.representative = representative;
        }

        boolean isWorseThan(long value) {
            return representative.sharedDomains[0] != null && representative.getKeyValue(0) > value;
        }
    }

    NodeRanking(StrategyChain chain, Collection<E> rankedNodes) {
        this.chain = chain;
        int[] spreadSteps = IntStream.range(0, chain.getSteps().size())
                .filter(step -> chain.getSteps().get(step) instanceof Strategy.SpreadByAttribute)
                .toArray();
        for (int step : spreadSteps) assignSharedDomains(step, rankedNodes);

        Map<Integer, DomainPartition> rootPartitions = new HashMap<>();
        List<DomainPartition> leafPartitions = new ArrayList<>();
        Function<@Nullable Object, DomainPartition> newPartition = _ -> new DomainPartition();
        for (E rankedNode : rankedNodes) {
            DomainPartition partition =
                    rootPartitions.computeIfAbsent(chain.getCapacityIndex(rankedNode.nodeInfo), newPartition);
            for (int step : spreadSteps) {
                partition =
                        partition.children.computeIfAbsent(((RankedNode) rankedNode).sharedDomains[step], newPartition);
            }
            if (partition.members.isEmpty()) leafPartitions.add(partition);
            partition.members.add(rankedNode);
        }
        Map<List<@Nullable Object>, HeapGroup> groups = new HashMap<>();
        for (DomainPartition partition : leafPartitions) {
            RankedNode representative = partition.members.getFirst();
            int capacityIndex = chain.getCapacityIndex(representative.nodeInfo);
            HeapGroup group = groups.computeIfAbsent(
                    Arrays.asList(capacityIndex, representative.sharedDomains[0]), _ -> new HeapGroup(representative));
            if (group.heaps.isEmpty()) {
                groupsByCapacityIndex
                        .computeIfAbsent(capacityIndex, _ -> new ArrayList<>())
                        .add(group);
            }
            group.heaps.add(new PriorityQueue<>(partition.members));
        }
    }

    /**
     * A single-node domain is stored in that node's key; otherwise a spread by host name would need one heap per node.
     */
    private void assignSharedDomains(int step, Collection<E> rankedNodes) {
        for (RankedNode rankedNode : rankedNodes) requireNonNull(rankedNode.domains[step]).nodeCount = 0;
        for (RankedNode rankedNode : rankedNodes) requireNonNull(rankedNode.domains[step]).nodeCount++;
        for (RankedNode rankedNode : rankedNodes) {
            TopologyDomain domain = requireNonNull(rankedNode.domains[step]);
            if (domain.nodeCount > 1 || domain.taskCount != chain.getTaskCount(rankedNode.nodeInfo)) {
                rankedNode.sharedDomains[step] = domain;
            }
        }
    }

    /** Returns the heap whose head is the best node, or null if {@code capacityIndex} has no nodes left. */
    @Nullable
    PriorityQueue<E> findBestHeap(int capacityIndex) {
        PriorityQueue<E> bestHeap = null;
        long[] bestKey = new long[chain.getSteps().size() + 1];
        for (HeapGroup group : groupsByCapacityIndex.getOrDefault(capacityIndex, List.of())) {
            if (bestHeap != null && group.isWorseThan(bestKey[0])) continue;
            for (int index = 0; index < group.heaps.size(); index++) {
                PriorityQueue<E> heap = group.heaps.get(index);
                RankedNode top = heap.peek();
                if (top == null || (bestHeap != null && !top.isLessThan(bestKey))) continue;
                for (int step = 0; step < bestKey.length; step++) bestKey[step] = top.getKeyValue(step);
                bestHeap = heap;
            }
        }
        return bestHeap;
    }

    /** Recomputes the decision one step at a time, for display. */
    List<StepResult> explainSteps(int capacityIndex, Predicate<E> isEligible) {
        List<? extends RankedNode> remaining = groupsByCapacityIndex.getOrDefault(capacityIndex, List.of()).stream()
                .flatMap(group -> group.heaps.stream())
                .flatMap(Collection::stream)
                .filter(isEligible)
                .sorted()
                .toList();
        List<StepResult> results = new ArrayList<>();
        for (int index = 0; index < chain.getSteps().size() && !remaining.isEmpty(); index++) {
            int stepIndex = index;
            RankedNode best = remaining.getFirst();
            int previousCount = remaining.size();
            remaining = remaining.stream()
                    .filter(rankedNode -> rankedNode.getKeyValue(stepIndex) == best.getKeyValue(stepIndex))
                    .toList();
            StrategyStep step = chain.getSteps().get(index);
            if (step instanceof Strategy || step.isBalance() || remaining.size() < previousCount) {
                List<String> remainingNodeNames = remaining.stream()
                        .map(rankedNode -> rankedNode.nodeInfo.getName())
                        .toList();
                results.add(new StepResult(step, remainingNodeNames, best.sign * best.getKeyValue(index)));
            }
        }
        return results;
    }
}
