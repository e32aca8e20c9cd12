package io.ecslike.rebalance;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts the active moves against {@code moves.maxConcurrent}, across services. Start-first moves are counted from
 * their pods, so an operator restart does not reset the count.
 */
final class MoveBudgetTracker {
    /** A move stops counting after this time, so one service's stuck moves cannot block other services indefinitely. */
    private static final Duration MOVE_TIMEOUT = Duration.ofMinutes(15);

    /** The maximum time for which all moves are blocked while the replacement of an evicted task is not yet placed. */
    private static final Duration REPLACEMENT_PLACEMENT_TIMEOUT = Duration.ofMinutes(1);

    private final ClusterState clusterState;
    private final Map<String, String> scopesByNamespace = new HashMap<>();
    private final SetMultimap<String, WorkloadKey> servicesByNamespace = HashMultimap.create();

    /** When each service's stop-first move began. It ends when the service is in steady state again. */
    private final Map<WorkloadKey, Instant> stopFirstMoveTimes = new HashMap<>();

    /** The same for a move in the service's latest plan, whose replacement has not reserved its capacity yet. */
    private final Map<WorkloadKey, Instant> unplacedReplacementTimes = new HashMap<>();

    MoveBudgetTracker(ClusterState clusterState) {
        this.clusterState = clusterState;
    }

    void beginPlan(WorkloadKey key, EffectiveRules.MoveBudget budget) {
        scopesByNamespace.put(key.namespace(), budget.scope());
        servicesByNamespace.put(key.namespace(), key);
        forgetAssumedMove(key);
    }

    /** Blocks all moves until the service's next plan, which places the replacement. */
    void assumeStopFirstMove(WorkloadKey key, Instant now) {
        unplacedReplacementTimes.put(key, now);
    }

    void forgetAssumedMove(WorkloadKey key) {
        unplacedReplacementTimes.remove(key);
    }

    void recordStopFirstMove(WorkloadKey key, Instant now) {
        stopFirstMoveTimes.put(key, now);
    }

    void recordSteadyState(WorkloadKey key) {
        stopFirstMoveTimes.remove(key);
    }

    void forgetService(WorkloadKey key) {
        stopFirstMoveTimes.remove(key);
        unplacedReplacementTimes.remove(key);
        servicesByNamespace.remove(key.namespace(), key);
        if (!servicesByNamespace.containsKey(key.namespace())) scopesByNamespace.remove(key.namespace());
    }

    /** Returns maxConcurrent minus the active moves. The stop-first move of {@code steadyService} has finished. */
    int getRemainingBudget(EffectiveRules.MoveBudget budget, @Nullable WorkloadKey steadyService, Instant now) {
        if (unplacedReplacementTimes.values().stream().anyMatch(now.minus(REPLACEMENT_PLACEMENT_TIMEOUT)::isBefore)) {
            return 0;
        }
        Stream<String> stopFirstNamespaces = stopFirstMoveTimes.entrySet().stream()
                .filter(move -> !move.getKey().equals(steadyService)
                        && move.getValue().plus(MOVE_TIMEOUT).isAfter(now))
                .map(move -> move.getKey().namespace());
        long activeMoveCount = Stream.concat(streamActiveReplacements(now).map(PodInfo::namespace), stopFirstNamespaces)
                .filter(namespace -> isInScope(budget, namespace))
                .count();
        return budget.maxConcurrent() - (int) activeMoveCount;
    }

    Stream<PodInfo> streamActiveReplacements(Instant now) {
        return clusterState.listActiveMoves().stream()
                .filter(pod -> pod.getCreationTime().plus(MOVE_TIMEOUT).isAfter(now));
    }

    /** Whether {@code namespace} shares {@code budget}. A namespace without a planned service is assumed to. */
    private boolean isInScope(EffectiveRules.MoveBudget budget, String namespace) {
        return scopesByNamespace.getOrDefault(namespace, budget.scope()).equals(budget.scope());
    }
}
