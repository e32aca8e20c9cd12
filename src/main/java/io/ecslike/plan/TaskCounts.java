package io.ecslike.plan;

import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The counts of a service's live tasks, for its status.
 *
 * @param pending tasks that are waiting, or placed but not yet running
 * @param waiting tasks without a node, excluding the waiting replacements of moves
 * @param byRevision the counts for each revision that has a task
 */
public record TaskCounts(
        int running,
        int pending,
        int waiting,
        int healthy,
        SortedMap<String, Integer> byZone,
        SortedMap<String, Integer> byCapacityType,
        SortedMap<String, RevisionCounts> byRevision) {

    public record RevisionCounts(int running, int pending, int healthy) {
        static final RevisionCounts NONE = new RevisionCounts(0, 0, 0);

        RevisionCounts plus(RevisionCounts addend) {
            return new RevisionCounts(running + addend.running, pending + addend.pending, healthy + addend.healthy);
        }
    }

    public static TaskCounts of(List<PodInfo> tasks, ClusterState clusterState, TaskHealthEvaluator healthEvaluator) {
        SortedMap<String, Integer> byZone = new TreeMap<>();
        SortedMap<String, Integer> byCapacityType = new TreeMap<>();
        SortedMap<String, RevisionCounts> byRevision = new TreeMap<>();
        int waitingCount = 0;
        for (PodInfo pod : tasks) {
            TaskInfo task = pod.asTask();
            boolean isWaiting = pod.getBinding() == BindingState.WAITING;
            if (!pod.isActive() || (isWaiting && task.moveSource() != null)) continue;
            if (isWaiting) waitingCount++;
            int runningCount = pod.isReady() || pod.getStatus().runningSince() != null ? 1 : 0;
            byRevision.merge(
                    task.revision(),
                    new RevisionCounts(runningCount, 1 - runningCount, healthEvaluator.isHealthy(pod) ? 1 : 0),
                    RevisionCounts::plus);
            NodeInfo nodeInfo = clusterState.findNodeInfo(pod.node());
            if (nodeInfo == null) continue;
            if (!nodeInfo.getNode().getZone().isEmpty()) {
                byZone.merge(nodeInfo.getNode().getZone(), 1, Integer::sum);
            }
            byCapacityType.merge(nodeInfo.getNode().spot() ? "spot" : "on-demand", 1, Integer::sum);
        }
        RevisionCounts total = byRevision.values().stream().reduce(RevisionCounts.NONE, RevisionCounts::plus);
        return new TaskCounts(
                total.running, total.pending, waitingCount, total.healthy, byZone, byCapacityType, byRevision);
    }

    /** The tasks that have a node. */
    public int countPlaced() {
        return running + pending - waiting;
    }

    public RevisionCounts getRevisionCounts(String revision) {
        return byRevision.getOrDefault(revision, RevisionCounts.NONE);
    }
}
