package io.ecslike.planner;

import io.ecslike.plan.ActionReason;
import io.ecslike.plan.CapacityStrategy;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.SpotFallbackState;
import io.ecslike.plan.SpotPoolSelector;
import io.ecslike.plan.TaskClassification;
import io.ecslike.rebalance.MoveScheduler;
import io.ecslike.rebalance.Rebalancer;
import io.ecslike.rebalance.ZoneSkew;
import io.ecslike.rollout.DeploymentStep;
import io.ecslike.rollout.DeploymentStrategy;
import io.ecslike.rollout.TaskFailureTracker;
import io.ecslike.rollout.TaskSetScaler;
import io.ecslike.rollout.TaskSets;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a REPLICA service: updates the deployment state, scales the task sets to the strategy's targets, and then plans moves. */
final class ReplicaPlanner implements WorkloadPlanner<ReplicaService> {
    private final DeploymentStrategy strategy = new DeploymentStrategy.Rolling();
    private final MoveScheduler moveScheduler;

    ReplicaPlanner(MoveScheduler moveScheduler) {
        this.moveScheduler = moveScheduler;
    }

    @Override
    public Plan planWorkload(PlanningContext<ReplicaService> initialContext, PersistedState persistedState) {
        ReplicaService service = initialContext.service();
        DeploymentState initialDeployment =
                DeploymentState.resumeOrStart(service, persistedState.deployment(), initialContext.now());
        String targetRevision = initialDeployment.getTargetRevision();
        var classification =
                new TaskClassification(service, targetRevision, initialContext.clusterState(), initialContext.now());
        var context = initialContext.withState(
                TaskFailureTracker.observeLaunches(initialContext, classification, targetRevision));
        var planBuilder = new PlanBuilder(context);
        TaskFailureTracker.scheduleTaskTimers(context, planBuilder, classification.listPlacedTasks());

        DeploymentState.Progress progress = TaskFailureTracker.evaluateProgress(
                context,
                planBuilder,
                service.desiredCount(),
                classification.currentTasks,
                countOutdatedTasks(classification, targetRevision),
                TaskFailureTracker.countNewExits(
                        initialContext.state(), classification.terminatedTasks, initialDeployment));
        DeploymentState deployment = initialDeployment.applyProgress(service, progress, context.now());
        if (!deployment.getTargetRevision().equals(targetRevision)) {
            // The rollback is persisted before any action is taken, so an operator restart cannot resume the failed
            // revision.
            planBuilder.requeueAt(context.now().plusMillis(1));
            return planBuilder.buildPlan(service.desiredCount(), deployment, persistedState.spotFallback());
        }

        classification.terminatedTasks.forEach(pod -> planBuilder.stopPod(pod, ActionReason.TASK_TERMINATED, false));
        SpotPoolSelector poolSelector = context.capacityStrategy() instanceof CapacityStrategy.SpotCapacity spotCapacity
                ? new SpotPoolSelector(
                        context, planBuilder, spotCapacity, persistedState.spotFallback(), classification)
                : null;
        TaskSets taskSets = TaskSets.of(context, classification, deployment);
        boolean isNewDeployment = !initialDeployment.equals(persistedState.deployment());
        DeploymentStep step = strategy.computeNextStep(taskSets, service.desiredCount(), deployment, isNewDeployment);
        TaskSetScaler.ScalingResult scaling =
                new TaskSetScaler(context, planBuilder, classification, taskSets, step, poolSelector).scaleTaskSets();
        planMoves(context, planBuilder, classification, scaling, poolSelector);

        context.state().getNodeBackoff().listRetryTimes().forEach(planBuilder::requeueAt);
        syncTaskMetadata(planBuilder, classification, targetRevision);
        reportInexactConstraints(context, planBuilder);
        return planBuilder.buildPlan(
                service.desiredCount(),
                scaling.deployment(),
                poolSelector == null ? SpotFallbackState.NONE : poolSelector.getFallbackState());
    }

    private void planMoves(
            PlanningContext<ReplicaService> context,
            PlanBuilder planBuilder,
            TaskClassification classification,
            TaskSetScaler.ScalingResult scaling,
            @Nullable SpotPoolSelector poolSelector) {
        RevisionTemplate template =
                context.service().templates().get(scaling.deployment().getTargetRevision());
        if (template == null) {
            Rebalancer.cancelCapacityRequests(planBuilder, classification);
            Rebalancer.reportConstraintViolations(context, planBuilder, classification);
            return;
        }
        var rebalancer = new Rebalancer(context, planBuilder, classification, template, poolSelector, moveScheduler);
        planBuilder.setMoveStatus(rebalancer.planMoves(scaling.deployment(), scaling.remainingSurge()));
        planBuilder.setZoneSkew(ZoneSkew.measureSkew(context, planBuilder, template, classification.currentTasks));
    }

    private static int countOutdatedTasks(TaskClassification classification, String targetRevision) {
        long drainingCount = classification.drainingTasks.stream()
                .filter(drainingTask -> !drainingTask.task().asTask().revision().equals(targetRevision))
                .count();
        return classification.outdatedTasks.size() + (int) drainingCount;
    }

    private static void syncTaskMetadata(
            PlanBuilder planBuilder, TaskClassification classification, String targetRevision) {
        classification.currentTasks.forEach(pod -> planBuilder.syncPodMetadata(pod, targetRevision));
        Stream.of(
                        classification.outdatedTasks.stream(),
                        classification.waitingTasks.stream(),
                        classification.waitingMoveReplacements.stream(),
                        classification.drainingTasks.stream().map(TaskClassification.DrainingTask::task),
                        classification.activeMoves.stream().map(TaskClassification.ActiveMove::task))
                .flatMap(pods -> pods)
                .forEach(pod -> planBuilder.syncPodMetadata(pod, pod.asTask().revision()));
    }

    private static void reportInexactConstraints(PlanningContext<?> context, PlanBuilder planBuilder) {
        List<String> inexactExpressions =
                context.affinityBuilder().translateConstraints().inexactExpressions();
        if (inexactExpressions.isEmpty()) return;
        planBuilder.addNotice(
                Notice.Kind.INEXACT_AFFINITY,
                "Node autoscalers cannot fully evaluate these memberOf constraints, which have no exact node affinity equivalent: "
                        + String.join("; ", inexactExpressions));
    }
}
