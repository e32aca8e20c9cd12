package io.ecslike.planner;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.ecslike.model.DisplayFormat;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.ContainerInstanceView;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.AutoscalerAffinityBuilder;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.SpotFallbackState;
import io.ecslike.plan.Workload;
import io.ecslike.rollout.TaskFailureTracker;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Plans a DAEMON service. Its DaemonSet creates tasks but never replaces them, so a change of constraints restarts
 * nothing. This class stops the tasks of outdated revisions, within {@code minimumHealthyPercent}.
 */
final class DaemonPlanner implements WorkloadPlanner<DaemonService> {
    @Override
    public Plan planWorkload(PlanningContext<DaemonService> context, PersistedState persistedState) {
        DaemonService service = context.service();
        var planBuilder = new PlanBuilder(context);
        DeploymentState initialDeployment =
                DeploymentState.resumeOrStart(service, persistedState.deployment(), context.now());
        String targetRevision = initialDeployment.getTargetRevision();
        List<PodInfo> tasks = service.listPods(context.clusterState()).stream()
                .filter(pod -> pod.isActive() && context.clusterState().findNodeInfo(pod.node()) != null)
                .sorted(comparing(context.healthEvaluator()::isHealthy).thenComparing(PodInfo::name))
                .toList();
        RevisionTemplate template = service.templates().get(targetRevision);
        if (template == null) return buildPlanWithoutDaemonSet(context, planBuilder, initialDeployment);

        Set<String> occupiedNodeNames =
                tasks.stream().map(pod -> requireNonNull(pod.node())).collect(toSet());
        Predicate<NodeInfo> satisfiesConstraints = createMemberOfPredicate(service, occupiedNodeNames);
        Predicate<NodeInfo> isEligible = satisfiesConstraints.and(
                nodeInfo -> isNodeEligible(template.requirements(), nodeInfo.getNode(), occupiedNodeNames));
        Set<String> eligibleNodeNames = listNodeNames(context.clusterState(), isEligible);
        planBuilder.addQueueingHint(
                nodeInfo -> isEligible.test(nodeInfo) != eligibleNodeNames.contains(nodeInfo.getName()));

        TaskFailureTracker.scheduleTaskTimers(context, planBuilder, tasks);
        // Tasks on nodes that are not Ready cannot be replaced, so the rollout does not wait for them.
        List<PodInfo> reachableTasks = tasks.stream()
                .filter(pod ->
                        context.clusterState().getNodeInfoOf(pod).getNode().isReady())
                .toList();
        List<PodInfo> currentTasks = reachableTasks.stream()
                .filter(pod -> pod.asTask().revision().equals(targetRevision))
                .toList();
        List<PodInfo> outdatedTasks = reachableTasks.stream()
                .filter(pod -> !pod.asTask().revision().equals(targetRevision))
                .toList();
        DeploymentState deployment = initialDeployment.applyProgress(
                service,
                TaskFailureTracker.evaluateProgress(
                        context, planBuilder, eligibleNodeNames.size(), currentTasks, outdatedTasks.size(), 0),
                context.now());
        if (!deployment.getTargetRevision().equals(targetRevision)) {
            planBuilder.requeueAt(context.now().plusMillis(1));
            return buildPlanWithoutDaemonSet(context, planBuilder, deployment);
        }

        boolean creationBlocked = !context.canCreatePod(template);
        if (creationBlocked) planBuilder.reportLaunchThrottled(template);
        // Stopping an outdated task may free an exceeded quota, so that rollout continues one task at a time.
        boolean rolloutPaused = deployment.state() == DeploymentState.RolloutState.FAILED
                || (creationBlocked && !context.state().getLaunchThrottle().isQuotaExceeded(targetRevision));
        if (!rolloutPaused) {
            stopOutdatedTasks(
                    context, planBuilder, outdatedTasks, reachableTasks, eligibleNodeNames.size(), creationBlocked);
        }
        reportUnschedulableTasks(planBuilder, currentTasks);
        tasks.forEach(pod -> planBuilder.syncPodMetadata(pod, pod.asTask().revision()));
        String daemonSetRevision = rolloutPaused && service.templates().containsKey(deployment.lastGoodRevision())
                ? deployment.lastGoodRevision()
                : targetRevision;
        planBuilder.setDaemonSet(new Plan.DesiredDaemonSet(
                daemonSetRevision, buildNodeSelector(context, planBuilder, satisfiesConstraints), eligibleNodeNames));
        return planBuilder.buildPlan(eligibleNodeNames.size(), deployment, SpotFallbackState.NONE);
    }

    /** Leaves the DaemonSet unchanged, and reports its existing tasks as the desired count. */
    private static Plan buildPlanWithoutDaemonSet(
            PlanningContext<DaemonService> context, PlanBuilder planBuilder, DeploymentState deployment) {
        long taskCount = context.service().listPods(context.clusterState()).stream()
                .filter(PodInfo::isActive)
                .count();
        return planBuilder.buildPlan((int) taskCount, deployment, SpotFallbackState.NONE);
    }

