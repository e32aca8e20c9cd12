package io.ecslike.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.StrategyStep;
import io.ecslike.spot.CapacityAllocation;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotRules;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * For tasks with no feasible spot node, selects the spot pool to request and decides when to fall back to on-demand. It works on a copy of the SpotFallbackState, which {@link #getFallbackState} returns.
 */
public final class SpotPoolSelector {
    private static final Duration MIN_POOL_BACKOFF = Duration.ofMinutes(10);
    /** The stabilization period before tasks return to spot, as a multiple of minTaskAge: 15 minutes by default. */
    private static final int STABILIZATION_PERIOD_MULTIPLIER = 3;
    /** lastUnavailableAt is updated at most once per this interval, which limits status writes. */
    private static final Duration UNAVAILABLE_TIME_RESOLUTION = Duration.ofMinutes(1);

    private final PlanningContext<?> context;
    private final PlanBuilder planBuilder;
    private final SpotRules rules;
    private final PoolRanking ranking;
    private final Instant now;
    private final Map<SpotPool, Instant> poolBackoffs;
    private Instant waitingSince;
    private @Nullable Instant lastUnavailableAt;
    private boolean interrupted;
    private boolean hasInsufficientSpotCapacity;

    public SpotPoolSelector(
            PlanningContext<?> context,
            PlanBuilder planBuilder,
            CapacityStrategy.SpotCapacity spotCapacity,
            SpotFallbackState fallbackState,
            TaskClassification classification) {
        this.context = context;
        this.planBuilder = planBuilder;
        rules = spotCapacity.rules();
        ranking = spotCapacity.ranking();
        now = context.now().truncatedTo(ChronoUnit.MILLIS);
        poolBackoffs = new HashMap<>(Maps.filterValues(fallbackState.poolBackoffs(), now::isBefore));
        waitingSince = requireNonNullElse(fallbackState.waitingSince(), now);
        lastUnavailableAt = fallbackState.lastUnavailableAt();
        interrupted = fallbackState.interrupted();
        classification.drainingTasks.forEach(this::recordDrainingTask);
    }

    public SpotFallbackState getFallbackState() {
        return new SpotFallbackState(
                hasInsufficientSpotCapacity ? waitingSince : null,
                hasInsufficientSpotCapacity && interrupted,
                Map.copyOf(poolBackoffs),
                lastUnavailableAt);
    }

    /** Records that a task has no feasible spot node, and requeues the service for the fallback time. */
    public void recordInsufficientCapacity() {
        if (!hasInsufficientSpotCapacity) recordSpotUnavailable();
        hasInsufficientSpotCapacity = true;
        if (rules.fallbackEnabled() && !interrupted) planBuilder.requeueAt(getFallbackTime());
    }

    /** Whether a task without a feasible spot node may be placed on an existing on-demand node. */
    public boolean canFallBack(RevisionTemplate template) {
        return rules.fallbackEnabled()
                && (interrupted
                        || context.isExpired(getFallbackTime())
                        || listAvailablePools(template).isEmpty());
    }

    /**
     * Starts a back-off for each pool that one of {@code waitingPods} has requested for longer than poolTimeout.
     *
     */
    public void backOffTimedOutPools(RevisionTemplate template, Collection<PodInfo> waitingPods) {
        if (waitingPods.isEmpty()) return;
        List<SpotPool> pools = listCompatiblePools(template);
        if (pools.size() == 1 && !rules.fallbackEnabled()) return;
        // The first pool's back-off must expire after the last pool's timeout, or on-demand would never be requested.
        Instant backoffDeadline =
                now.plus(Comparators.max(MIN_POOL_BACKOFF, rules.poolTimeout().multipliedBy(pools.size() + 2L)));

        for (PodInfo pod : waitingPods) {
            // Adds 1 s because creationTimestamp is truncated to seconds.
            Instant requestDeadline =
                    pod.getCreationTime().plus(rules.poolTimeout()).plusSeconds(1);
            planBuilder.requeueAt(requestDeadline);
            if (!context.isExpired(requestDeadline)) continue;
            for (SpotPool pool : pools) {
                if (AutoscalerAffinityBuilder.isRequestingPool(pod, pool)) {
                    poolBackoffs.putIfAbsent(pool, backoffDeadline);
                }
            }
        }
    }

    /**
     * Returns one capacity request for each of {@code taskCount} waiting tasks. Adds the zone of each selected pool to
     * {@code taskCountsByZone}.
     */
    public List<TaskInfo.CapacityRequest> createCapacityRequests(
            RevisionTemplate template, int taskCount, Multiset<String> taskCountsByZone) {
        List<SpotPool> pools = listAvailablePools(template);
        if (rules.fallbackEnabled() && (interrupted || pools.isEmpty())) {
            return Collections.nCopies(
                    taskCount, context.affinityBuilder().getCapacityRequest(CapacityAllocation.ON_DEMAND));
        }

        if (pools.isEmpty()) {
            return Collections.nCopies(taskCount, context.affinityBuilder().getUnsatisfiableRequest());
        }
        List<TaskInfo.CapacityRequest> capacityRequests = new ArrayList<>();
        while (capacityRequests.size() < taskCount) {
            SpotPool pool = selectBestPool(pools, taskCountsByZone);
            taskCountsByZone.add(pool.zone());
            capacityRequests.add(context.affinityBuilder().getCapacityRequest(pool));
        }
        return capacityRequests;
    }

    /**
     * Returns the capacity request for the replacement in a move. Returns null if no compatible pool is out of
     * back-off.
     */
    public TaskInfo.@Nullable CapacityRequest findCapacityRequestForMove(
            RevisionTemplate template, Multiset<String> taskCountsByZone) {
        List<SpotPool> pools = listAvailablePools(template);

        return pools.isEmpty()
                ? null
                : context.affinityBuilder().getCapacityRequest(selectBestPool(pools, taskCountsByZone));
    }

    public void requeueAtPoolBackoffExpiry() {
        poolBackoffs.values().forEach(planBuilder::requeueAt);
    }

    /** Restarts the stabilization period if the last usable spot node was lost. Requeues the service for the period's end, and for when such nodes appear or disappear. */
    public void trackSpotNodes() {
        Predicate<NodeInfo> isUsable = createUsableSpotNodePredicate(context.capacityStrategy());
        boolean hasUsableNodes = context.clusterState().listNodeInfos().stream().anyMatch(isUsable);
        if (context.state().hadUsableSpotNodes() && !hasUsableNodes) recordSpotUnavailable();
        planBuilder.updateNextState(state -> state.withUsableSpotNodes(hasUsableNodes));
        planBuilder.addQueueingHint(nodeInfo -> nodeInfo.getNode().spot() && isUsable.test(nodeInfo) != hasUsableNodes);
        planBuilder.requeueAt(getStabilizationTime());
    }

    /** Whether the stabilization period has elapsed, so tasks that fell back to on-demand may return to spot. */
    public boolean isSpotCapacityStable() {
        return context.isExpired(getStabilizationTime());
    }

    /** Without on-demand fallback, pools are requested round-robin: if all are in back-off, ends the earliest back-off. */
    public void ensureAvailablePool(RevisionTemplate template) {
        if (rules.fallbackEnabled() || !listAvailablePools(template).isEmpty()) return;
        listCompatiblePools(template).stream()
                .min(comparing(pool -> poolBackoffs.getOrDefault(pool, now)))
                .ifPresent(poolBackoffs::remove);
    }

    public boolean isFallbackEnabled() {
        return rules.fallbackEnabled();
    }

    public Duration getPoolTimeout() {
        return rules.poolTimeout();
    }

    private Instant getFallbackTime() {
        return waitingSince.plus(rules.fallbackAfter());
    }

    private Instant getStabilizationTime() {
        Duration period =
                context.service().rules().moveBudget().minTaskAge().multipliedBy(STABILIZATION_PERIOD_MULTIPLIER);
        return lastUnavailableAt == null ? Instant.MIN : lastUnavailableAt.plus(period);
    }

    private static Predicate<NodeInfo> createUsableSpotNodePredicate(CapacityStrategy capacityStrategy) {
        return nodeInfo -> nodeInfo.getNode().spot()
                && nodeInfo.getNode().isReady()
                && !nodeInfo.getNode().isDraining()
                && capacityStrategy.getRejectionReason(nodeInfo.getNode()) == null;
    }

    private SpotPool selectBestPool(List<SpotPool> rankedPools, Multiset<String> taskCountsByZone) {
        if (!StrategyStep.startsWithZoneSpread(context.service().rules().strategies())) return rankedPools.getFirst();
        return Collections.min(
                rankedPools,
                Comparator.comparingInt(
                        pool -> pool.zone().isEmpty() ? Integer.MAX_VALUE : taskCountsByZone.count(pool.zone())));
    }

    private List<SpotPool> listCompatiblePools(RevisionTemplate template) {
        return ranking.listCandidatePools(context.clusterState().getLabelValues(NodeProperties.ZONE_LABEL)).stream()
                .filter(pool -> context.affinityBuilder().isPoolCompatible(pool, template.requirements()))
                .toList();
    }

    private List<SpotPool> listAvailablePools(RevisionTemplate template) {
        return listCompatiblePools(template).stream()
                .filter(pool -> !poolBackoffs.containsKey(pool))
                .toList();
    }

    /**
     * Most spot termination handlers only cordon the node, so any draining or lost spot node may have been interrupted.
     */
    private void recordDrainingTask(TaskClassification.DrainingTask drainingTask) {
        NodeInfo nodeInfo =
                context.clusterState().findNodeInfo(drainingTask.task().node());
        if (nodeInfo != null && !nodeInfo.getNode().spot()) return;
        recordSpotUnavailable();
        waitingSince = Comparators.min(waitingSince, now.minus(rules.fallbackAfter()));
        if (nodeInfo != null && drainingTask.reason() == ActionReason.SPOT_INTERRUPTION) {
            interrupted = true;
            poolBackoffs.putIfAbsent(SpotPool.of(nodeInfo.getNode()), now.plus(MIN_POOL_BACKOFF));
        }
    }

    private void recordSpotUnavailable() {
        if (lastUnavailableAt == null
                || lastUnavailableAt.plus(UNAVAILABLE_TIME_RESOLUTION).isBefore(now)) {
            lastUnavailableAt = now;
        }
    }
}
