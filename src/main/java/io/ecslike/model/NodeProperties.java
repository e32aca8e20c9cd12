package io.ecslike.model;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The node properties that affect placement. A heartbeat changes none of them.
 *
 * @param instanceId the last segment of the provider ID, or the node name if there is none
 * @param notReadySince null while the node is Ready
 * @param spot derived from the labels of EKS, Karpenter, GKE or AKS
 */
public record NodeProperties(
        String name,
        Map<String, String> labels,
        List<Taint> taints,
        Resources allocatable,
        int maxPods,
        String instanceId,
        String kubeletVersion,
        Instant createdAt,
        @Nullable Instant notReadySince,
        boolean spot,
        DrainState drainState) {
    public static final String ZONE_LABEL = "topology.kubernetes.io/zone";
    public static final String INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type";
    public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

    /** Whether the node is being removed. This applies even to tasks that tolerate the corresponding taint. */
    public enum DrainState {
        NONE,
        /** Cordoned, being deleted, or tainted for removal by a node autoscaler. */
        DRAINING,
        /** Tainted by a spot interruption handler: the instance is about to be reclaimed. */
        INTERRUPTED
    }

    public boolean isReady() {
        return notReadySince == null;
    }

    public boolean isDraining() {
        return drainState != DrainState.NONE;
    }

    /** Returns a copy that represents this node after its deletion: not Ready and draining. */
    public NodeProperties asDeleted() {
        return new NodeProperties(
                name,
                labels,
                taints,
                allocatable,
                maxPods,
                instanceId,
                kubeletVersion,
                createdAt,
                createdAt,
                spot,
                DrainState.DRAINING);
    }

    /** Returns an empty string if the label is absent. */
    public String getZone() {
        return labels.getOrDefault(ZONE_LABEL, "");
    }

    /** Returns an empty string if the label is absent. */
    public String getInstanceType() {
        return labels.getOrDefault(INSTANCE_TYPE_LABEL, "");
    }
}
