package io.ecslike.model;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pod's Kubernetes scheduling requirements, after admission.
 *
 * @param memoryLimitBytes the pod's memory limit; 0 if there is no limit
 * @param nodeSelector the conjunction of the node selector and the required node affinity
 * @param volumeSelector the nodes to which its bound volumes can be attached
 * @param schedulerOnlyReason why only kube-scheduler can bind it, such as "an unbound volume claim"; null if the operator can
 *     bind it
 */
public record PodRequirements(
        String namespace,
        Map<String, String> labels,
        Resources requests,
        long memoryLimitBytes,
        List<HostPort> ports,
        NodeSelector nodeSelector,
        NodeSelector volumeSelector,
        List<Toleration> tolerations,
        List<AffinityTerm> affinity,
        List<AffinityTerm> antiAffinity,
        List<TopologySpread> topologySpreads,
        @Nullable String schedulerOnlyReason) {

    public @Nullable Taint findUntoleratedTaint(NodeProperties node) {
        if (node.taints().isEmpty()) return null;
        for (Taint taint : node.taints()) {
            if (tolerations.stream().noneMatch(toleration -> toleration.tolerates(taint))) return taint;
        }
        return null;
    }

    public PodRequirements withRequests(Resources newRequests) {
        return new PodRequirements(
                namespace,
                labels,
                newRequests,
                memoryLimitBytes,
                ports,
                nodeSelector,
                volumeSelector,
                tolerations,
                affinity,
                antiAffinity,
                topologySpreads,
                schedulerOnlyReason);
    }
}
