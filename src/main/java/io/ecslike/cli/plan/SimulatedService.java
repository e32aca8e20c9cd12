package io.ecslike.cli.plan;

import static java.util.Objects.requireNonNull;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.placement.Strategy;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Notice;
import io.ecslike.plan.Plan;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.reconcile.StallCause;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.reconcile.SyncResult;
import io.ecslike.spot.SpotRules;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The state of one service during a simulation. */
public final class SimulatedService {
    final EcsLikeService resource;
    final WorkloadId id;

    private final ClusterState clusterState;
    private final List<PodInfo> initialTasks;
    private final Map<String, ActionReason> startReasons = new HashMap<>();
    private final Map<String, ActionReason> stopReasons = new HashMap<>();
    private SyncResult.@Nullable Completed lastResult;
    private boolean stoppedForDeployment;
    private boolean dependsOnStopOrder;

    SimulatedService(EcsLikeService resource, ClusterState clusterState) {
        this.resource = resource;
        this.clusterState = clusterState;
        id = PodFactory.getWorkloadId(resource);
        initialTasks = listPlacedTasks();
    }

    @Nullable
    Instant getRequeueTime() {
        return requireNonNull(lastResult).requeueAt();
    }

    /** Returns null if the service is suspended, because admission rejects its first revision. */
    @Nullable
    Workload findWorkload() {
        return getLastReport() instanceof StatusReport.Planned planned ? planned.service() : null;
    }

    @Nullable
    RevisionTemplate findTemplate(String revision) {
        Workload service = findWorkload();
        return service == null ? null : service.templates().get(revision);
    }

    void recordResult(SyncResult.Completed result, List<Action> actions) {
        lastResult = result;
        dependsOnStopOrder |= !resource.getSpec().isDaemon()
                && stoppedForDeployment
                && actions.stream().anyMatch(Action::placesTask);
        for (Action action : actions) {
            String podName = action.pod().name();
            switch (action) {
                case Action.CreatePod create -> startReasons.put(podName, create.reason());
                case Action.BindPod bind -> startReasons.put(podName, bind.reason());
                case Action.StopPod stop -> {
                    stoppedForDeployment |= stop.reason() == ActionReason.DEPLOYMENT;
                    // Pod names are reused, and only the stop of a task in initialTasks is reported.
                    stopReasons.putIfAbsent(podName, stop.reason());
                }
                case Action.PatchPod _ -> {}
            }
        }
    }

    /** Returns the longest time for which the service's own timers can delay its next action. */
    Duration computeMaxDelay() {
        Workload service = findWorkload();
        if (service == null) return Duration.ZERO;
        SpotRules spot = service.rules().spot();
        RevisionTemplate template = findTemplate(service.revision());
        return service.rules()
                .moveBudget()
                .minTaskAge()
                .multipliedBy(3)
                .plus(spot == null ? Duration.ZERO : spot.fallbackAfter())
                .plus(template == null ? Duration.ZERO : template.minReady());
    }

    public static boolean isPlaced(PodInfo task) {
        return task.isActive() && task.node() != null && task.getBinding() != BindingState.PIN_REJECTED;
    }

    /**
     * Counts the tasks that need no replacement. The revision is ignored for a DAEMON service, whose tasks are replaced
     * on the same node.
     */
    public static int countUpToDateTasks(List<PodInfo> tasks, Plan plan, ClusterState clusterState) {
        Plan.DesiredDaemonSet daemonSet = plan.daemonSet();
        return (int) tasks.stream()
                .filter(SimulatedService::isPlaced)
                .filter(task -> {
                    NodeInfo nodeInfo = clusterState.findNodeInfo(task.node());
                    if (nodeInfo == null || !nodeInfo.getNode().isReady()) return false;
                    return daemonSet != null
                            ? daemonSet.nodeNames().contains(nodeInfo.getName())
                            : !nodeInfo.getNode().isDraining()
                                    && task.asTask()
                                            .revision()
                                            .equals(plan.getDeployment().getTargetRevision());
                })
                .count();
    }

    boolean isMissingDaemonTasks() {
        return resource.getSpec().isDaemon() && countUnplacedTasks(listPlacedTasks()) > 0;
    }

    boolean hasValidationError() {
        StallCause stallCause = getLastReport().stallCause();
        return stallCause != null && stallCause.validationError() != null;
    }

