package io.ecslike.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Stopwatch;
import io.ecslike.model.ApiResult;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.Action;
import io.ecslike.plan.EvictionPolicy;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.TaskCounts;
import io.ecslike.plan.TaskHealthEvaluator;
import io.ecslike.plan.Workload;
import io.ecslike.planner.PlacementExplanation;
import io.ecslike.planner.Planner;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The cluster state, the pending writes and the planner, behind one lock. Watch events update it, and each enqueues only
 * the workloads that it can affect. Every method returns an immutable value or a copy.
 *
 * <p>A pod write passes through these states:
 *
 * <ol>
 *   <li>assumed by {@link #planAndAssume}: its resources are reserved before the lock is released;
 *   <li>then either confirmed by {@link #updatePod} or {@link #deletePod}, or undone by {@link #forgetAction}.
 * </ol>
 *
 * <p>A workload is planned only while it has no pending write.
 */
public final class SchedulerCache {
    private final ClusterState clusterState = new ClusterState();
    private final PendingWrites pendingWrites = new PendingWrites(clusterState);

    /** Their pending writes expire in {@link #runPeriodicWork}, since no reconcile will verify them. */
    private final Set<WorkloadKey> deletedWorkloads = new HashSet<>();

    private final Planner planner;
    private final ReconcileQueue queue;

    /** Instance type patterns are expanded over {@code instanceTypes}, the types that a node autoscaler might launch. */
    public SchedulerCache(ReconcileQueue queue, RandomGenerator random, Supplier<Set<String>> instanceTypes) {
        this.queue = queue;
        planner = new Planner(clusterState, random, instanceTypes);
    }

    public synchronized void updateNode(NodeProperties node) {
        boolean isNewZone = planner.listZoneLabels().stream().anyMatch(label -> hasNewLabelValue(node, label));
        if (!clusterState.put(node)) return;
        if (isNewZone) queue.enqueueAll();
        NodeInfo nodeInfo = requireNonNull(clusterState.findNodeInfo(node.name()));
        nodeInfo.getPods().forEach(this::enqueueOwner);
        applyQueueingHints(nodeInfo);
    }

    public synchronized void deleteNode(String name) {
        NodeInfo nodeInfo = clusterState.findNodeInfo(name);
        if (nodeInfo == null) return;
        // Queueing hints see the deletion as a node that has become unschedulable.
        updateNode(nodeInfo.getNode().asDeleted());
        clusterState.removeNode(name);
        nodeInfo.getPods().forEach(this::enqueueOwner);
    }

    /** Deletes the nodes that a new list does not contain. */
    public synchronized void retainNodes(Predicate<String> isListed) {
        clusterState.listNodeInfos().stream()
                .map(NodeInfo::getName)
                .filter(isListed.negate())
                .toList()
                .forEach(this::deleteNode);
    }

    public synchronized void updatePod(PodInfo pod) {
        if (!pendingWrites.acceptUpdate(pod)) return;
        PodInfo previous = clusterState.put(pod);
        if (previous != null && previous.task() != null && pod.task() == null) enqueueOwner(previous);
        enqueueOwner(pod);
        if (previous != null && !Objects.equals(previous.node(), pod.node())) {
            applyQueueingHints(clusterState.findNodeInfo(previous.node()));
        }
        if (previous == null || !hasSameSchedulingState(previous, pod)) {
            applyQueueingHints(clusterState.findNodeInfo(pod.node()));
        }
    }

    public synchronized void deletePod(String podKey) {
        PodInfo previous = pendingWrites.acceptDeletion(podKey) ? clusterState.removePod(podKey) : null;
        if (previous == null) return;
        enqueueOwner(previous);
        applyQueueingHints(clusterState.findNodeInfo(previous.node()));
    }

    /** Deletes the pods whose keys a new list does not contain. */
    public synchronized void retainPods(Predicate<String> isListed) {
        clusterState.getPods().stream()
                .map(PodInfo::getKey)
                .filter(isListed.negate())
                .toList()
                .forEach(this::deletePod);
    }

    public synchronized void updateDaemonSet(DaemonSetInfo daemonSet) {
        if (clusterState.put(daemonSet)) clusterState.listNodeInfos().forEach(this::applyQueueingHints);
    }

    public synchronized void deleteDaemonSet(String uid) {
        clusterState.removeDaemonSet(uid);
        clusterState.listNodeInfos().forEach(this::applyQueueingHints);
    }

    public synchronized void updateNamespace(String name, Map<String, String> labels) {
        clusterState.putNamespace(name, labels);
    }

    public synchronized void deleteNamespace(String name) {
        clusterState.removeNamespace(name);
    }

    public synchronized PlacementExplanation explainPlacement(
            Workload service, PersistedState persistedState, Instant now) {
        return planner.explainPlacement(service, persistedState, now);
    }

    public synchronized List<PodInfo> listTasks(WorkloadId id, PodInfo.OwnerKind ownerKind) {
        return clusterState.listTasks(id, ownerKind);
    }

    /** Plans a workload that has no pending write. Each action must then be executed or forgotten. */
    synchronized Plan planAndAssume(Workload service, PersistedState persistedState, Instant now) {
        WorkloadKey key = service.id().key();
        deletedWorkloads.remove(key);
        // Rolls back if planning throws: a partial plan would reserve resources for pods that are never created.
        try (var transaction = clusterState.beginTransaction()) {
            Stopwatch stopwatch = Stopwatch.createStarted();
            Plan plan = planner.planService(service, persistedState, now);
            Map<String, PodInfo> observedPods = transaction.getOriginalPods();
            for (Action action : plan.actions()) {
                pendingWrites.addWrite(
                        key, action, observedPods.get(action.pod().getKey()));
            }
            transaction.commit();
            queue.recordPlanningTime(key, stopwatch.elapsed());
            return plan;
        }
    }

    /** Undoes a plan of which no action was sent. Its result is never recorded, so it advances no back-off. */
    synchronized void discardPlan(Workload service, Plan plan) {
        plan.actions().forEach(this::forgetAction);
        planner.discardPlan(service.id().key());
    }

    /** Gives the workload's turn to move to other workloads, until its next plan. */
    synchronized void cancelMoveRequests(WorkloadKey key) {
        planner.cancelMoveRequests(key);
    }

    /** Releases what an action reserved, because the write was not applied. */
    synchronized void forgetAction(Action action) {
        pendingWrites.forgetWrite(action);
        applyQueueingHints(clusterState.findNodeInfo(action.pod().node()));
    }

    /** Updates the workload's back-offs. Returns the plan with the persisted state that follows from {@code result}. */
    synchronized Plan recordResult(Workload service, Plan plan, ExecutionResult result, Instant now) {
        return planner.recordResult(service, plan, result, now);
    }

    /** Backs off from creating pods of {@code revision}, as after a rejected create. */
    synchronized void recordDryRunError(Workload service, String revision, ApiResult error, Instant now) {
        planner.recordDryRunError(service, revision, error, now);
    }

    synchronized boolean hasPendingWrites(WorkloadKey key) {
        return pendingWrites.hasWrites(key);
    }

    synchronized void scheduleVerification(Action action, Instant time) {
        pendingWrites.scheduleVerification(action, time);
    }

    synchronized List<Action> listWritesToVerify(WorkloadKey key, Instant now) {
        return pendingWrites.listWritesToVerify(key, now);
    }

    /** Stops moves and queueing hints for a workload that cannot be planned. */
    synchronized void forgetPlanningState(WorkloadKey key) {
        planner.forgetService(key);
    }

    /** A deleted workload's pending writes keep their reservations until they are confirmed or overdue. */
    synchronized void forgetWorkload(WorkloadKey key) {
        planner.forgetService(key);
        if (pendingWrites.hasWrites(key)) deletedWorkloads.add(key);
    }

    /** Expires reservations, and enqueues the workloads that can start a move. */
    synchronized void runPeriodicWork(Instant now) {
        for (WorkloadKey key : deletedWorkloads) {
            pendingWrites.listWritesToVerify(key, now).forEach(this::forgetAction);
        }
        deletedWorkloads.removeIf(key -> !pendingWrites.hasWrites(key));
        clusterState.expireDaemonReservations(now).forEach(this::applyQueueingHints);
        planner.findServicesReadyToMove(now).forEach(queue::enqueue);
    }

    synchronized Set<String> listTaskRevisions(WorkloadId id, PodInfo.OwnerKind ownerKind) {
        return listTasks(id, ownerKind).stream()
                .map(pod -> pod.asTask().revision())
                .collect(toSet());
    }

    synchronized TaskCounts countTasks(Workload service, Instant now) {
        return TaskCounts.of(
                service.listPods(clusterState), clusterState, TaskHealthEvaluator.of(service, clusterState, now));
    }

    /** Counts every ready task as healthy, for a service whose {@code minReadySeconds} is unknown. */
    synchronized TaskCounts countTasks(WorkloadId id, PodInfo.OwnerKind ownerKind, Instant now) {
        return TaskCounts.of(
                listTasks(id, ownerKind), clusterState, new TaskHealthEvaluator(clusterState, _ -> Duration.ZERO, now));
    }

    /** Returns the pod if it is a replica task whose eviction may be delayed, and otherwise null. */
    synchronized @Nullable PodInfo findTaskToProtect(String podKey, Instant now) {
        PodInfo pod = clusterState.findPod(podKey);
        boolean protect = pod != null
                && pod.ownerKind() == PodInfo.OwnerKind.REPLICA
                && new EvictionPolicy(clusterState, Duration.ZERO, now).shouldDelayEviction(pod);
        return protect ? pod : null;
    }

    /** Counts the healthy {@code tasks} that remain if {@code evictedTask} is evicted. */
    synchronized long countRemainingTasks(PodInfo evictedTask, List<PodInfo> tasks, Duration minReady, Instant now) {
        return new EvictionPolicy(clusterState, minReady, now).countRemainingHealthyTasks(evictedTask, tasks);
    }

    private boolean hasNewLabelValue(NodeProperties node, String label) {
        String value = node.labels().get(label);
        return value != null && !clusterState.hasLabelValue(label, value);
    }

    private static boolean hasSameSchedulingState(PodInfo before, PodInfo after) {
        return Objects.equals(before.node(), after.node())
                && before.isActive() == after.isActive()
                && before.isTerminated() == after.isTerminated()
                && before.isPinRejected() == after.isPinRejected()
                && before.reservation().equals(after.reservation())
                && before.labels().equals(after.labels());
    }

    /** A workload with pending writes is enqueued by the event that confirms the last of them. */
    private void enqueueOwner(PodInfo pod) {
        if (pod.task() == null) return;
        WorkloadKey key = WorkloadKey.ofService(pod.namespace(), pod.asTask().service());
        if (!pendingWrites.hasWrites(key)) queue.enqueue(key);
    }

    private void applyQueueingHints(@Nullable NodeInfo changedNode) {
        if (changedNode != null) planner.pollServicesAffectedBy(changedNode).forEach(queue::enqueue);
    }
}
