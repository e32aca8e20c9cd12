package io.ecslike.rollout;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.EvictionBackoff;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.ScaleInOrder;
import io.ecslike.plan.TaskClassification;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Stops tasks without reducing the healthy task count below {@code minimumHealthyPercent}. */
public final class TaskTerminator {
    /** A move is abandoned when its replacement has this many failures. */
    private static final int MOVE_FAILURE_THRESHOLD = 3;

    private final PlanningContext<ReplicaService> context;
    private final PlanBuilder planBuilder;
    private final TaskClassification classification;
    private final int minHealthyCount;
    private final List<PodInfo> protectedTasks = new ArrayList<>();
    private int healthyCount;
    private int readyCount;
    private int stoppedCount;

    public TaskTerminator(
            PlanningContext<ReplicaService> context, PlanBuilder planBuilder, TaskClassification classification) {
        this.context = context;
        this.planBuilder = planBuilder;
        this.classification = classification;
        minHealthyCount = context.service().getMinHealthyCount();
        for (PodInfo pod : classification.listPlacedTasks()) {
            if (context.healthEvaluator().isReady(pod)) readyCount++;
            if (context.healthEvaluator().isHealthy(pod)) healthyCount++;
        }
    }

    int getStoppedCount() {
        return stoppedCount;
    }

    /**
     * Stops the current tasks above {@code maxCount}. The user requested the scale-in, so ready tasks count toward the minimum even
     * if they are not yet healthy.
     */
    void scaleIn(int maxCount) {
        int surplusCount = classification.currentTasks.size() - maxCount;
        if (surplusCount <= 0) return;
        ScaleInOrder scaleInOrder = new ScaleInOrder(
                context, classification.currentTasks, filterStoppableTasks(classification.currentTasks));
        for (PodInfo pod = scaleInOrder.pollNextTask();
                pod != null && surplusCount > 0;
                pod = scaleInOrder.pollNextTask()) {
            if (context.healthEvaluator().isReady(pod) && readyCount <= minHealthyCount) break;
            stopTask(pod, ActionReason.DESIRED_COUNT, false);
            surplusCount--;
        }
        if (surplusCount > 0) {
            classification.currentTasks.stream().filter(context::isProtected).forEach(protectedTasks::add);
        }
    }

    /** Evicts each moved task whose replacement is healthy, and abandons the moves that cannot complete. */
    void finishMoves() {
        for (TaskClassification.ActiveMove move : classification.activeMoves) {
            PodInfo replacement = move.replacement();
            if (planBuilder.hasActionFor(replacement)) continue;
            boolean replacementHealthy = context.healthEvaluator().isHealthy(replacement);
            Instant deadline =
                    replacement.getCreationTime().plus(context.service().progressDeadline());
            planBuilder.requeueAt(deadline);
            boolean deadlineExceeded = context.isExpired(deadline);
            boolean moveFailed = replacementHealthy
                    ? deadlineExceeded && context.state().getEvictionBackoff().hasFailures()
                    : deadlineExceeded || context.countFailures(replacement) >= MOVE_FAILURE_THRESHOLD;
            if (moveFailed || context.isProtected(move.task())) {
                abandonMove(replacement);
            } else if (replacementHealthy && canStopTask(move.task())) {
                evictTask(
                        move.task(),
                        ActionReason.fromMoveSource(
                                requireNonNull(replacement.asTask().moveSource())));
            }
        }
    }

    public boolean hasMinimumHealthyTasks() {
        return healthyCount >= minHealthyCount;
    }

    public boolean canStopTask(PodInfo pod) {
        return canStopTask(pod, minHealthyCount);
    }

    /** Stops the draining tasks that have been replaced: {@code requiredHealthyCount} tasks remain healthy. */
    void stopReplacedDrainingTasks(int requiredHealthyCount) {
        for (TaskClassification.DrainingTask drainingTask : listDrainingTasksInStopOrder()) {
            // A lost node may recover, so its task is kept until it is replaced or the node is deleted.
            boolean mayRecover = drainingTask.reason() == ActionReason.NODE_LOST
                    && context.clusterState().findNodeInfo(drainingTask.task().node()) != null;
            if (!mayRecover || healthyCount >= requiredHealthyCount) {
                stopDrainingTask(drainingTask, requiredHealthyCount);
            }
        }
    }

    /** Stops up to {@code maxStopCount} draining tasks before they are replaced, because they block a launch. */
    void stopDrainingTasksEarly(int maxStopCount) {
        int stopLimit = stoppedCount + maxStopCount;
        for (TaskClassification.DrainingTask drainingTask : listDrainingTasksInStopOrder()) {
            if (stoppedCount >= stopLimit) break;
            stopDrainingTask(drainingTask, minHealthyCount);
        }
    }

    /**
     * Stops up to {@code maxStopCount} of {@code candidates} in ScaleInOrder, computed over the tasks of all revisions.
     * Returns the number stopped.
     */
    int stopTasks(List<PodInfo> candidates, int maxStopCount, ActionReason reason) {
        if (maxStopCount <= 0 || candidates.isEmpty()) return 0;
        List<PodInfo> countedTasks = Stream.concat(
                        classification.currentTasks.stream(), classification.outdatedTasks.stream())
                .filter(pod -> !planBuilder.hasActionFor(pod))
                .toList();
        ScaleInOrder scaleInOrder = new ScaleInOrder(context, countedTasks, filterStoppableTasks(candidates));
        int initialStoppedCount = stoppedCount;
        for (PodInfo pod = scaleInOrder.pollNextTask();
                pod != null && stoppedCount - initialStoppedCount < maxStopCount;
                pod = scaleInOrder.pollNextTask()) {
            if (canStopTask(pod)) stopTask(pod, reason, false);
        }
        if (stoppedCount - initialStoppedCount < maxStopCount) {
            candidates.stream().filter(context::isProtected).forEach(protectedTasks::add);
        }
        return stoppedCount - initialStoppedCount;
    }

