package io.ecslike.plan;

import static java.util.stream.Collectors.groupingBy;

import io.ecslike.model.PodInfo;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.NodeFilter;
import io.ecslike.placement.ScaleInSelector;
import io.ecslike.placement.StepResult;
import io.ecslike.placement.StrategyChain;
import io.ecslike.policy.EffectiveRules;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Orders tasks for stopping: unready tasks, then tasks that violate a constraint, then the rest. Each group is ordered
 * by the reversed strategy chain.
 */
public final class ScaleInOrder {
    private final PlanningContext<?> context;
    private final StrategyChain chain;
    private final int[] taskCountsByCapacity;
    private final Deque<List<PodInfo>> priorityGroups = new ArrayDeque<>();
    private @Nullable ScaleInSelector currentSelector;

    /** All {@code countedTasks} must be on existing nodes, and {@code candidates} must be a subset of them. */
    public ScaleInOrder(PlanningContext<?> context, List<PodInfo> countedTasks, List<PodInfo> candidates) {
        this.context = context;
        chain = context.createStrategyChain(countedTasks);
        taskCountsByCapacity = context.capacityStrategy().countTasksByCapacity(countedTasks, context.clusterState());
        Map<Integer, List<PodInfo>> candidatesByPriority =
                candidates.stream().collect(groupingBy(this::getRetentionPriority, TreeMap::new, Collectors.toList()));
        priorityGroups.addAll(candidatesByPriority.values());
    }

    /** Removes and returns the next task to stop. Returns null if no candidate remains. */
    public @Nullable PodInfo pollNextTask() {
        while (true) {
            if (currentSelector != null) {
                for (int capacityIndex : listCapacityIndexesInStopOrder()) {
                    PodInfo pod = currentSelector.selectNextTask(capacityIndex);
                    if (pod == null) continue;
                    if (capacityIndex != CapacityClassifier.NO_CAPACITY_INDEX) taskCountsByCapacity[capacityIndex]--;
                    return pod;
                }
            }
            if (priorityGroups.isEmpty()) return null;
            currentSelector =
                    new ScaleInSelector(context.clusterState(), chain, priorityGroups.remove(), context.random());
        }
    }

    /** Returns how each strategy step narrows the candidates to the first task to stop. */
    public List<StepResult> explainSteps() {
        if (priorityGroups.isEmpty()) return List.of();
        ScaleInSelector selector =
                new ScaleInSelector(context.clusterState(), chain, priorityGroups.element(), context.random());
        return listCapacityIndexesInStopOrder().stream()
                .map(selector::explainSteps)
                .filter(stepResults -> !stepResults.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /**
     * Orders capacity that the service does not use first, then the capacity indexes by how far they exceed their
     * allocation.
     */
    private List<Integer> listCapacityIndexesInStopOrder() {
        List<Integer> capacityIndexes = new ArrayList<>(List.of(CapacityClassifier.NO_CAPACITY_INDEX));
        int[] remainingCounts = taskCountsByCapacity.clone();
        for (int capacityIndex = context.capacityStrategy().allocation().selectScaleInIndex(remainingCounts);
                capacityIndex >= 0;
                capacityIndex = context.capacityStrategy().allocation().selectScaleInIndex(remainingCounts)) {
            capacityIndexes.add(capacityIndex);
            remainingCounts[capacityIndex] = 0;
        }
        return capacityIndexes;
    }

    /**
     * Lower values are stopped first: 0 if unready, 1 if ready on a node that violates a constraint (it would be moved
     * anyway), otherwise 2.
     */
    private int getRetentionPriority(PodInfo pod) {
        if (!context.healthEvaluator().isReady(pod)) return 0;
        EffectiveRules rules = context.service().rules();
        return NodeFilter.findViolatedConstraint(
                                rules.constraints(),
                                rules.attributes(),
                                context.clusterState().getNodeInfoOf(pod).getNode())
                        == null
                ? 2
                : 1;
    }
}
