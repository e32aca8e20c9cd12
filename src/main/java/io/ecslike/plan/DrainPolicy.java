package io.ecslike.plan;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which tasks must be drained from their node, regardless of the service's placement rules. */
public final class DrainPolicy {
    /** An eviction request older than this no longer drains the task. Exceeds EvictionPolicy.MAX_DELAY. */
    public static final Duration EVICTION_REQUEST_TTL = Duration.ofMinutes(15);

    /** How long a node may be not Ready before its tasks count as lost. Covers a kubelet restart. */
    public static final Duration NOT_READY_GRACE_PERIOD = Duration.ofSeconds(15);

    /** The default unhealthy-zone-threshold of the Kubernetes node lifecycle controller. */
    private static final int LARGE_SCALE_DISRUPTION_PERCENT = 55;

    /** If tasks drain for several reasons, their replacements report the first of these that applies. */
    private static final List<ActionReason> REASONS_BY_PRIORITY = List.of(
            ActionReason.NODE_DRAINING, ActionReason.SPOT_INTERRUPTION, ActionReason.EVICTION, ActionReason.NODE_LOST);

    private DrainPolicy() {}

    /** Returns the reason for launching missing tasks outside a deployment. */
    public static ActionReason selectLaunchReason(List<TaskClassification.DrainingTask> drainingTasks) {
        return drainingTasks.stream()
                .map(TaskClassification.DrainingTask::reason)
                .min(Comparator.comparingInt(REASONS_BY_PRIORITY::indexOf))
                .orElse(ActionReason.DESIRED_COUNT);
    }

    /**
     * Whether more than 2 nodes, and at least LARGE_SCALE_DISRUPTION_PERCENT of all nodes, are not Ready. That
     * indicates a network or control plane failure rather than node failures.
     */
    public static boolean isLargeScaleDisruption(ClusterState clusterState) {
        return clusterState.getNotReadyCount() > 2
                && clusterState.getNotReadyCount() * 100
                        >= clusterState.getNodeCount() * LARGE_SCALE_DISRUPTION_PERCENT;
    }

    /** Returns why the placed task {@code pod} must be drained, or null if it can stay on its node. */
    static @Nullable ActionReason findDrainReason(PodInfo pod, ClusterState clusterState, Instant now) {
        NodeInfo nodeInfo = clusterState.findNodeInfo(pod.node());
        if (nodeInfo == null) return ActionReason.NODE_LOST;
        NodeProperties node = nodeInfo.getNode();
        if (node.drainState() == NodeProperties.DrainState.INTERRUPTED) return ActionReason.SPOT_INTERRUPTION;
        Instant notReadySince = node.notReadySince();
        if (notReadySince != null
                && !notReadySince.plus(NOT_READY_GRACE_PERIOD).isAfter(now)
                && !isLargeScaleDisruption(clusterState)) {
            return ActionReason.NODE_LOST;
        }
        if (node.isDraining()) return ActionReason.NODE_DRAINING;
        return EvictionPolicy.findRequestTime(pod, now) == null ? null : ActionReason.EVICTION;
    }
}
