package io.ecslike.simulation;

import com.google.common.collect.Sets;
import io.ecslike.model.ApiResult;
import io.ecslike.model.BindingState;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.TerminationCause;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The actual cluster state: a fake API server and kubelets. Every change is sent to one watcher. */
final class FakeCluster {
    static final ApiResult QUOTA_EXCEEDED = new ApiResult(403, "exceeded quota");

    final Map<String, NodeProperties> nodes = new TreeMap<>();
    final Map<String, PodInfo> pods = new TreeMap<>();
    /** Services whose PodDisruptionBudget denies every eviction. */
    final Set<String> evictionBlockedServices = new HashSet<>();

    /** Nodes on which new tasks never become ready. */
    final Set<String> readinessBlockedNodes = new HashSet<>();

    final FakeDaemonSetController daemonSetController;

    int podQuota = Integer.MAX_VALUE;
    int kubeletRejectionCount;
    Instant lastPodChangeAt = VirtualClock.START;

    private final VirtualClock clock;
    private final Random random;
    private final Watcher watcher;
    private final Predicate<TaskInfo> neverBecomesReady;
    private int nextUid;

    interface Watcher {
        /** The second argument is null if the object was deleted. */
        void onNodeChanged(String name, NodeProperties node);

        /** The second argument is null if the object was deleted. */
        void onPodChanged(String name, PodInfo pod);

        void onDaemonSetChanged(FakeDaemonSetController.DaemonSet daemonSet, boolean exists);
    }

    FakeCluster(VirtualClock clock, Random random, Watcher watcher, Predicate<TaskInfo> neverBecomesReady) {
        this.clock = clock;
        this.random = random;
        this.watcher = watcher;
        this.neverBecomesReady = neverBecomesReady;
        daemonSetController = new FakeDaemonSetController(this, clock, watcher);
    }

    void putNode(NodeProperties node) {
        NodeProperties oldNode = nodes.put(node.name(), node);
        watcher.onNodeChanged(node.name(), node);
        daemonSetController.scheduleSync(200);
        retryPinnedPods(node.name());
        if (oldNode == null || oldNode.isReady() == node.isReady()) return;
        for (PodInfo pod : listPodsOnNode(node.name())) {
            if (node.isReady()) enqueueKubeletSync(pod);
            else if (pod.task() != null && !pod.isTerminated()) {
                setRuntimeStatus(pod, createRuntimeStatus(null, pod.getStatus().runningSince(), null));
            }
        }
    }

    void unblockReadiness() {
        List<String> unblockedNodes = List.copyOf(readinessBlockedNodes);
        readinessBlockedNodes.clear();
        unblockedNodes.forEach(node -> listPodsOnNode(node).stream()
                .filter(pod -> pod.task() != null && !neverBecomesReady.test(pod.asTask()))
                .forEach(this::enqueueKubeletSync));
    }

    void removeNode(String name) {
        if (nodes.remove(name) == null) return;
        watcher.onNodeChanged(name, null);
        daemonSetController.scheduleSync(200);
        listPodsOnNode(name).forEach(this::scheduleOrphanDeletion);
    }

    /** Simulates garbage collection of the pods and DaemonSet of the deleted service {@code owner}. */
    void garbageCollectService(WorkloadId owner) {
        listPodsOwnedBy(owner.uid()).forEach(this::deletePod);
        listPodsOwnedBy(daemonSetController.deleteDaemonSet(owner)).forEach(this::deletePod);
    }

    static boolean isBound(PodInfo pod) {
        return pod.task() == null || pod.getBinding() == BindingState.BOUND;
    }

    List<PodInfo> listPodsOwnedBy(String uid) {
        return pods.values().stream().filter(pod -> pod.ownerUid().equals(uid)).toList();
    }

    private List<PodInfo> listPodsOnNode(String node) {
        return pods.values().stream()
                .filter(pod -> node.equals(pod.node()) && isBound(pod) && !pod.isTerminated())
                .toList();
    }

    List<PodInfo> listServiceTasks(String service) {
        return pods.values().stream()
                .filter(pod -> pod.task() != null && pod.asTask().service().equals(service))
                .toList();
    }

    static boolean canFitOnNode(
            PodInfo.Reservation reservation, NodeProperties node, Collection<PodInfo> existingPods) {
        Resources free = node.allocatable();
        for (PodInfo existingPod : existingPods) {
            free = free.minus(existingPod.reservation().requests());
            if (!Collections.disjoint(existingPod.reservation().ports(), reservation.ports())) return false;
        }
        return existingPods.size() < node.maxPods() && reservation.requests().fitsIn(free);
    }

