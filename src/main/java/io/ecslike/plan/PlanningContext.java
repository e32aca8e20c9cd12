package io.ecslike.plan;

import static java.util.stream.Collectors.joining;

import io.ecslike.model.PodInfo;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.NodeFilter;
import io.ecslike.placement.PlacementRequest;
import io.ecslike.placement.StrategyChain;
import io.ecslike.placement.TaskPlacer;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.Collection;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The read-only input of one plan for one workload. Its queries change nothing, except that tie-breaking draws from
 * {@code random}; all output goes through a {@link PlanBuilder}.
 *
 * @param clusterState includes the actions that the PlanBuilder has added so far
 */
public record PlanningContext<W extends Workload>(
        W service,
        ClusterState clusterState,
        PlanningState state,
        Instant now,
        RandomGenerator random,
        TaskHealthEvaluator healthEvaluator,
        CapacityStrategy capacityStrategy,
        AutoscalerAffinityBuilder affinityBuilder) {

    public static <W extends Workload> PlanningContext<W> of(
            W service,
            ClusterState clusterState,
            PlanningState state,
            Instant now,
            RandomGenerator random,
            Supplier<Set<String>> instanceTypes) {
        CapacityStrategy capacityStrategy = CapacityStrategy.of(service);
        return new PlanningContext<>(
                service,
                clusterState,
                state,
                now,
                random,
                TaskHealthEvaluator.of(service, clusterState, now),
                capacityStrategy,
                new AutoscalerAffinityBuilder(service, capacityStrategy, clusterState, instanceTypes));
    }

    public PlanningContext<W> withState(PlanningState newState) {
        return new PlanningContext<>(
                service, clusterState, newState, now, random, healthEvaluator, capacityStrategy, affinityBuilder);
    }

    public PlacementRequest createPlacementRequest(RevisionTemplate template) {
        EffectiveRules rules = service.rules();
        // A queueing hint retains the request after planning, so the lambda must not capture this context.
        NodeBackoff nodeBackoff = state.getNodeBackoff();
        Instant capturedNow = now;
        return new PlacementRequest(
                service.id().name(),
                template.requirements(),
                rules.constraints(),
                rules.attributes(),
                rules.strategies(),
                capacityStrategy,
                nodeName -> nodeBackoff.isActiveAt(nodeName, capturedNow));
    }

    public StrategyChain createStrategyChain(Collection<PodInfo> countedTasks) {
        return new StrategyChain(
                service.rules().strategies(),
                service.rules().attributes(),
                capacityStrategy,
                clusterState,
                countedTasks);
    }

    public TaskPlacer createPlacer(RevisionTemplate template, StrategyChain chain, Collection<PodInfo> outgoingTasks) {
        return new TaskPlacer(
                createPlacementRequest(template),
                clusterState,
                clusterState.listNodeInfos(),
                chain,
                outgoingTasks,
                random);
    }

    /**
     * Returns a function that gives the failure of a node for a task of one of {@code capacityIndexes}, or null for a
     * feasible node. The function does not capture this context.
     */
    public Function<NodeInfo, @Nullable FilterFailure> createNodeFilter(
            RevisionTemplate template, Set<Integer> capacityIndexes) {
        NodeFilter nodeFilter = new NodeFilter(createPlacementRequest(template), clusterState);
        CapacityStrategy capturedStrategy = capacityStrategy;
        String capacityNames =
                capacityIndexes.stream().map(capturedStrategy::getCapacityName).collect(joining(" or "));
        FilterFailure capacityMismatch =
                new FilterFailure(FilterFailure.Reason.CAPACITY, "not " + capacityNames + " capacity");
        return nodeInfo -> {
            int capacityIndex = capturedStrategy.getCapacityIndex(nodeInfo.getNode());
            return capacityIndex == CapacityClassifier.NO_CAPACITY_INDEX || capacityIndexes.contains(capacityIndex)
                    ? nodeFilter.findFailure(nodeInfo)
                    : capacityMismatch;
        };
    }

    public boolean isProtected(PodInfo pod) {
        return pod.asTask().isProtectedAt(now);
    }

    public int countFailures(PodInfo pod) {
        return healthEvaluator.countFailures(
                pod, service.templates().get(pod.asTask().revision()));
    }

    public boolean isExpired(Instant deadline) {
        return !deadline.isAfter(now);
    }

    /** Whether no back-off prevents the creation of pods at the template's revision. */
    public boolean canCreatePod(RevisionTemplate template) {
        LaunchThrottle throttle = state.getLaunchThrottle();
        return throttle.findActiveCreateError(template.revision(), now) == null
                && isExpired(throttle.getLaunchRetryTime(template.revision()));
    }
}
