package io.ecslike.model;

import java.time.Instant;

/** The creation time, binding state and runtime status of a pod, whatever its owner. */
public record PodLifecycle(Instant createdAt, BindingState binding, RuntimeStatus status) {
    /** Shared by the pods that other schedulers place. They only reserve resources, so their status is not decoded. */
    public static final PodLifecycle UNTRACKED =
            new PodLifecycle(Instant.EPOCH, BindingState.BOUND, RuntimeStatus.INITIAL);
}