    /** Binds a pod as another scheduler would. Returns its name, or null if it does not fit on {@code node}. */
    String addForeignPod(String node, long mebibytes) {
        String name = "foreign-" + nextUid++;
        PodInfo.Reservation reservation =
                new PodInfo.Reservation(Resources.of(0, mebibytes * Resources.MIB), List.of(), List.of());
        PodInfo pod = new PodInfo(
                "default",
                name,
                name,
                node,
                Map.of(),
                reservation,
                PodInfo.OwnerKind.OTHER,
                "",
                null,
                PodLifecycle.UNTRACKED,
                null);
        if (!canFitOnNode(reservation, nodes.get(node), listPodsOnNode(node))) return null;
        storePod(pod);
        return name;
    }

    ApiResult applyAction(Action action) {
        PodInfo desiredPod = action.pod();
        PodInfo storedPod = pods.get(desiredPod.name());
        if (action instanceof Action.CreatePod) {
            return storedPod != null ? new ApiResult(409, "already exists") : createPod(desiredPod);
        }
        if (storedPod == null) return new ApiResult(404, "not found");
        if (!storedPod.uid().equals(desiredPod.uid())) return new ApiResult(409, "UID mismatch");
        TaskInfo task = storedPod.asTask();
        if (action instanceof Action.StopPod stopPod) {
            if (stopPod.evict() && storedPod.isReady() && evictionBlockedServices.contains(task.service())) {
                return new ApiResult(429, "disruption budget");
            }
            deletePod(storedPod);
        } else if (action instanceof Action.BindPod) {
            if (storedPod.node() != null) return new ApiResult(409, "already bound");
            Set<TaskInfo.MetadataFlag> flags =
                    Set.copyOf(Sets.difference(task.flags(), Set.of(TaskInfo.MetadataFlag.UNSCHEDULABLE)));
            admitPod(
                    storedPod.withBinding(desiredPod.node(), BindingState.BOUND).withTask(task.withFlags(flags)));
        } else {
            storePod(storedPod.withTask(task.withFlags(desiredPod.asTask().flags())));
        }
        return new ApiResult(200, "");
    }

    void deletePod(PodInfo pod) {
        if (!isBound(pod) || pod.isTerminated() || pod.task() == null) {
            removePod(pod);
        } else if (!pod.isTerminating()) {
            storePod(pod.withTerminatingUntil(clock.instant().plusSeconds(30)));
            enqueueKubeletSync(pod);
        }
    }

    void exitPod(PodInfo pod) {
        setRuntimeStatus(pod, createRuntimeStatus(null, pod.getStatus().runningSince(), TerminationCause.EXITED));
    }

    /** Simulates a kubelet eviction, such as for disk pressure. */
    void killPod(PodInfo pod) {
        setRuntimeStatus(pod, createRuntimeStatus(null, pod.getStatus().runningSince(), TerminationCause.REJECTED));
    }

    void annotatePod(PodInfo pod, Instant protectedUntil, Instant evictionRequestedAt) {
        TaskInfo oldTask = pod.asTask();
        storePod(pod.withTask(new TaskInfo(
                oldTask.service(),
                oldTask.revision(),
                oldTask.flags(),
                protectedUntil,
                evictionRequestedAt,
                oldTask.moveSource(),
                oldTask.capacityRequest())));
    }

    boolean isQuotaExhausted() {
        return podQuota < Integer.MAX_VALUE
                && pods.values().stream()
                                .filter(pod -> pod.task() != null && !pod.isTerminated())
                                .count()
                        >= podQuota;
    }

    ApiResult createPod(PodInfo desiredPod) {
        if (isQuotaExhausted()) return QUOTA_EXCEEDED;
        TaskInfo desiredTask = desiredPod.asTask();
        TaskInfo task = new TaskInfo(
                desiredTask.service(),
                desiredTask.revision(),
                desiredTask.flags(),
                null,
                null,
                desiredTask.moveSource(),
                desiredTask.capacityRequest());
        PodInfo pod = new PodInfo(
                desiredPod.namespace(),
                desiredPod.name(),
                "pod-" + nextUid++,
                desiredPod.node(),
                desiredPod.labels(),
                desiredPod.reservation(),
                desiredPod.ownerKind(),
                desiredPod.ownerUid(),
                null,
                new PodLifecycle(getTimeTruncatedToSeconds(), desiredPod.getBinding(), desiredPod.getStatus()),
                task);
        if (isBound(pod)) admitPod(pod);
        else storePod(pod);
        if (pod.getBinding() == BindingState.PINNED) schedulePinnedPod(pod);
        return new ApiResult(201, "");
    }

