package io.ecslike.rollout;

import static java.util.Comparator.comparing;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.FitDiagnosis;
import io.ecslike.placement.TaskPlacer;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.SpotPoolSelector;
import io.ecslike.plan.TaskClassification;
import io.ecslike.spot.CapacityAllocation;
import io.ecslike.state.NodeInfo;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Starts a service's missing tasks, within {@code maximumPercent}. Tasks with no feasible node become waiting pods. */
final class TaskLauncher {

    private final PlanningContext<ReplicaService> context;
    private final PlanBuilder planBuilder;
    private final @Nullable SpotPoolSelector poolSelector;
    private final Map<WaitingPodKey, Deque<PodInfo>> unclaimedWaitingPods =
            new TreeMap<>(comparing(WaitingPodKey::revision).thenComparing(WaitingPodKey::capacityRequestKey));
    private int remainingSurge;

    private record WaitingPodKey(String revision, String capacityRequestKey) {}

    /**
     * A request to start {@code missingCount} tasks of one revision.
     *
     * @param countedTasks the existing tasks that count toward the spread and the capacity allocation
     * @param outgoingTasks the tasks whose resources placement treats as about to be released
     */
    record LaunchRequest(
            RevisionTemplate template,
            int missingCount,
            List<PodInfo> countedTasks,
            List<PodInfo> outgoingTasks,
            ActionReason reason) {}

    /** The tasks that were started, and those that stopping other tasks could unblock. */
    static final class LaunchResult {
        /** For each task that waits for the resources of an outgoing task, the name of its selected node. */
        final Multiset<String> blockedNodeNames = TreeMultiset.create();

        int startedCount;
        int surgeBlockedCount;
        int throttledCount;

        boolean isBlocked() {
            return surgeBlockedCount > 0 || !blockedNodeNames.isEmpty();
        }
    }

    TaskLauncher(
            PlanningContext<ReplicaService> context,
            PlanBuilder planBuilder,
            TaskClassification classification,
            @Nullable SpotPoolSelector poolSelector) {
        this.context = context;
        this.planBuilder = planBuilder;
        this.poolSelector = poolSelector;
        remainingSurge = context.service().getMaxRunningCount()
                - classification.listPlacedTasks().size();
        classification.waitingTasks.stream().sorted(comparing(PodInfo::name)).forEach(pod -> {
            TaskInfo.CapacityRequest capacityRequest = pod.asTask().capacityRequest();
            unclaimedWaitingPods
                    .computeIfAbsent(
                            new WaitingPodKey(
                                    pod.asTask().revision(), capacityRequest == null ? "" : capacityRequest.key()),
                            _ -> new ArrayDeque<>())
                    .add(pod);
        });
    }

    int getRemainingSurge() {
        return remainingSurge;
    }

    /**
     * Selects a node for every missing task, even beyond maximumPercent, so the tasks started now are consistent with
     * the final placement.
     */
    LaunchResult launchTasks(LaunchRequest request) {
        LaunchResult result = new LaunchResult();
        if (request.missingCount() <= 0) return result;
        RevisionTemplate template = request.template();
        if (poolSelector != null) {
            poolSelector.backOffTimedOutPools(
                    template,
                    unclaimedWaitingPods.values().stream()
                            .flatMap(Deque::stream)
                            .toList());
        }
        TaskPlacer placer = context.createPlacer(
                template, context.createStrategyChain(request.countedTasks()), request.outgoingTasks());
        int[] taskCounts =
                context.capacityStrategy().countTasksByCapacity(request.countedTasks(), context.clusterState());
        int[] unplacedCounts = new int[taskCounts.length];
        List<TaskPlacer.PlacementResult> placements = new ArrayList<>();
        boolean fallbackAllowed = false;
        for (int taskIndex = 0; taskIndex < request.missingCount(); taskIndex++) {
            int capacityIndex = context.capacityStrategy().allocation().selectScaleOutIndex(taskCounts);
            taskCounts[capacityIndex]++;
            TaskPlacer.PlacementResult placement = placer.placeTask(capacityIndex);
            if (placement == null && poolSelector != null && capacityIndex == CapacityAllocation.SPOT) {
                if (!fallbackAllowed && unplacedCounts[capacityIndex] == 0) {
                    poolSelector.recordInsufficientCapacity();
                    fallbackAllowed = poolSelector.canFallBack(template);
                }
                if (fallbackAllowed) placement = placer.placeTask(CapacityAllocation.ON_DEMAND);
            }
            if (placement == null) unplacedCounts[capacityIndex]++;
            else placements.add(placement);
        }
        // A pod affinity or topology spread constraint may be satisfiable only with the outgoing tasks present, so
        // retry without excluding them.
        if (placements.isEmpty() && !request.outgoingTasks().isEmpty()) {
            return launchTasks(new LaunchRequest(
                    template, request.missingCount(), request.countedTasks(), List.of(), request.reason()));
        }
        for (TaskPlacer.PlacementResult placement : placements) applyPlacement(placement, request, result);
        if (placements.size() < request.missingCount()) {
            Multiset<String> taskCountsByZone = HashMultiset.create();
            request.countedTasks()
                    .forEach(pod -> taskCountsByZone.add(
                            context.clusterState().getNodeInfoOf(pod).getNode().getZone()));
            placements.forEach(placement ->
                    taskCountsByZone.add(placement.nodeInfo().getNode().getZone()));
            requestCapacity(template, unplacedCounts, taskCountsByZone, fallbackAllowed);
        }
        return result;
    }

