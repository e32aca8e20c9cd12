package io.ecslike.rebalance;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.Move;
import io.ecslike.plan.MoveStatus;
import io.ecslike.plan.Plan;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/** Decides across services which may start a move: shares the move budget and assigns consolidation moves. */
public final class MoveScheduler {
    /** The minimum delay after a consolidation run that finds no move, because each run scans the whole cluster. */
    private static final Duration MIN_CONSOLIDATION_INTERVAL = Duration.ofSeconds(3);

    private static final Duration CONSOLIDATION_INTERVAL_PER_NODE = Duration.ofMillis(5);

    /** No event signals that a task has reached minTaskAge, so consolidation also runs on an unchanged ClusterState. */
    private static final Duration CONSOLIDATION_RESYNC_INTERVAL = Duration.ofSeconds(10);

    private final ClusterState clusterState;
    private final MoveBudgetTracker budgetTracker;

    /** In the order in which the services began to wait. */
    private final Map<WorkloadKey, EffectiveRules.MoveBudget> awaitedBudgets = new LinkedHashMap<>();

    private final Map<WorkloadKey, ConsolidatableService> consolidatableServices = new HashMap<>();

    /** Kept until a plan that consumed them has been executed. */
    private final ListMultimap<WorkloadKey, Move> assignedMoves = ArrayListMultimap.create();

    private Instant nextConsolidationTime = Instant.MIN;
    private Instant consolidationResyncTime = Instant.MIN;
    private long lastConsolidatedVersion = -1;

    private record ConsolidatableService(ReplicaService service, RevisionTemplate template) {}

    public MoveScheduler(ClusterState clusterState) {
        this.clusterState = clusterState;
        budgetTracker = new MoveBudgetTracker(clusterState);
    }

    /** Withdraws what the service's previous plan registered through {@link #assumePlan}. */
    public void beginPlan(Workload service) {
        WorkloadKey key = service.id().key();
        budgetTracker.beginPlan(key, service.rules().moveBudget());
        cancelMoveRequests(key);
    }

    public void withdrawPlan(WorkloadKey key) {
        budgetTracker.forgetAssumedMove(key);
        cancelMoveRequests(key);
    }

    /** Stops offering the move budget and consolidation moves to the service. */
    public void cancelMoveRequests(WorkloadKey key) {
        awaitedBudgets.remove(key);
        consolidatableServices.remove(key);
    }

    /** Registers what other services must see while {@code plan} is being executed. */
    public void assumePlan(ReplicaService service, Plan plan, Instant now) {
        WorkloadKey key = service.id().key();
        MoveStatus status = plan.moveStatus();
        if (status.waitingForBudget()) awaitedBudgets.put(key, service.rules().moveBudget());
        if (status.evictsBeforeReplacement()) budgetTracker.assumeStopFirstMove(key, now);
        if (status.consolidatable()) {
            RevisionTemplate template =
                    requireNonNull(service.templates().get(plan.getDeployment().getTargetRevision()));
            consolidatableServices.put(key, new ConsolidatableService(service, template));
            lastConsolidatedVersion = -1;
        }
    }

    public void recordResult(WorkloadKey key, MoveStatus status, ExecutionResult result, Instant now) {
        status.consumedMoves().forEach(move -> assignedMoves.remove(key, move));
        if (status.steadyState()) budgetTracker.recordSteadyState(key);
        if (status.evictsBeforeReplacement()
                && !result.listPossiblyAppliedStops(ActionReason.CONSTRAINT).isEmpty()) {
            budgetTracker.recordStopFirstMove(key, now);
        }
    }

    public void forgetService(WorkloadKey key) {
        budgetTracker.forgetService(key);
        cancelMoveRequests(key);
        assignedMoves.removeAll(key);
    }

