package io.ecslike.reconcile;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.Action;
import io.ecslike.state.ClusterState;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Pod writes that are assumed in the cluster state but not yet confirmed by the watch. A watch event that predates a
 * pending write is not applied; it is kept, and restored if the write is forgotten.
 */
final class PendingWrites {
    private final ClusterState clusterState;
    private final Map<String, PendingWrite> writesByPodKey = new HashMap<>();
    private final SetMultimap<WorkloadKey, String> podKeysByWorkload = HashMultimap.create();

    private static final class PendingWrite {
        final Action action;
        final WorkloadKey workloadKey;

        @Nullable
        PodInfo lastObservedPod;

        /** {@link Instant#MAX} until the API server has responded. */
        Instant verifyAt = Instant.MAX;

        PendingWrite(Action action, WorkloadKey workloadKey, @Nullable PodInfo lastObservedPod) {
            this.action = action;
            this.workloadKey = workloadKey;
            this.lastObservedPod = lastObservedPod;
        }
    }

    PendingWrites(ClusterState clusterState) {
        this.clusterState = clusterState;
    }

    void addWrite(WorkloadKey workloadKey, Action action, @Nullable PodInfo lastObservedPod) {
        writesByPodKey.put(action.pod().getKey(), new PendingWrite(action, workloadKey, lastObservedPod));
        podKeysByWorkload.put(workloadKey, action.pod().getKey());
    }

    boolean hasWrites(WorkloadKey workloadKey) {
        return podKeysByWorkload.containsKey(workloadKey);
    }

    /** Confirms the pod's pending write if the event reflects it. Returns false if the event is older than the write. */
    boolean acceptUpdate(PodInfo observedPod) {
        PendingWrite write = writesByPodKey.isEmpty() ? null : writesByPodKey.get(observedPod.getKey());
        if (write == null) return true;
        if (!write.action.isObservedIn(observedPod)) {
            write.lastObservedPod = observedPod;
            return false;
        }
        removeWrite(write);
        return true;
    }

    /** Returns false if a create of that name is pending: the deleted pod is then an earlier one. */
    boolean acceptDeletion(String podKey) {
        PendingWrite write = writesByPodKey.get(podKey);
        if (write == null) return true;
        if (write.action instanceof Action.CreatePod) return false;
        removeWrite(write);
        return true;
    }

    /** Restores the last observed pod in the cluster state. Does nothing if the watch has confirmed the write. */
    void forgetWrite(Action action) {
        PendingWrite write = findWrite(action);
        if (write == null) return;
        removeWrite(write);
        if (write.lastObservedPod == null) clusterState.removePod(action.pod().getKey());
        else clusterState.put(write.lastObservedPod);
    }

    void scheduleVerification(Action action, Instant time) {
        PendingWrite write = findWrite(action);
        if (write != null) write.verifyAt = time;
    }

    List<Action> listWritesToVerify(WorkloadKey workloadKey, Instant now) {
        return podKeysByWorkload.get(workloadKey).stream()
                .sorted()
                .map(podKey -> requireNonNull(writesByPodKey.get(podKey)))
                .filter(write -> !write.verifyAt.isAfter(now))
                .map(write -> write.action)
                .toList();
    }

    private @Nullable PendingWrite findWrite(Action action) {
        PendingWrite write = writesByPodKey.get(action.pod().getKey());
        return write != null && write.action.equals(action) ? write : null;
    }

    private void removeWrite(PendingWrite write) {
        writesByPodKey.remove(write.action.pod().getKey());
        podKeysByWorkload.remove(write.workloadKey, write.action.pod().getKey());
    }
}
