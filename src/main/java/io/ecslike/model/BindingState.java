package io.ecslike.model;

/** How far a pod is from having a node. */
public enum BindingState {
    /** Has a {@code spec.nodeName}. */
    BOUND,
    /** Unbound with {@link MetadataKeys#PINNED_TO}: left for kube-scheduler to bind. */
    PINNED,
    /** Pinned, and kube-scheduler has marked it unschedulable without nominating a node. */
    PIN_REJECTED,
    /** Unbound and not pinned. */
    WAITING
}
