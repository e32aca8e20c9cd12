package io.ecslike.model;

/**
 * A DaemonSet, which is expected to run one pod on every node that it selects.
 *
 * @param requirements includes the tolerations that the DaemonSet controller adds
 */
public record DaemonSetInfo(String uid, PodRequirements requirements) {
    public boolean shouldRunOn(NodeProperties node) {
        return requirements.nodeSelector().matches(node)
                && requirements.findUntoleratedTaint(node) == null
                && requirements.requests().fitsIn(node.allocatable());
    }
}
