package io.ecslike.rollout;

import com.google.common.collect.Iterables;
import io.ecslike.model.BindingState;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.DrainPolicy;
import io.ecslike.plan.EvictionPolicy;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.PlanningState;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.TaskClassification;
import io.ecslike.plan.TaskHealthEvaluator;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts the failures of a service's tasks, for the circuit breaker and the back-offs. */
public final class TaskFailureTracker {
    /** No event signals a time-based failure or the end of a large-scale disruption, so both are polled. */
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(5);

    private TaskFailureTracker() {}

    /** Returns the context's state with the launch outcomes that {@code classification} shows. Planning with it lets a failure throttle its own replacement. */
    public static PlanningState observeLaunches(
            PlanningContext<ReplicaService> context, TaskClassification classification, String targetRevision) {
        long healthyCount = classification.currentTasks.stream()
                .filter(context.healthEvaluator()::isHealthy)
                .count();
        boolean allHealthy =
                healthyCount > 0 && healthyCount >= context.service().desiredCount();
        PlanningState state = allHealthy ? context.state().withoutLaunchFailures(targetRevision) : context.state();
        return state.withTerminatedTasks(classification.terminatedTasks, context.now());
    }

    /** Counts the exited tasks that the deployment's terminatedCount lacks: those that still exist, and those that were deleted although no delete was accepted, such as after a lost response. */
    public static int countNewExits(
            PlanningState previousState, List<PodInfo> terminatedTasks, DeploymentState deployment) {
        Map<String, PodInfo> tasksByUid = new HashMap<>();
        Iterables.concat(previousState.getUndeletedTasks(), terminatedTasks)
                .forEach(pod -> tasksByUid.put(pod.uid(), pod));
        return deployment.countExitedTasks(List.copyOf(tasksByUid.values()));
    }

    /**
     * Computes the rollout progress and reports failing tasks. Requeues after POLL_INTERVAL while a task is unready.
     *
     * @param currentTasks the placed, live tasks at the target revision
     */
    public static DeploymentState.Progress evaluateProgress(
            PlanningContext<?> context,
            PlanBuilder planBuilder,
            int desiredCount,
            List<PodInfo> currentTasks,
            int outdatedCount,
            int exitedCount) {
        int healthyCount = 0;
        int totalFailureCount = 0;
        PodInfo firstFailingTask = null;
        for (PodInfo pod : currentTasks) {
            if (context.healthEvaluator().isHealthy(pod)) {
                healthyCount++;
                continue;
            }
            if (pod.getBinding() == BindingState.PINNED
                    && !pod.getStatus().detail().isEmpty()) {
                planBuilder.addNotice(
                        Notice.Kind.UNSCHEDULABLE,
                        "kube-scheduler cannot bind a task yet. " + TaskHealthEvaluator.formatFailureDetail(pod));
            }
            int taskFailureCount = context.countFailures(pod);
            totalFailureCount += taskFailureCount;
            if (taskFailureCount > 0
                    && (firstFailingTask == null || pod.name().compareTo(firstFailingTask.name()) < 0)) {
                firstFailingTask = pod;
            }
            if (!context.healthEvaluator().isReady(pod)) {
                planBuilder.requeueAt(context.now().plus(POLL_INTERVAL));
            }
        }

        String failureDetail = firstFailingTask == null
                ? context.state().getLastFailureMessage()
                : TaskHealthEvaluator.formatFailureDetail(firstFailingTask);
        if (firstFailingTask != null) {
            planBuilder.addNotice(Notice.Kind.TASKS_FAILING, "Tasks are failing. " + failureDetail);
        }
        return new DeploymentState.Progress(
                desiredCount, healthyCount, outdatedCount, exitedCount, totalFailureCount, failureDetail);
    }

    /**
     * Requeues the service for the minReady, eviction request and node not-Ready timers of {@code placedTasks}, and
     * reports a large-scale disruption.
     */
    public static void scheduleTaskTimers(
            PlanningContext<?> context, PlanBuilder planBuilder, List<PodInfo> placedTasks) {
        int unreachableTaskCount = 0;
        for (PodInfo pod : placedTasks) {
            if (context.healthEvaluator().isReady(pod)) {
                planBuilder.requeueAt(context.healthEvaluator().getHealthyTime(pod));
            }
            Instant evictionRequestedAt = EvictionPolicy.findRequestTime(pod, context.now());
            if (evictionRequestedAt != null) {
                planBuilder.requeueAt(evictionRequestedAt.plus(DrainPolicy.EVICTION_REQUEST_TTL));
            }
            NodeInfo nodeInfo = context.clusterState().findNodeInfo(pod.node());
            Instant notReadySince = nodeInfo == null ? null : nodeInfo.getNode().notReadySince();
            if (notReadySince == null) continue;
            Instant lostAt = notReadySince.plus(DrainPolicy.NOT_READY_GRACE_PERIOD);
            planBuilder.requeueAt(lostAt);
            if (context.isExpired(lostAt)) unreachableTaskCount++;
        }
        if (unreachableTaskCount > 0 && DrainPolicy.isLargeScaleDisruption(context.clusterState())) {
            planBuilder.addNotice(
                    Notice.Kind.LARGE_SCALE_DISRUPTION,
                    "Large-scale disruption: %d of %d nodes are not Ready, so %s on those nodes will not be replaced until Kubernetes evicts them."
                            .formatted(
                                    context.clusterState().getNotReadyCount(),
                                    context.clusterState().getNodeCount(),
                                    DisplayFormat.formatCount(unreachableTaskCount, "task")));
            planBuilder.requeueAt(context.now().plus(POLL_INTERVAL));
        }
    }
}
