package io.ecslike.cli.plan;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.HostPort;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Simulates the DaemonSet controller and kube-scheduler, which start a DAEMON service's tasks. */
final class DaemonSetSimulator {
    private DaemonSetSimulator() {}

    static List<Action> reconcileDaemonSet(Workload service, Plan plan, ClusterState clusterState, Instant now) {
        Plan.DesiredDaemonSet desiredDaemonSet = plan.daemonSet();
        RevisionTemplate template =
                desiredDaemonSet == null ? null : service.templates().get(desiredDaemonSet.revision());
        if (desiredDaemonSet == null || template == null) return List.of();

        List<Action> actions = new ArrayList<>();
        Set<String> nodesWithoutTask = new TreeSet<>(desiredDaemonSet.nodeNames());
        for (PodInfo task : service.listPods(clusterState)) {
            NodeInfo nodeInfo = clusterState.findNodeInfo(task.node());
            if (nodeInfo != null) nodesWithoutTask.remove(nodeInfo.getName());
            if (!task.isTerminating()) {
                reconcileTask(task, nodeInfo, desiredDaemonSet.nodeNames(), now).ifPresent(actions::add);
            }
        }
        boolean deploying = plan.getDeployment().state() == DeploymentState.RolloutState.IN_PROGRESS
                && !plan.getDeployment().lastGoodRevision().isEmpty();
        for (String node : nodesWithoutTask) {
            if (!fitsOnNode(template.requirements(), requireNonNull(clusterState.findNodeInfo(node)))) continue;
            actions.add(new Action.CreatePod(
                    createTaskPod(service, template, node, now),
                    NodeSelector.ANY,
                    deploying ? ActionReason.DEPLOYMENT : ActionReason.DESIRED_COUNT));
        }

        return List.copyOf(actions);
    }

    /** Returns the pod that an unmanaged DaemonSet lacks on a node, if any. */
    static Optional<PodInfo> createMissingPod(DaemonSetInfo daemonSet, NodeInfo nodeInfo, String uid) {
        if (!daemonSet.shouldRunOn(nodeInfo.getNode())
                || nodeInfo.getPods().stream().anyMatch(pod -> pod.ownerUid().equals(daemonSet.uid()))) {
            return Optional.empty();
        }
        PodRequirements requirements = daemonSet.requirements();
        return Optional.of(new PodInfo(
                requirements.namespace(),
                uid,
                uid,
                nodeInfo.getName(),
                requirements.labels(),
                PodInfo.Reservation.of(requirements),
                PodInfo.OwnerKind.DAEMON,
                daemonSet.uid(),
                null,
                PodLifecycle.UNTRACKED,
                null));
    }

    private static Optional<Action> reconcileTask(
            PodInfo task, @Nullable NodeInfo nodeInfo, Set<String> desiredNodes, Instant now) {
        if (nodeInfo == null) {
            return Optional.of(new Action.StopPod(task.withTerminatingUntil(now), ActionReason.NODE_LOST, false));
        }
        if (!nodeInfo.getNode().isReady()) return Optional.empty();
        if (!desiredNodes.contains(nodeInfo.getName())) {
            return Optional.of(new Action.StopPod(task.withTerminatingUntil(now), ActionReason.CONSTRAINT, false));
        }
        if (!canBindRejectedTask(task, nodeInfo)) return Optional.empty();

        return Optional.of(new Action.BindPod(
                task.withBinding(nodeInfo.getName(), BindingState.BOUND), ActionReason.DESIRED_COUNT));
    }

    /** The cluster state already reserves a rejected task's resources on its node. */
    private static boolean canBindRejectedTask(PodInfo task, NodeInfo nodeInfo) {
        Resources requests = task.reservation().requests();
        return task.isActive()
                && task.isPinRejected()
                && arePortsFree(
                        task.reservation().ports(),
                        nodeInfo.getPods().stream().filter(otherPod -> !otherPod.equals(task)))
                && nodeInfo.getFreePodSlots() >= 0
                && requests.fitsIn(nodeInfo.getFreeResources().plus(requests));
    }

    private static boolean fitsOnNode(PodRequirements requirements, NodeInfo nodeInfo) {
        return requirements.requests().fitsIn(nodeInfo.getFreeResources())
                && nodeInfo.getFreePodSlots() > 0
                && arePortsFree(requirements.ports(), nodeInfo.getPods().stream());
    }

    private static boolean arePortsFree(List<HostPort> ports, Stream<PodInfo> otherPods) {
        return otherPods
                .flatMap(pod -> pod.reservation().ports().stream())
                .noneMatch(usedPort -> ports.stream().anyMatch(usedPort::conflictsWith));
    }

    private static PodInfo createTaskPod(Workload service, RevisionTemplate template, String node, Instant now) {
        WorkloadId id = service.id();
        TaskInfo task = new TaskInfo(id.name(), template.revision(), Set.of(), null, null, null, null);
        return new PodInfo(
                id.namespace(),
                id.getPodNamePrefix(template.revision()) + node,
                "",
                node,
                template.requirements().labels(),
                PodInfo.Reservation.of(template.requirements()),
                PodInfo.OwnerKind.DAEMON,
                id.uid(),
                null,
                new PodLifecycle(now, BindingState.BOUND, RuntimeStatus.INITIAL),
                task);
    }
}