    private StatusReport getLastReport() {
        return requireNonNull(lastResult).report();
    }

    private int countUnplacedTasks(List<PodInfo> placedTasks) {
        int placedCount = getLastReport() instanceof StatusReport.Planned planned
                ? countUpToDateTasks(placedTasks, planned.plan(), clusterState)
                : placedTasks.size();
        return Math.max(0, getLastReport().desiredCount() - placedCount);
    }

    private List<PodInfo> listPlacedTasks() {
        return clusterState.listTasks(id, PodFactory.getPodOwnerKind(resource)).stream()
                .filter(SimulatedService::isPlaced)
                .toList();
    }

    /** Omits tasks that were both started and stopped during the simulation. */
    ServiceResult buildResult() {
        List<PodInfo> finalTasks = listPlacedTasks();
        List<PodInfo> stopped = initialTasks.stream()
                .filter(pod -> stopReasons.containsKey(pod.name()))
                .toList();
        List<PodInfo> started = finalTasks.stream()
                .filter(pod -> startReasons.containsKey(pod.name()))
                .toList();
        int unplacedCount = countUnplacedTasks(finalTasks);
        StatusReport report = getLastReport();
        return new ServiceResult(
                id,
                countTasksByNode(initialTasks),
                countTasksByNode(finalTasks),
                summarizeChanges(started, startReasons),
                summarizeChanges(stopped, stopReasons),
                unplacedCount,
                report instanceof StatusReport.Planned planned
                        && planned.plan().notices().stream()
                                .anyMatch(notice -> notice.kind() == Notice.Kind.CONSTRAINTS_VIOLATED),
                report instanceof StatusReport.Planned planned
                        ? collectNotes(planned, unplacedCount)
                        : List.of(requireNonNull(report.stallCause()).message()));
    }

    private List<String> collectNotes(StatusReport.Planned report, int unplacedCount) {
        Workload service = report.service();
        StallCause stallCause = report.stallCause();
        List<String> notes = new ArrayList<>(
                report.plan().notices().stream().map(Notice::message).toList());
        DeploymentState deployment = report.plan().getDeployment();
        if (!deployment.failureMessage().isEmpty()) {
            notes.add("Revision " + deployment.revision() + " has failed. " + deployment.failureMessage());
        }
        if (service instanceof DaemonService && unplacedCount > 0 && stallCause == null) {
            notes.add("Unable to place a task on " + unplacedCount
                    + " of its nodes: insufficient capacity or a host port conflict.");
        }
        if (stallCause != null) notes.add(stallCause.message());
        RevisionTemplate template = findTemplate(deployment.getTargetRevision());
        if (template == null) {
            notes.add("No task of revision " + deployment.getTargetRevision() + " can be started.");
        } else if (template.requirements().schedulerOnlyReason() != null && !startReasons.isEmpty()) {
            notes.add("With " + template.requirements().schedulerOnlyReason()
                    + ", kube-scheduler may reject a node; the next node is then tried.");
        }
        if (!startReasons.isEmpty() && service.rules().strategies().contains(new Strategy.RandomStrategy())) {
            notes.add("With the strategy random, this is one of the possible outcomes.");
        }
        if (dependsOnStopOrder) {
            notes.add(
                    "Some tasks can start only once old ones have stopped, so their nodes may depend on which stop first.");
        }
        if (!report.ignoredPreferences().isEmpty()) {
            notes.add("The placement strategy overrides " + String.join(", ", report.ignoredPreferences()) + ".");
        }
        return notes;
    }

    private static ServiceResult.Changes summarizeChanges(List<PodInfo> tasks, Map<String, ActionReason> reasons) {
        SortedMap<ActionReason, Integer> byReason = new TreeMap<>();
        tasks.forEach(task -> byReason.merge(requireNonNull(reasons.get(task.name())), 1, Integer::sum));
        return new ServiceResult.Changes(countTasksByNode(tasks), byReason);
    }

    private static SortedMap<String, Integer> countTasksByNode(List<PodInfo> tasks) {
        SortedMap<String, Integer> counts = new TreeMap<>();
        tasks.forEach(task -> counts.merge(requireNonNull(task.node()), 1, Integer::sum));
        return counts;
    }
}
