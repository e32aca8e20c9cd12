package io.ecslike.rollout;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.PodInfo;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.DrainPolicy;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.SpotPoolSelector;
import io.ecslike.plan.TaskClassification;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Drives a service's task sets to the targets of a {@link DeploymentStep}, within minimumHealthyPercent and
 * maximumPercent. It starts tasks first and stops them afterwards:
 *
 * <ol>
 *   <li>Missing tasks of the stable set start, before the rollout continues.
 *   <li>Missing tasks of the primary set start.
 *   <li>Tasks above a set's maxCount stop, and draining tasks stop once they are replaced.
 *   <li>Other tasks stop early only if they block a launch, and only down to minimumHealthyPercent.
 * </ol>
 */
public final class TaskSetScaler {
    /** Outside a rollout, the maximum time that a missing task waits for a terminating task's resources. */
    private static final Duration MAX_TERMINATION_WAIT = Duration.ofMinutes(2);
    /**
     * A pod that is still terminating this long after its grace period is considered stuck, and its resources are no
     * longer waited for.
     */
    private static final Duration STUCK_TERMINATION_TIMEOUT = Duration.ofSeconds(30);

    private final PlanningContext<ReplicaService> context;
    private final PlanBuilder planBuilder;
    private final TaskClassification classification;
    private final TaskSets taskSets;
    private final DeploymentState deployment;
    private final TaskSetTarget primary;
    private final TaskSetTarget stable;
    private final TaskLauncher launcher;
    private final TaskTerminator terminator;

    /** The terminating tasks whose resources are expected to become free. */
    private final List<PodInfo> terminatingTasks;

    /**
     * The outcome of scaling.
     *
     * @param deployment the step's deployment state, plus the stable tasks that were stopped early
     * @param remainingSurge how many more tasks maximumPercent allows
     */
    public record ScalingResult(DeploymentState deployment, int remainingSurge) {}

    public TaskSetScaler(
            PlanningContext<ReplicaService> context,
            PlanBuilder planBuilder,
            TaskClassification classification,
            TaskSets taskSets,
            DeploymentStep step,
            @Nullable SpotPoolSelector poolSelector) {
        this.context = context;
        this.planBuilder = planBuilder;
        this.classification = classification;
        this.taskSets = taskSets;
        deployment = step.deployment();
        primary = step.primary();
        stable = step.stable();
        launcher = new TaskLauncher(context, planBuilder, classification, poolSelector);
        terminator = new TaskTerminator(context, planBuilder, classification);
        terminatingTasks = classification.terminatingTasks.stream()
                .filter(this::isTerminatingSoon)
                .toList();
    }

    /** Adds the launch and stop actions to the plan. */
    public ScalingResult scaleTaskSets() {
        terminatingTasks.forEach(pod -> planBuilder.requeueAt(getTerminationDeadline(pod)));
        TaskLauncher.LaunchResult stableResult = launchStableTasks();
        TaskLauncher.LaunchResult primaryResult =
                stableResult.isBlocked() ? new TaskLauncher.LaunchResult() : launchPrimaryTasks();

        terminator.scaleIn(primary.maxCount());
        terminator.finishMoves();
        taskSets.obsoleteTasks().forEach(pod -> planBuilder.stopPod(pod, ActionReason.DEPLOYMENT, false));
        terminator.stopReplacedDrainingTasks(computeHealthyCountForDrain());
        freeCapacityForStableTasks(stableResult);
        int stoppedEarlyCount = stopStableTasks(primaryResult);

        RevisionTemplate primaryTemplate = primary.template();
        if (primaryTemplate != null && isDeadlocked(primaryResult)) breakDeadlock(primaryTemplate);
        else if ((primaryResult.surgeBlockedCount > 0 || stableResult.isBlocked()) && isIdle()) {
            reportRolloutBlocked("");
        }
        terminator.reportProtectedTasks();
        launcher.deleteUnclaimedWaitingPods();
        return new ScalingResult(
                stable.template() == null
                        ? deployment
                        : deployment.withStoppedEarlyCount(deployment.stoppedEarlyCount() + stoppedEarlyCount),
                launcher.getRemainingSurge());
    }