    /**
     * Stops the {@code candidates} whose resources a blocked task needs, and returns the number stopped. On each node
     * it stops at most the number of blocked tasks minus the tasks already terminating there; the next plan stops more
     * if needed.
     */
    int stopBlockingTasks(
            List<PodInfo> candidates,
            Multiset<String> blockedNodeNames,
            List<PodInfo> terminatingTasks,
            ActionReason reason) {
        if (blockedNodeNames.isEmpty()) return 0;
        Multiset<String> requiredStopsByNode = HashMultiset.create(blockedNodeNames);
        terminatingTasks.forEach(pod -> requiredStopsByNode.remove(pod.node()));
        candidates.stream().filter(planBuilder::hasActionFor).forEach(pod -> requiredStopsByNode.remove(pod.node()));
        List<PodInfo> blockingTasks = new ArrayList<>();
        filterStoppableTasks(candidates).stream()
                .sorted(comparing(context.healthEvaluator()::isReady).thenComparing(PodInfo::name))
                .forEach(pod -> {
                    if (requiredStopsByNode.remove(pod.node())) blockingTasks.add(pod);
                });
        // With a zone-level pod anti-affinity, the blocking task can be on a different node.
        if (blockingTasks.isEmpty() && terminatingTasks.isEmpty() && stoppedCount == 0) {
            return stopTasks(candidates, 1, reason);
        }
        return stopTasks(blockingTasks, blockingTasks.size(), reason);
    }

    void reportProtectedTasks() {
        protectedTasks.stream()
                .map(pod -> requireNonNull(pod.asTask().protectedUntil()))
                .min(Comparator.naturalOrder())
                .ifPresent(earliestExpiry -> {
                    int protectedCount = protectedTasks.stream()
                            .map(PodInfo::name)
                            .collect(toSet())
                            .size();
                    String expiryClause = earliestExpiry.equals(Instant.MAX)
                            ? "; its value is not an RFC 3339 time, so it does not expire"
                            : "; the earliest protection expires at " + earliestExpiry;
                    planBuilder.addNotice(
                            Notice.Kind.TASKS_PROTECTED,
                            "Unable to stop tasks: %s protected by %s%s."
                                    .formatted(
                                            DisplayFormat.formatCount(protectedCount, "task"),
                                            MetadataKeys.PROTECTED_UNTIL,
                                            expiryClause));
                });
    }

    private List<TaskClassification.DrainingTask> listDrainingTasksInStopOrder() {
        return classification.drainingTasks.stream()
                .filter(drainingTask -> !planBuilder.hasActionFor(drainingTask.task()))
                .sorted(comparing((TaskClassification.DrainingTask drainingTask) ->
                                context.healthEvaluator().isHealthy(drainingTask.task()))
                        .thenComparing(
                                drainingTask -> drainingTask.task().asTask().evictionRequestedAt() == null)
                        .thenComparing(drainingTask -> drainingTask.task().name()))
                .toList();
    }

    private void stopDrainingTask(TaskClassification.DrainingTask drainingTask, int requiredHealthyCount) {
        PodInfo pod = drainingTask.task();
        if (drainingTask.reason() == ActionReason.NODE_LOST) {
            stopTask(pod, drainingTask.reason(), false);
        } else if (context.isProtected(pod) && drainingTask.reason() != ActionReason.SPOT_INTERRUPTION) {
            protectedTasks.add(pod);
        } else if (canStopTask(pod, requiredHealthyCount)) {
            evictTask(pod, drainingTask.reason());
        }
    }

    private void abandonMove(PodInfo replacement) {
        if (context.isProtected(replacement) || !canStopTask(replacement)) return;
        stopTask(replacement, ActionReason.MOVE_ABANDONED, false);
    }

    private List<PodInfo> filterStoppableTasks(List<PodInfo> tasks) {
        return tasks.stream()
                .filter(pod -> !context.isProtected(pod) && !planBuilder.hasActionFor(pod))
                .toList();
    }

    private boolean canStopTask(PodInfo pod, int requiredHealthyCount) {
        if (context.healthEvaluator().isHealthy(pod)) return healthyCount > requiredHealthyCount;
        return !context.healthEvaluator().isReady(pod) || readyCount > requiredHealthyCount;
    }

    /** Evicts the task, unless an earlier denial delays evictions. */
    public void evictTask(PodInfo pod, ActionReason reason) {
        EvictionBackoff backoff = context.state().getEvictionBackoff();
        planBuilder.requeueAt(backoff.getRetryTime());
        if (context.isExpired(backoff.getRetryTime())) stopTask(pod, reason, true);
        if (backoff.hasFailures()) {
            planBuilder.addNotice(
                    Notice.Kind.DISRUPTION_BUDGET,
                    "An eviction was denied and will be retried: " + backoff.getErrorMessage());
        }
    }

    private void stopTask(PodInfo pod, ActionReason reason, boolean evict) {
        if (context.healthEvaluator().isReady(pod)) readyCount--;
        if (context.healthEvaluator().isHealthy(pod)) healthyCount--;
        stoppedCount++;
        planBuilder.stopPod(pod, reason, evict);
    }
}
