package io.ecslike.rebalance;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.NodeFilter;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Move;
import io.ecslike.plan.MoveBackoff;
import io.ecslike.plan.MoveStatus;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.SpotPoolSelector;
import io.ecslike.plan.TaskClassification;
import io.ecslike.rollout.TaskTerminator;
import io.ecslike.spot.CapacityAllocation;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Starts moves within the policy's move budget. A move starts with a single write: a replacement pod that references
 * the task it replaces.
 */
public final class Rebalancer {
    private final PlanningContext<ReplicaService> context;
    private final PlanBuilder planBuilder;
    private final TaskClassification classification;
    private final RevisionTemplate template;
    private final @Nullable SpotPoolSelector poolSelector;
    private final List<PodInfo> currentTasks;
    private final Set<String> activeReplacementNames = new HashSet<>();
    private final MoveScheduler moveScheduler;

    /** Whether all desired tasks are at the target revision and healthy, except replacements in active moves. Required for all moves other than constraint fixes. */
    private final boolean steadyState;

    private boolean waitingForBudget;

    public Rebalancer(
            PlanningContext<ReplicaService> context,
            PlanBuilder planBuilder,
            TaskClassification classification,
            RevisionTemplate template,
            @Nullable SpotPoolSelector poolSelector,
            MoveScheduler moveScheduler) {
        this.moveScheduler = moveScheduler;
        this.context = context;
        this.planBuilder = planBuilder;
        this.classification = classification;
        this.template = template;
        this.poolSelector = poolSelector;
        currentTasks = new ArrayList<>(classification.currentTasks);
        classification.activeMoves.forEach(
                move -> activeReplacementNames.add(move.replacement().name()));
        steadyState = hasAllDesiredTasks(context.healthEvaluator()::isHealthy);
    }

    /** Adds at most {@code remainingSurge} start-first moves, or one stop-first move, to a plan that has no other action. */
    public MoveStatus planMoves(DeploymentState deployment, int remainingSurge) {
        List<Move> consolidationMoves =
                moveScheduler.listAssignedMoves(context.service().id().key());
        boolean consolidatable = false;
        if (!steadyState || !deployment.isFinished()) {
            cancelCapacityRequests(planBuilder, classification);
        } else if (!planBuilder.hasActions()) {
            startMoves(remainingSurge, consolidationMoves.iterator());
            consolidatable = !planBuilder.hasActions()
                    && classification.activeMoves.isEmpty()
                    && ConsolidationPlanner.isEnabledFor(context.service());
        }
        boolean hasViolations = reportConstraintViolations(context, planBuilder, classification);
        boolean evictsBeforeReplacement = hasViolations
                && deployment.state() != DeploymentState.RolloutState.FAILED
                && fixConstraintViolation(remainingSurge);
        return new MoveStatus(
                steadyState, waitingForBudget, consolidatable, evictsBeforeReplacement, consolidationMoves);
    }

    /** Deletes the waiting pods that request a node for a move. */
    public static void cancelCapacityRequests(PlanBuilder planBuilder, TaskClassification classification) {
        classification.waitingMoveReplacements.forEach(
                pod -> planBuilder.stopPod(pod, ActionReason.CAPACITY_NOT_NEEDED, false));
    }

    /** Adds a notice for the tasks that violate a constraint. Returns whether there are any. */
    public static boolean reportConstraintViolations(
            PlanningContext<?> context, PlanBuilder planBuilder, TaskClassification classification) {
        List<PodInfo> movingTasks = Lists.transform(classification.activeMoves, TaskClassification.ActiveMove::task);
        ConstraintViolations violations = new ConstraintViolations(
                context, Iterables.concat(classification.currentTasks, classification.outdatedTasks, movingTasks));
        violations.reportNotice(planBuilder);
        return !violations.violatingTasks.isEmpty();
    }

    /** Moves one task that violates a constraint. Also runs while tasks are failing, provided that it does not reduce the healthy task count. Returns whether it evicts a ready task before starting the replacement. */
    private boolean fixConstraintViolation(int remainingSurge) {
        if (planBuilder.hasActions()
                || !activeReplacementNames.isEmpty()
                || !hasAllDesiredTasks(
                        pod -> context.healthEvaluator().isHealthy(pod) || context.countFailures(pod) > 0)) {
            return false;
        }
        Move move = createMoveFinder().findMoveForConstraint();
        if (move == null) return false;
        TaskTerminator terminator = new TaskTerminator(context, planBuilder, classification);
        boolean ready = context.healthEvaluator().isReady(move.task());
        boolean startFirst = ready && remainingSurge > 0;
        boolean preservesMinimumHealthy = startFirst
                ? terminator.hasMinimumHealthyTasks()
                : !ready || (steadyState && terminator.canStopTask(move.task()));
        if (!preservesMinimumHealthy || !admitMove(move)) return false;
        if (startFirst) {
            startMove(move);
            return false;
        }
        terminator.evictTask(move.task(), ActionReason.CONSTRAINT);
        return ready && planBuilder.hasActionFor(move.task());
    }

    private void startMoves(int remainingSurge, Iterator<Move> consolidationMoves) {
        MoveFinder.UnschedulableMove unschedulableMove = null;
        for (int startedCount = 0; ; startedCount++) {
            MoveFinder finder = createMoveFinder();
            Move move = finder.findNextMove();
            if (move == null) move = Iterators.find(consolidationMoves, this::isStillValid, null);
            if (move == null && activeReplacementNames.isEmpty() && remainingSurge > 0) {
                unschedulableMove = finder.getUnschedulableMove();
            }
            if (move == null || startedCount >= remainingSurge || !admitMove(move)) break;
            startMove(move);
        }
        syncWaitingReplacement(unschedulableMove);
    }