    private TaskLauncher.LaunchResult launchStableTasks() {
        RevisionTemplate template = stable.template();
        if (template == null) return new TaskLauncher.LaunchResult();
        List<PodInfo> outgoingTasks = new ArrayList<>(terminatingTasks);
        outgoingTasks.addAll(listDisplaceableTasks());
        List<PodInfo> countedTasks = Stream.concat(
                        taskSets.stableTasks().stream(), taskSets.healthyPrimaryTasks().stream())
                .toList();
        return launcher.launchTasks(new TaskLauncher.LaunchRequest(
                template,
                stable.minCount() - taskSets.stableTasks().size(),
                countedTasks,
                outgoingTasks,
                DrainPolicy.selectLaunchReason(classification.drainingTasks)));
    }

    private TaskLauncher.LaunchResult launchPrimaryTasks() {
        RevisionTemplate template = primary.template();
        if (template == null) return new TaskLauncher.LaunchResult();
        List<PodInfo> outgoingTasks = new ArrayList<>(terminatingTasks);
        classification.outdatedTasks.stream()
                .filter(pod -> !context.isProtected(pod))
                .forEach(outgoingTasks::add);
        ActionReason reason = classification.outdatedTasks.isEmpty()
                ? DrainPolicy.selectLaunchReason(classification.drainingTasks)
                : ActionReason.DEPLOYMENT;
        return launcher.launchTasks(new TaskLauncher.LaunchRequest(
                template,
                primary.minCount() - classification.currentTasks.size(),
                classification.currentTasks,
                outgoingTasks,
                reason));
    }

    private List<PodInfo> listDisplaceableTasks() {
        return classification.currentTasks.stream()
                .filter(pod -> !context.healthEvaluator().isReady(pod) && !context.isProtected(pod))
                .toList();
    }

    private void freeCapacityForStableTasks(TaskLauncher.LaunchResult stableResult) {
        if (!stableResult.isBlocked()) return;
        terminator.stopBlockingTasks(
                listDisplaceableTasks(), stableResult.blockedNodeNames, terminatingTasks, ActionReason.DISPLACED);
        terminator.stopTasks(
                listDisplaceableTasks(),
                stableResult.surgeBlockedCount - terminator.getStoppedCount(),
                ActionReason.DISPLACED);
        terminator.stopDrainingTasksEarly(stableResult.surgeBlockedCount - terminator.getStoppedCount());
    }

    /** Stops the stable tasks above maxCount and those that block a primary task. Returns how many were stopped early. */
    private int stopStableTasks(TaskLauncher.LaunchResult primaryResult) {
        List<PodInfo> stableTasks = taskSets.stableTasks();
        int surplusCount = Math.max(0, stableTasks.size() - stable.maxCount());
        int stoppedCount = terminator.stopTasks(
                stableTasks.stream()
                        .filter(pod -> !context.healthEvaluator().isHealthy(pod))
                        .toList(),
                surplusCount,
                ActionReason.DEPLOYMENT);
        List<PodInfo> earlyStopCandidates = stableTasks.stream()
                .filter(pod -> !isStartingStableReplacement(pod))
                .toList();
        boolean canStopEarly = false;
        RevisionTemplate template = primary.template();
        if (template != null && primaryResult.isBlocked()) {
            // Tasks are stopped early only if their replacements can then be created.
            canStopEarly = context.canCreatePod(template);
            if (!canStopEarly) planBuilder.reportLaunchThrottled(template);
        }
        if (canStopEarly) {
            stoppedCount += terminator.stopBlockingTasks(
                    earlyStopCandidates, primaryResult.blockedNodeNames, terminatingTasks, ActionReason.DEPLOYMENT);
        }
        stoppedCount += terminator.stopTasks(stableTasks, surplusCount - stoppedCount, ActionReason.DEPLOYMENT);

        int requiredStopCount = canStopEarly ? primaryResult.surgeBlockedCount : 0;
        if (isBlockedByQuota(primaryResult)) requiredStopCount = 1;
        planBuilder.updateNextState(state -> state.withQuotaErrorHandled(deployment.getTargetRevision()));
        terminator.stopDrainingTasksEarly(requiredStopCount - terminator.getStoppedCount());
        stoppedCount += terminator.stopTasks(
                earlyStopCandidates, requiredStopCount - terminator.getStoppedCount(), ActionReason.DEPLOYMENT);
        return Math.max(0, stoppedCount - surplusCount);
    }