    private static void stopOutdatedTasks(
            PlanningContext<DaemonService> context,
            PlanBuilder planBuilder,
            List<PodInfo> outdatedTasks,
            List<PodInfo> allTasks,
            int desiredCount,
            boolean oneAtATime) {
        // Capped at desiredCount - 1: a daemon cannot surge, so with few nodes a minimum that is rounded up would block
        // every stop.
        int minHealthyCount = Math.min(
                oneAtATime
                        ? desiredCount
                        : context.service().rules().deploymentLimits().getMinimumHealthyCount(desiredCount),
                Math.max(0, desiredCount - 1));
        long healthyCount =
                allTasks.stream().filter(context.healthEvaluator()::isHealthy).count();
        long readyCount =
                allTasks.stream().filter(context.healthEvaluator()::isReady).count();
        for (PodInfo pod : outdatedTasks) {
            if (context.isProtected(pod)) {
                planBuilder.addNotice(
                        Notice.Kind.TASKS_PROTECTED,
                        "Unable to stop task %s: it is protected by %s."
                                .formatted(pod.name(), MetadataKeys.PROTECTED_UNTIL));
                continue;
            }
            if (context.healthEvaluator().isHealthy(pod)
                    ? healthyCount <= minHealthyCount
                    : context.healthEvaluator().isReady(pod) && readyCount <= minHealthyCount) {
                continue;
            }
            if (context.healthEvaluator().isHealthy(pod)) healthyCount--;
            if (context.healthEvaluator().isReady(pod)) readyCount--;
            planBuilder.stopPod(pod, ActionReason.DEPLOYMENT, false);
        }
    }

    private static void reportUnschedulableTasks(PlanBuilder planBuilder, List<PodInfo> currentTasks) {
        List<PodInfo> unschedulableTasks =
                currentTasks.stream().filter(PodInfo::isPinRejected).toList();
        if (unschedulableTasks.isEmpty()) return;
        PodInfo firstTask = unschedulableTasks.getFirst();
        planBuilder.addNotice(
                Notice.Kind.UNSCHEDULABLE,
                "Unable to place %s. On node %s: %s"
                        .formatted(
                                DisplayFormat.formatCount(unschedulableTasks.size(), "task"),
                                firstTask.node(),
                                firstTask.getStatus().detail()));
    }

    private static Predicate<NodeInfo> createMemberOfPredicate(Workload service, Set<String> occupiedNodeNames) {
        return nodeInfo -> service.rules().constraints().memberOf().stream()
                .map(Constraints.MemberOf::expression)
                .allMatch(expression ->
                        (expression.isCheckedAtPlacementOnly() && occupiedNodeNames.contains(nodeInfo.getName()))
                                || expression.matches(
                                        new ContainerInstanceView(
                                                nodeInfo,
                                                service.id().namespace(),
                                                service.id().name(),
                                                Set.of(),
                                                0),
                                        service.rules().attributes()));
    }

    /**
     * Taints are ignored on a node in {@code occupiedNodeNames}: a taint added later blocks new tasks but does not
     * remove the existing one.
     */
    private static boolean isNodeEligible(
            PodRequirements requirements, NodeProperties node, Set<String> occupiedNodeNames) {
        return node.isReady()
                && requirements.nodeSelector().matches(node)
                && (occupiedNodeNames.contains(node.name()) || requirements.findUntoleratedTaint(node) == null);
    }

    /**
     * Selects by label if the constraints translate exactly, so new nodes match without a DaemonSet update. Otherwise
     * selects by node name.
     */
    private static NodeSelector buildNodeSelector(
            PlanningContext<DaemonService> context, PlanBuilder planBuilder, Predicate<NodeInfo> satisfiesConstraints) {
        AutoscalerAffinityBuilder.ConstraintAffinity affinity =
                context.affinityBuilder().translateConstraints();
        Set<String> matchingNodeNames = listNodeNames(context.clusterState(), satisfiesConstraints);
        planBuilder.addQueueingHint(
                nodeInfo -> satisfiesConstraints.test(nodeInfo) != matchingNodeNames.contains(nodeInfo.getName()));
        if (affinity.inexactExpressions().isEmpty()) return affinity.selector();
        if (matchingNodeNames.isEmpty()) return NodeSelector.UNSATISFIABLE;
        return new NodeSelector(matchingNodeNames.stream()
                .map(name -> List.of(Requirement.ofValue(Requirement.NODE_NAME, name)))
                .toList());
    }

    private static Set<String> listNodeNames(ClusterState clusterState, Predicate<NodeInfo> predicate) {
        return clusterState.listNodeInfos().stream()
                .filter(predicate)
                .map(NodeInfo::getName)
                .collect(toCollection(TreeSet::new));
    }
}