    /** Simulates kube-scheduler for a pod that is pinned to a node. */
    private void schedulePinnedPod(PodInfo pinnedPod) {
        clock.scheduleAfter(50 + random.nextInt(1000), () -> {
            PodInfo pod = pods.get(pinnedPod.name());
            if (pod == null || !pod.uid().equals(pinnedPod.uid()) || isBound(pod)) return;
            NodeProperties node = nodes.get(pod.node());
            boolean schedulable = node != null
                    && node.isReady()
                    && (!node.isDraining() || pod.ownerKind() == PodInfo.OwnerKind.DAEMON);
            BindingState binding = schedulable && canFitOnNode(pod.reservation(), node, listPodsOnNode(node.name()))
                    ? BindingState.BOUND
                    : BindingState.PIN_REJECTED;
            PodInfo updatedPod = pod.withBinding(pod.node(), binding);
            if (isBound(updatedPod)) admitPod(updatedPod);
            else storePod(updatedPod);
        });
    }

    private void retryPinnedPods(String node) {
        pods.values().stream()
                .filter(pod -> !isBound(pod) && node.equals(pod.node()))
                .forEach(this::schedulePinnedPod);
    }

    private void admitPod(PodInfo pod) {
        NodeProperties node = nodes.get(pod.node());
        boolean fits = node == null || canFitOnNode(pod.reservation(), node, listPodsOnNode(node.name()));
        storePod(pod);
        if (node == null) {
            scheduleOrphanDeletion(pod);
        } else if (fits) {
            enqueueKubeletSync(pod);
        } else {
            kubeletRejectionCount++;
            killPod(pod);
        }
    }

    private void enqueueKubeletSync(PodInfo observedPod) {
        clock.scheduleAfter(500 + random.nextInt(3000), () -> {
            PodInfo pod = pods.get(observedPod.name());
            NodeProperties node = nodes.get(observedPod.node());
            if (pod == null
                    || !pod.uid().equals(observedPod.uid())
                    || pod.task() == null
                    || node == null
                    || !node.isReady()) {
                return;
            }
            if (pod.isTerminating()) {
                removePod(pod);
            } else if (!pod.isTerminated() && !pod.isReady()) {
                Instant now = getTimeTruncatedToSeconds();
                boolean failsReadiness =
                        neverBecomesReady.test(pod.asTask()) || readinessBlockedNodes.contains(node.name());
                setRuntimeStatus(pod, createRuntimeStatus(failsReadiness ? null : now, now, null));
            }
        });
    }

    private void scheduleOrphanDeletion(PodInfo orphan) {
        clock.scheduleAfter(60_000, () -> removePod(orphan));
    }

    private void setRuntimeStatus(PodInfo pod, RuntimeStatus runtimeStatus) {
        storePod(pod.withStatus(runtimeStatus));
    }

    private static RuntimeStatus createRuntimeStatus(
            Instant readySince, Instant runningSince, TerminationCause terminationCause) {
        return new RuntimeStatus(readySince, runningSince, null, 0, false, terminationCause, "");
    }

    private Instant getTimeTruncatedToSeconds() {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS);
    }

    private void storePod(PodInfo pod) {
        if (pod.node() != null) lastPodChangeAt = clock.instant();
        if (!pod.equals(pods.put(pod.name(), pod))) watcher.onPodChanged(pod.name(), pod);
        if (!pod.isTerminated()) return;
        daemonSetController.scheduleSync(200);
        retryPinnedPods(pod.node());
    }

    private void removePod(PodInfo pod) {
        PodInfo storedPod = pods.get(pod.name());
        if (storedPod == null || !storedPod.uid().equals(pod.uid())) return;
        pods.remove(pod.name());
        if (pod.node() != null) lastPodChangeAt = clock.instant();
        watcher.onPodChanged(pod.name(), null);
        daemonSetController.scheduleSync(200);
        if (pod.node() != null) retryPinnedPods(pod.node());
    }
}
