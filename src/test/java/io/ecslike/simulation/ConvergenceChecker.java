package io.ecslike.simulation;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.TaskInfo;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Notice;
import io.ecslike.plan.Plan;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.Workload;
import io.ecslike.policy.EffectiveRules;
import java.util.List;
import java.util.Set;

/** Checks one service after fault injection has stopped: it either matches its spec or reports the cause. */
record ConvergenceChecker(Simulation simulation, Workload service, Plan plan) {
    void assertConverged() {
        boolean steadyState = service instanceof DaemonService ? isDaemonInSteadyState() : areReplicasInSteadyState();
        boolean hasReportedCause = plan.getDeployment().state() == DeploymentState.RolloutState.FAILED
                || hasAnyNotice(
                        Notice.Kind.UNSCHEDULABLE,
                        Notice.Kind.ROLLOUT_BLOCKED,
                        Notice.Kind.LARGE_SCALE_DISRUPTION,
                        Notice.Kind.LAUNCH_THROTTLED)
                || (simulation.isFailingRevision(plan.getDeployment().getTargetRevision())
                        && hasAnyNotice(Notice.Kind.TASKS_FAILING));
        assertInvariant(steadyState || hasReportedCause, "does not match its spec and reports no cause");
        assertInvariant(
                !steadyState
                        || (service instanceof DaemonService && hasAnyNotice(Notice.Kind.UNSCHEDULABLE))
                        || plan.getDeployment().state() != DeploymentState.RolloutState.IN_PROGRESS,
                "is in a steady state but its rollout is IN_PROGRESS");
        if (hasAnyNotice(Notice.Kind.ROLLOUT_BLOCKED) && service instanceof ReplicaService) checkRolloutBlocked();
        if (steadyState && canMoveTasks()) checkNoMoveIsRequired();
        for (PodInfo task : simulation.listTasks(service.id().name())) {
            if (task.node() == null) checkWaitingTask(task);
            else checkMembership(task, getNode(task));
        }
    }

    private void checkMembership(PodInfo task, NodeProperties node) {
        if (!node.isReady()
                || (service instanceof ReplicaService && node.isDraining())
                || ReferenceFilter.satisfiesMemberOf(service.rules(), node)) {
            return;
        }
        assertInvariant(
                service instanceof ReplicaService && hasAnyNotice(Notice.Kind.CONSTRAINTS_VIOLATED),
                "has no CONSTRAINTS_VIOLATED notice although " + task.name() + " violates a constraint");
    }

    boolean hasAnyNotice(Notice.Kind... kinds) {
        return plan.notices().stream().anyMatch(notice -> List.of(kinds).contains(notice.kind()));
    }

    private boolean areReplicasInSteadyState() {
        return listPlacedTasks().size() == getDesiredCount()
                && listPlacedTasks().stream()
                        .allMatch(task ->
                                isReadyAtTargetRevision(task) && !getNode(task).isDraining());
    }

    /**
     * The nodes that a task-dependent expression selects vary with event order, so for those the plan's node set is
     * used.
     */
    private boolean isDaemonInSteadyState() {
        boolean dependsOnlyOnNode = service.rules().constraints().memberOf().stream()
                .noneMatch(memberOf -> memberOf.expression().isCheckedAtPlacementOnly());
        PodRequirements requirements = service.templates()
                .get(plan.getDeployment().getTargetRevision())
                .requirements();
        List<PodInfo> tasksOnReadyNodes = listPlacedTasks().stream()
                .filter(task -> getNode(task).isReady())
                .toList();
        Set<String> occupiedNodes =
                tasksOnReadyNodes.stream().map(PodInfo::node).collect(toSet());
        return tasksOnReadyNodes.stream().allMatch(this::isReadyAtTargetRevision)
                && simulation.cluster.nodes.values().stream()
                        .filter(node -> node.isReady()
                                && ReferenceFilter.matchesSelectorAndTaints(requirements, node)
                                && ReferenceFilter.satisfiesMemberOf(service.rules(), node))
                        .filter(node -> dependsOnlyOnNode
                                || plan.daemonSet().nodeNames().contains(node.name()))
                        .allMatch(node -> occupiedNodes.contains(node.name()));
    }