    /** Returns the services that can start a move now, because budget became available or consolidation assigned one. */
    public Set<WorkloadKey> scheduleMoves(
            Function<ReplicaService, PlanningContext<ReplicaService>> contextFactory, Instant now) {
        Set<WorkloadKey> readyKeys = new TreeSet<>();
        Map<EffectiveRules.MoveBudget, Integer> remainingBudgets = new HashMap<>();
        awaitedBudgets.forEach((key, budget) -> {
            if (tryConsumeBudget(remainingBudgets, budget, now)) readyKeys.add(key);
        });
        if (!readyKeys.isEmpty() || !shouldRunConsolidation(now)) return readyKeys;
        List<ConsolidationPlanner.Participant> participants = consolidatableServices.values().stream()
                .map(entry ->
                        new ConsolidationPlanner.Participant(contextFactory.apply(entry.service()), entry.template()))
                .filter(participant -> participant
                        .context()
                        .isExpired(
                                participant.context().state().getMoveBackoff().getRetryTime()))
                .toList();
        return participants.isEmpty() ? Set.of() : runConsolidation(participants, remainingBudgets, now);
    }

    List<Move> listAssignedMoves(WorkloadKey key) {
        return List.copyOf(assignedMoves.get(key));
    }

    boolean hasRemainingBudget(ReplicaService service, boolean steadyState, Instant now) {
        return budgetTracker.getRemainingBudget(
                        service.rules().moveBudget(), steadyState ? service.id().key() : null, now)
                > 0;
    }

    private boolean shouldRunConsolidation(Instant now) {
        return !consolidatableServices.isEmpty()
                && !now.isBefore(nextConsolidationTime)
                && (clusterState.getVersion() != lastConsolidatedVersion || !now.isBefore(consolidationResyncTime))
                && budgetTracker
                        .streamActiveReplacements(now)
                        .map(pod -> ActionReason.fromMoveSource(
                                requireNonNull(pod.asTask().moveSource())))
                        .noneMatch(ActionReason.CONSOLIDATION::equals);
    }

    /** Returns the services that were assigned a move. */
    private Set<WorkloadKey> runConsolidation(
            List<ConsolidationPlanner.Participant> participants,
            Map<EffectiveRules.MoveBudget, Integer> remainingBudgets,
            Instant now) {
        Map<String, ReplicaService> servicesByUid = new HashMap<>();
        int targetMoveCount = 0;
        for (ConsolidationPlanner.Participant participant : participants) {
            ReplicaService service = participant.context().service();
            servicesByUid.put(service.id().uid(), service);
            assignedMoves.removeAll(service.id().key());
            targetMoveCount =
                    Math.max(targetMoveCount, service.rules().moveBudget().maxConcurrent());
        }
        Set<WorkloadKey> readyKeys = new TreeSet<>();
        // Assigns only a prefix of the moves, so the rest of a node's moves are planned again after these finish.
        for (Move move : new ConsolidationPlanner(clusterState, participants).planMoves(targetMoveCount)) {
            ReplicaService service =
                    requireNonNull(servicesByUid.get(move.task().ownerUid()));
            WorkloadKey key = service.id().key();
            if (assignedMoves.get(key).size() >= service.getMaxRunningCount() - service.desiredCount()
                    || !tryConsumeBudget(remainingBudgets, service.rules().moveBudget(), now)) {
                break;
            }
            assignedMoves.put(key, move);
            readyKeys.add(key);
        }
        lastConsolidatedVersion = clusterState.getVersion();
        Duration idleInterval = MIN_CONSOLIDATION_INTERVAL.plus(
                CONSOLIDATION_INTERVAL_PER_NODE.multipliedBy(clusterState.getNodeCount()));
        nextConsolidationTime = readyKeys.isEmpty() ? now.plus(idleInterval) : now;
        consolidationResyncTime = now.plus(CONSOLIDATION_RESYNC_INTERVAL);
        return readyKeys;
    }

    private boolean tryConsumeBudget(
            Map<EffectiveRules.MoveBudget, Integer> remainingBudgets, EffectiveRules.MoveBudget budget, Instant now) {
        int remainingCount =
                remainingBudgets.computeIfAbsent(budget, _ -> budgetTracker.getRemainingBudget(budget, null, now));
        remainingBudgets.put(budget, remainingCount - 1);
        return remainingCount > 0;
    }
}
