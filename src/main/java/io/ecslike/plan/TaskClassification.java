package io.ecslike.plan;

import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.state.ClusterState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Partitions a replica service's tasks into disjoint lists by their state. */
public final class TaskClassification {
    public final List<PodInfo> terminatingTasks = new ArrayList<>();
    /** Tasks that have terminated, or that kube-scheduler rejected. */
    public final List<PodInfo> terminatedTasks = new ArrayList<>();

    public final List<PodInfo> waitingTasks = new ArrayList<>();
    /** Waiting pods that request a node for the replacement in a move. */
    public final List<PodInfo> waitingMoveReplacements = new ArrayList<>();
    /** Placed tasks at the target revision that are neither draining nor being replaced by a move. */
    public final List<PodInfo> currentTasks = new ArrayList<>();
    /** Placed tasks at another revision that are not draining. */
    public final List<PodInfo> outdatedTasks = new ArrayList<>();

    public final List<DrainingTask> drainingTasks = new ArrayList<>();
    public final List<ActiveMove> activeMoves = new ArrayList<>();

    public record DrainingTask(PodInfo task, ActionReason reason) {}

    /** A move in progress. {@code replacement} is also in {@code currentTasks}; {@code task} is not. */
    public record ActiveMove(PodInfo task, PodInfo replacement) {}

    public TaskClassification(Workload service, String targetRevision, ClusterState clusterState, Instant now) {
        String targetNamePrefix = service.id().getPodNamePrefix(targetRevision);
        for (PodInfo pod : service.listPods(clusterState)) {
            TaskInfo task = pod.asTask();
            if (pod.isTerminating()) {
                terminatingTasks.add(pod);
            } else if (pod.isTerminated() || pod.isPinRejected()) {
                terminatedTasks.add(pod);
            } else if (pod.getBinding() == BindingState.WAITING) {
                (task.moveSource() == null ? waitingTasks : waitingMoveReplacements).add(pod);
            } else {
                ActionReason reason = DrainPolicy.findDrainReason(pod, clusterState, now);
                // The name prefix identifies the revision of a task whose revision label was edited manually.
                if (reason != null) {
                    drainingTasks.add(new DrainingTask(pod, reason));
                } else {
                    (task.revision().equals(targetRevision) || pod.name().startsWith(targetNamePrefix)
                                    ? currentTasks
                                    : outdatedTasks)
                            .add(pod);
                }
            }
        }
        extractActiveMoves();
    }

    /** The tasks that count against {@code maximumPercent}. */
    public List<PodInfo> listPlacedTasks() {
        List<PodInfo> placedTasks = new ArrayList<>(currentTasks);
        placedTasks.addAll(outdatedTasks);
        drainingTasks.forEach(entry -> placedTasks.add(entry.task()));
        activeMoves.forEach(entry -> placedTasks.add(entry.task()));
        return placedTasks;
    }

    private void extractActiveMoves() {
        Map<String, PodInfo> replacementsByReplacedUid = new HashMap<>();
        for (PodInfo pod : currentTasks) {
            TaskInfo.MoveSource moveSource = pod.asTask().moveSource();
            if (moveSource != null && !moveSource.uid().equals(pod.uid())) {
                replacementsByReplacedUid.put(moveSource.uid(), pod);
            }
        }
        if (replacementsByReplacedUid.isEmpty()) return;
        currentTasks.removeIf(pod -> {
            PodInfo replacement = replacementsByReplacedUid.get(pod.uid());
            return replacement != null && activeMoves.add(new ActiveMove(pod, replacement));
        });
    }
}