    private void checkWaitingTask(PodInfo waitingPod) {
        EffectiveRules rules = service.rules();
        if (usesCapacityStrategy()) return;
        assertInvariant(
                waitingPod.asTask().flags().contains(TaskInfo.MetadataFlag.UNSCHEDULABLE),
                "has not set the UNSCHEDULABLE flag on " + waitingPod.name());
        if (listPlacedTasks().size() >= rules.deploymentLimits().getMaximumRunningCount(getDesiredCount())
                || hasAnyNotice(Notice.Kind.LAUNCH_THROTTLED)) {
            return;
        }
        PodRequirements requirements =
                service.templates().get(waitingPod.asTask().revision()).requirements();
        // A rollout that is blocked by failing tasks may restrict itself to its target topology domain.
        if (!requirements.affinity().isEmpty() && hasAnyNotice(Notice.Kind.TASKS_FAILING)) return;
        List<NodeProperties> feasibleNodes = listFeasibleNodes(requirements);
        assertInvariant(
                feasibleNodes.isEmpty(),
                "leaves " + waitingPod.name() + " unscheduled despite feasible nodes "
                        + Lists.transform(feasibleNodes, NodeProperties::name));
    }

    private void checkRolloutBlocked() {
        assertInvariant(
                listPlacedTasks().stream()
                                .filter(task -> task.isReady() && task.asTask().protectedUntil() == null)
                                .count()
                        <= service.rules().deploymentLimits().getMinimumHealthyCount(getDesiredCount()),
                "reports ROLLOUT_BLOCKED although minimumHealthyPercent allows stopping a task");
    }

    private boolean canMoveTasks() {
        return service instanceof ReplicaService
                && !usesCapacityStrategy()
                && plan.getDeployment().state() != DeploymentState.RolloutState.FAILED
                && !hasAnyNotice(Notice.Kind.MOVES_PAUSED, Notice.Kind.LAUNCH_THROTTLED);
    }

    private void checkNoMoveIsRequired() {
        PodRequirements requirements = service.templates()
                .get(plan.getDeployment().getTargetRevision())
                .requirements();
        List<NodeProperties> feasibleNodes = listFeasibleNodes(requirements);
        List<NodeProperties> occupiedNodes = Lists.transform(listPlacedTasks(), this::getNode);
        boolean canSurge =
                service.rules().deploymentLimits().getMaximumRunningCount(getDesiredCount()) > getDesiredCount();
        if (occupiedNodes.stream().anyMatch(node -> !ReferenceFilter.satisfiesMemberOf(service.rules(), node))
                || (service.rules().constraints().distinctInstance()
                        && Set.copyOf(occupiedNodes).size() < occupiedNodes.size())) {
            assertInvariant(
                    hasAnyNotice(Notice.Kind.CONSTRAINTS_VIOLATED),
                    "violates a placement constraint without a CONSTRAINTS_VIOLATED notice");
            assertInvariant(
                    feasibleNodes.isEmpty()
                            || !(canSurge
                                    || service.rules().deploymentLimits().getMinimumHealthyCount(getDesiredCount())
                                            < getDesiredCount()),
                    "does not move a task that violates a constraint, although a move is feasible");
        }
        if (!canSurge || !service.rules().zoneRebalancing()) return;
        Multiset<String> taskCountByZone = HashMultiset.create(Lists.transform(occupiedNodes, NodeProperties::getZone));
        int maxZoneCount =
                taskCountByZone.stream().mapToInt(taskCountByZone::count).max().orElse(0);
        assertInvariant(
                feasibleNodes.stream().allMatch(node -> taskCountByZone.count(node.getZone()) >= maxZoneCount - 1),
                "does not rebalance the zone counts " + taskCountByZone);
    }

    private List<NodeProperties> listFeasibleNodes(PodRequirements requirements) {
        ReferenceFilter referenceFilter = new ReferenceFilter(
                simulation.cluster.nodes, List.copyOf(simulation.cluster.pods.values()), service, requirements);
        return simulation.cluster.nodes.values().stream()
                .filter(node -> !ReferenceFilter.isExcludedSpotNode(service.rules(), node))
                .filter(node ->
                        referenceFilter.findFailure(node) == null && referenceFilter.findInterPodFailure(node) == null)
                .toList();
    }

    /** This checker does not reimplement node selection by spot rules and capacity providers. */
    private boolean usesCapacityStrategy() {
        return service.rules().findEnabledSpotRules() != null
                || !service.rules().providers().isEmpty();
    }

    private boolean isReadyAtTargetRevision(PodInfo task) {
        return task.asTask().revision().equals(plan.getDeployment().getTargetRevision()) && task.isReady();
    }

    private List<PodInfo> listPlacedTasks() {
        return simulation.listTasks(service.id().name()).stream()
                .filter(task -> task.node() != null)
                .toList();
    }

    private int getDesiredCount() {
        return ((ReplicaService) service).desiredCount();
    }

    private NodeProperties getNode(PodInfo task) {
        return simulation.cluster.nodes.get(task.node());
    }

    private void assertInvariant(boolean condition, String failureMessage) {
        if (!condition) throw new AssertionError(service.id().name() + " " + failureMessage);
    }
}