    /** Deletes the waiting pods that no missing task has claimed. */
    void deleteUnclaimedWaitingPods() {
        unclaimedWaitingPods
                .values()
                .forEach(
                        pods -> pods.forEach(pod -> planBuilder.stopPod(pod, ActionReason.CAPACITY_NOT_NEEDED, false)));
    }

    private void applyPlacement(TaskPlacer.PlacementResult placement, LaunchRequest request, LaunchResult result) {
        if (!placement.freeNow()) {
            result.blockedNodeNames.add(placement.nodeInfo().getName());
            return;
        }
        if (remainingSurge <= 0) {
            result.surgeBlockedCount++;
            return;
        }
        PodInfo waitingPod =
                claimWaitingPod(request.template(), placement.nodeInfo().getNode());
        if (waitingPod != null) {
            planBuilder.bindPod(waitingPod, placement.nodeInfo(), request.reason());
        } else if (context.canCreatePod(request.template())) {
            planBuilder.createPod(request.template(), placement.nodeInfo(), request.reason(), null);
        } else {
            planBuilder.reportLaunchThrottled(request.template());
            result.throttledCount++;
            return;
        }
        remainingSurge--;
        result.startedCount++;
    }

    /**
     * Claims a waiting pod that can be bound to {@code node}, or returns null. Its affinity is immutable and must
     * match. A task that needs kube-scheduler cannot use one, because waiting pods have this operator's schedulerName.
     */
    private @Nullable PodInfo claimWaitingPod(RevisionTemplate template, NodeProperties node) {
        if (template.requirements().schedulerOnlyReason() != null) return null;
        for (var entry : unclaimedWaitingPods.entrySet()) {
            PodInfo pod = entry.getValue().peek();
            if (pod == null || !entry.getKey().revision().equals(template.revision())) continue;
            TaskInfo.CapacityRequest capacityRequest = pod.asTask().capacityRequest();
            if (capacityRequest != null && capacityRequest.selector().matches(node)) {
                return entry.getValue().remove();
            }
        }
        return null;
    }

    private void requestCapacity(
            RevisionTemplate template,
            int[] unplacedCounts,
            Multiset<String> taskCountsByZone,
            boolean fallbackAllowed) {
        List<TaskInfo.CapacityRequest> capacityRequests = new ArrayList<>();
        Set<Integer> capacityIndexes = new TreeSet<>();
        for (int capacityIndex = 0; capacityIndex < unplacedCounts.length; capacityIndex++) {
            if (unplacedCounts[capacityIndex] == 0) continue;
            capacityIndexes.add(capacityIndex);
            if (poolSelector != null && capacityIndex == CapacityAllocation.SPOT) {
                poolSelector.ensureAvailablePool(template);
                capacityRequests.addAll(
                        poolSelector.createCapacityRequests(template, unplacedCounts[capacityIndex], taskCountsByZone));
            } else {
                capacityRequests.addAll(Collections.nCopies(
                        unplacedCounts[capacityIndex], context.affinityBuilder().getCapacityRequest(capacityIndex)));
            }
        }
        if (fallbackAllowed) capacityIndexes.add(CapacityAllocation.ON_DEMAND);
        // Requests capacity for at most remainingSurge tasks, but for at least one, or a service with no surge could
        // never get a new node.
        for (TaskInfo.CapacityRequest capacityRequest :
                capacityRequests.subList(0, Math.min(capacityRequests.size(), Math.max(1, remainingSurge)))) {
            Deque<PodInfo> matchingPods =
                    unclaimedWaitingPods.get(new WaitingPodKey(template.revision(), capacityRequest.key()));
            boolean waitingPodExists = matchingPods != null && matchingPods.poll() != null;
            if (waitingPodExists) continue;
            if (context.canCreatePod(template)) {
                planBuilder.createWaitingPod(template, capacityRequest, ActionReason.INSUFFICIENT_CAPACITY, null);
            } else {
                planBuilder.reportLaunchThrottled(template);
            }
        }
        reportUnschedulableTasks(template, capacityIndexes, capacityRequests.size());
    }

    private void reportUnschedulableTasks(RevisionTemplate template, Set<Integer> capacityIndexes, int waitingCount) {
        Function<NodeInfo, @Nullable FilterFailure> nodeFilter = context.createNodeFilter(template, capacityIndexes);
        FitDiagnosis diagnosis =
                FitDiagnosis.of(template.requirements(), context.clusterState().listNodeInfos(), nodeFilter);
        planBuilder.recordDiagnosis(diagnosis);
        boolean hasNodeInBackoff =
                diagnosis.nodeCountsByFailure().containsKey(new FilterFailure(FilterFailure.Reason.NODE_BACKOFF, ""));
        planBuilder.addNotice(
                Notice.Kind.UNSCHEDULABLE,
                "Unable to place " + DisplayFormat.formatCount(waitingCount, "task") + ". " + diagnosis.formatMessage()
                        + (hasNodeInBackoff ? " " + context.state().getLastFailureMessage() : ""));
        planBuilder.addQueueingHint(nodeInfo -> {
            FilterFailure failure = nodeFilter.apply(nodeInfo);
            return failure == null || failure.dependsOnOtherPods();
        });
        planBuilder.requeueAfterPollInterval();
    }
}