    /** Whether a ResourceQuota blocks a primary task and no terminating task is about to free the quota. */
    private boolean isBlockedByQuota(TaskLauncher.LaunchResult primaryResult) {
        return primaryResult.throttledCount > 0
                && context.state().getLaunchThrottle().isQuotaExceeded(deployment.getTargetRevision())
                && terminatingTasks.isEmpty();
    }

    /**
     * Whether {@code pod} is a stable-revision task that was created during the rollout, to replace a lost or draining
     * task, and is still starting.
     */
    private boolean isStartingStableReplacement(PodInfo pod) {
        return TaskSets.isAtRevision(pod, stable.template())
                && !context.healthEvaluator().isHealthy(pod)
                && !pod.getCreationTime().isBefore(deployment.startedAt())
                && context.countFailures(pod) == 0;
    }

    /** Outside a rollout, failing tasks lower the count. Otherwise they would block a drain that minimumHealthyPercent allows. */
    private int computeHealthyCountForDrain() {
        int failingCount = deployment.state() == DeploymentState.RolloutState.COMPLETED
                ? (int) classification.currentTasks.stream()
                        .filter(pod -> context.countFailures(pod) > 0)
                        .count()
                : 0;
        return Math.max(
                context.service().getMinHealthyCount(),
                context.service().desiredCount() - deployment.stoppedEarlyCount() - failingCount);
    }

    private boolean isTerminatingSoon(PodInfo pod) {
        NodeInfo nodeInfo = context.clusterState().findNodeInfo(pod.node());
        boolean shouldWait = deployment.state() != DeploymentState.RolloutState.COMPLETED
                || requireNonNull(pod.terminatingUntil()).isBefore(context.now().plus(MAX_TERMINATION_WAIT));
        return nodeInfo != null
                && nodeInfo.getNode().isReady()
                && !pod.isTerminated()
                && shouldWait
                && !context.isExpired(getTerminationDeadline(pod));
    }

    private static Instant getTerminationDeadline(PodInfo terminatingPod) {
        return requireNonNull(terminatingPod.terminatingUntil()).plus(STUCK_TERMINATION_TIMEOUT);
    }

    /**
     * Whether the plan has no actions and no task is starting or terminating, so waiting cannot unblock the rollout.
     */
    private boolean isIdle() {
        return !planBuilder.hasActions()
                && terminatingTasks.isEmpty()
                && taskSets.healthyPrimaryTasks().size() == classification.currentTasks.size();
    }

    private boolean isDeadlocked(TaskLauncher.LaunchResult primaryResult) {
        return !primaryResult.blockedNodeNames.isEmpty() && isIdle();
    }

    /**
     * Every preferred node is occupied by a task that cannot be stopped yet. Launches one task on any feasible node,
     * which later allows one stop.
     */
    private void breakDeadlock(RevisionTemplate template) {
        TaskLauncher.LaunchResult result = launcher.launchTasks(new TaskLauncher.LaunchRequest(
                template, 1, classification.currentTasks, List.of(), ActionReason.DEPLOYMENT));
        if (result.startedCount == 0) reportRolloutBlocked(planBuilder.getDiagnosisMessage());
    }

    private void reportRolloutBlocked(String diagnosisMessage) {
        EffectiveRules.DeploymentLimits limits = context.service().rules().deploymentLimits();
        String causeAndResolution = launcher.getRemainingSurge() > 0
                ? "no node has capacity for an additional task. " + diagnosisMessage + " Add a node"
                : "maximumPercent=%d limits the task count to %d. Raise maximumPercent"
                        .formatted(limits.maximumPercent(), context.service().getMaxRunningCount());
        planBuilder.addNotice(
                Notice.Kind.ROLLOUT_BLOCKED,
                "Unable to replace tasks: minimumHealthyPercent=%d requires %d of %d tasks to be healthy, and %s, or lower minimumHealthyPercent."
                        .formatted(
                                limits.minimumHealthyPercent(),
                                context.service().getMinHealthyCount(),
                                context.service().desiredCount(),
                                causeAndResolution));
    }
}