    private MoveFinder createMoveFinder() {
        return new MoveFinder(context, planBuilder, template, poolSelector, currentTasks, activeReplacementNames);
    }

    private boolean hasAllDesiredTasks(Predicate<PodInfo> hasStarted) {
        return classification.outdatedTasks.isEmpty()
                && classification.drainingTasks.isEmpty()
                && currentTasks.size() == context.service().desiredCount()
                && currentTasks.stream()
                        .allMatch(pod -> hasStarted.test(pod) || activeReplacementNames.contains(pod.name()));
    }

    private void startMove(Move move) {
        PodInfo task = move.task();
        PodInfo replacement = planBuilder.createPod(
                template,
                requireNonNull(context.clusterState().findNodeInfo(move.destinationNode())),
                move.reason(),
                task);
        currentTasks.removeIf(pod -> pod.name().equals(task.name()));
        currentTasks.add(replacement);
        activeReplacementNames.add(replacement.name());
    }

    /** Returns whether {@code move} may start now. If not, records the back-off or the budget that it waits for. */
    private boolean admitMove(Move move) {
        Instant retryTime = context.state().getMoveBackoff().getRetryTime();
        if (!context.isExpired(retryTime)) {
            planBuilder.requeueAt(retryTime);
            planBuilder.addNotice(
                    Notice.Kind.MOVES_PAUSED,
                    "Moves are paused because a move could not be completed. The next move (%s) will be attempted at %s."
                            .formatted(move.reason().getDescription(), retryTime.truncatedTo(ChronoUnit.SECONDS)));
            return false;
        }
        waitingForBudget = !moveScheduler.hasRemainingBudget(context.service(), steadyState, context.now());
        if (waitingForBudget) return false;
        if (context.canCreatePod(template)) return true;
        planBuilder.reportLaunchThrottled(template);
        return false;
    }

    /** Validates a consolidation move again, because it was planned on an earlier ClusterState. */
    private boolean isStillValid(Move move) {
        NodeInfo destination = context.clusterState().findNodeInfo(move.destinationNode());
        return destination != null
                && currentTasks.stream()
                        .anyMatch(pod -> pod.uid().equals(move.task().uid()) && !context.isProtected(pod))
                && new NodeFilter(context.createPlacementRequest(template), context.clusterState())
                                .findFailure(destination)
                        == null;
    }

    /** Keeps at most one waiting pod that requests a node for {@code desiredMove}. */
    private void syncWaitingReplacement(MoveFinder.@Nullable UnschedulableMove desiredMove) {
        Instant retryTime = updateCapacityRequestBackoff().getCapacityRequestRetryTime();
        if (desiredMove != null) planBuilder.requeueAt(retryTime);
        TaskInfo.CapacityRequest desiredRequest =
                desiredMove != null && context.isExpired(retryTime) ? selectCapacityRequest(desiredMove) : null;
        boolean requestExists = false;
        for (PodInfo waitingReplacement : classification.waitingMoveReplacements) {
            TaskInfo.CapacityRequest existingRequest =
                    waitingReplacement.asTask().capacityRequest();
            boolean keep = !requestExists
                    && desiredRequest != null
                    && existingRequest != null
                    && existingRequest.key().equals(desiredRequest.key());
            if (!keep) planBuilder.stopPod(waitingReplacement, ActionReason.CAPACITY_NOT_NEEDED, false);
            requestExists |= keep;
        }
        if (desiredMove == null || desiredRequest == null || requestExists) return;
        if (context.canCreatePod(template)) {
            planBuilder.createWaitingPod(template, desiredRequest, desiredMove.reason(), desiredMove.task());
        } else {
            planBuilder.reportLaunchThrottled(template);
        }
    }

    /** Returns the back-off for this plan. A waiting pod that has timed out increases it; an active move ends it. */
    private MoveBackoff updateCapacityRequestBackoff() {
        Duration timeout = poolSelector == null ? context.service().progressDeadline() : poolSelector.getPoolTimeout();
        if (poolSelector != null) poolSelector.backOffTimedOutPools(template, classification.waitingMoveReplacements);
        List<Instant> deadlines = classification.waitingMoveReplacements.stream()
                .map(pod -> pod.getCreationTime().plus(timeout).plusSeconds(1))
                .toList();
        deadlines.forEach(planBuilder::requeueAt);
        MoveBackoff backoff = context.state().getMoveBackoff();
        if (!activeReplacementNames.isEmpty()) backoff = backoff.withoutCapacityRequestTimeouts();
        else if (deadlines.stream().anyMatch(context::isExpired)) {
            backoff = backoff.withCapacityRequestTimeout(context.now(), timeout);
        }
        MoveBackoff nextBackoff = backoff;
        planBuilder.updateNextState(state -> state.withMoveBackoff(nextBackoff));
        return nextBackoff;
    }

    private TaskInfo.@Nullable CapacityRequest selectCapacityRequest(MoveFinder.UnschedulableMove desiredMove) {
        if (poolSelector == null || desiredMove.capacityIndex() != CapacityAllocation.SPOT) {
            return context.affinityBuilder().getCapacityRequest(desiredMove.capacityIndex());
        }
        Multiset<String> taskCountsByZone = HashMultiset.create();
        currentTasks.forEach(pod -> taskCountsByZone.add(
                context.clusterState().getNodeInfoOf(pod).getNode().getZone()));
        taskCountsByZone.remove(context.clusterState()
                .getNodeInfoOf(desiredMove.task())
                .getNode()
                .getZone());
        poolSelector.requeueAtPoolBackoffExpiry();
        return poolSelector.findCapacityRequestForMove(template, taskCountsByZone);
    }
}
