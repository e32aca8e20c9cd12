package io.ecslike.cli.plan;

import static java.util.Objects.requireNonNull;

import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.ObjectStore;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKind;
import io.ecslike.plan.Action;
import io.ecslike.reconcile.DaemonSetClient;
import io.ecslike.reconcile.PlannedService;
import io.ecslike.reconcile.PodClient;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An optimistic API server with its kubelets: every write succeeds, created pods become ready, and terminating pods are
 * removed. It delivers its watch events to the scheduler cache.
 */
public final class InMemoryCluster implements PodClient, DaemonSetClient {
    private static final String SIMULATED_UID_PREFIX = "planned-";

    private final ClusterSnapshot snapshot;
    private final SchedulerCache schedulerCache;
    private final ClusterState clusterState;
    private final Set<String> pendingPodKeys = new LinkedHashSet<>();
    private int nextUid;

    InMemoryCluster(ClusterSnapshot snapshot, Set<String> lostNodes, SchedulerCache schedulerCache) {
        this.snapshot = snapshot;
        this.schedulerCache = schedulerCache;
        clusterState = snapshot.createClusterState();
        lostNodes.forEach(clusterState::removeNode);
        snapshot.listDaemonSets(_ -> true).forEach(schedulerCache::updateDaemonSet);
        snapshot.getPods().forEach(schedulerCache::updatePod);
        clusterState.listNodeInfos().forEach(nodeInfo -> schedulerCache.updateNode(nodeInfo.getNode()));
        for (PodInfo pod : clusterState.getPods()) {
            if (pod.isTerminating() || isStarting(pod)) pendingPodKeys.add(pod.getKey());
        }
    }

    /** Returns whether {@code pod} exists only in the simulation. */
    static boolean isSimulatedPod(PodInfo pod) {
        return pod.uid().startsWith(SIMULATED_UID_PREFIX);
    }

    /** Returns the nodes and pods after all writes so far. Callers must not modify it. */
    public ClusterState getState() {
        return clusterState;
    }

    @Override
    public PodWriter createWriter(PlannedService planned) {
        return action -> {
            storePod(action.pod());
            return CompletableFuture.completedFuture(ApiResult.OK);
        };
    }

    @Override
    public @Nullable PodInfo getPod(String namespace, String name) {
        return clusterState.findPod(PodInfo.buildKey(namespace, name));
    }

    @Override
    public boolean applyDaemonSet(WorkloadId service, PodFactory podFactory, NodeSelector nodeSelector) {
        return isDaemonSetNameAvailable(service);
    }

    /**
     * Creates the pods of DaemonSets where the DaemonSet or the node exists only in the files. Elsewhere a missing pod
     * is assumed to be blocked, for example by a quota, so its reservation expires as it does in the operator.
     */
    void startUnmanagedDaemonSets() {
        // runDaemonSet creates these pods, so their reservations would count them twice.
        snapshot.listDaemonSets(this::isOwnedByService)
                .forEach(daemonSet -> schedulerCache.deleteDaemonSet(daemonSet.uid()));
        List<DaemonSetInfo> newDaemonSets =
                snapshot.listDaemonSets(daemonSet -> daemonSet.getMetadata().getUid() == null);
        for (DaemonSetInfo daemonSet : snapshot.listDaemonSets(daemonSet -> !isOwnedByService(daemonSet))) {
            boolean isNewDaemonSet = newDaemonSets.contains(daemonSet);
            for (NodeInfo nodeInfo : clusterState.listNodeInfos()) {
                if (!isNewDaemonSet && !snapshot.isNewNode(nodeInfo.getName())) continue;
                DaemonSetSimulator.createMissingPod(daemonSet, nodeInfo, SIMULATED_UID_PREFIX + nextUid++)
                        .ifPresent(pod -> {
                            clusterState.put(pod);
                            schedulerCache.updatePod(pod);
                        });
            }
        }
    }

    /** Returns the writes that the DaemonSet controller and kube-scheduler make for a DAEMON service. */
    List<Action> runDaemonSet(StatusReport.Planned report, Instant now) {
        if (!isDaemonSetNameAvailable(report.service().id())) return List.of();
        List<Action> actions =
                DaemonSetSimulator.reconcileDaemonSet(report.service(), report.plan(), clusterState, now);
        for (Action action : actions) {
            storePod(action.pod());
            schedulerCache.updatePod(action.pod());
        }
        return actions;
    }

    boolean hasPendingPods() {
        return !pendingPodKeys.isEmpty();
    }

    /** Completes the transition of every pod that is starting, terminating or newly written. */
    void advancePods(Instant now) {
        for (String key : pendingPodKeys) {
            PodInfo pod = requireNonNull(clusterState.findPod(key));
            if (pod.isTerminating()) {
                clusterState.removePod(key);
                schedulerCache.deletePod(key);
            } else {
                PodInfo advancedPod = advancePod(pod, now);
                clusterState.put(advancedPod);
                schedulerCache.updatePod(advancedPod);
            }
        }
        pendingPodKeys.clear();
    }

    private void storePod(PodInfo pod) {
        clusterState.put(pod);
        pendingPodKeys.add(pod.getKey());
    }

    private boolean isDaemonSetNameAvailable(WorkloadId service) {
        DaemonSet existing = snapshot.getObjectStore()
                .findObject(DaemonSet.class, PodInfo.buildKey(service.namespace(), service.name()));
        return existing == null || isOwnedByService(existing);
    }

    /** Matches the owner by kind and name, because a service in the files may lack its UID. */
    private boolean isOwnedByService(DaemonSet daemonSet) {
        return snapshot.getObjectStore().findObject(EcsLikeService.class, ObjectStore.getKey(daemonSet)) != null
                && daemonSet.getMetadata().getOwnerReferences().stream()
                        .anyMatch(owner -> WorkloadKind.SERVICE.resourceKind().equals(owner.getKind()));
    }

    /** Returns false for a task that is known to be failing, so that it stays unready. */
    private static boolean isStarting(PodInfo pod) {
        TaskInfo task = pod.task();
        if (task == null || pod.node() == null || pod.isTerminated() || pod.isReady()) return false;
        return pod.getBinding() != BindingState.PIN_REJECTED
                && !pod.getStatus().startFailed()
                && pod.getStatus().restartCount() == 0;
    }

    private PodInfo advancePod(PodInfo pod, Instant now) {
        TaskInfo task = pod.asTask();
        PodLifecycle lifecycle = pod.lifecycle();
        if (isStarting(pod)) {
            var runningStatus = new RuntimeStatus(now, now, null, 0, false, null, "");
            lifecycle = new PodLifecycle(pod.getCreationTime(), BindingState.BOUND, runningStatus);
            task = new TaskInfo(
                    task.service(),
                    task.revision(),
                    task.flags(),
                    task.protectedUntil(),
                    task.evictionRequestedAt(),
                    task.moveSource(),
                    null);
        }
        Map<String, String> labels = pod.labels();
        if (!Action.hasExpectedLabels(pod, task.revision())) {
            labels = new HashMap<>(labels);
            labels.putAll(Map.of(MetadataKeys.SERVICE, task.service(), MetadataKeys.REVISION, task.revision()));
        }
        String uid = pod.uid().isEmpty() ? SIMULATED_UID_PREFIX + nextUid++ : pod.uid();
        return new PodInfo(
                pod.namespace(),
                pod.name(),
                uid,
                pod.node(),
                labels,
                pod.reservation(),
                pod.ownerKind(),
                pod.ownerUid(),
                null,
                lifecycle,
                task);
    }
}
