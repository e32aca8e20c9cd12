package io.ecslike.model;

import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The task-specific state of a pod. All of it is read from the pod, so it survives an operator restart.
 *
 * @param protectedUntil {@link MetadataKeys#PROTECTED_UNTIL}; an unparsable value protects indefinitely ({@link
 *     Instant#MAX})
 * @param evictionRequestedAt {@link MetadataKeys#EVICTION_REQUESTED_AT}
 * @param moveSource set on the replacement task of a move
 * @param capacityRequest set while the task is {@link BindingState#WAITING}
 */
public record TaskInfo(
        String service,
        String revision,

        Set<MetadataFlag> flags,
        @Nullable Instant protectedUntil,
        @Nullable Instant evictionRequestedAt,
        @Nullable MoveSource moveSource,
        @Nullable CapacityRequest capacityRequest) {

    /** Metadata that the operator keeps in sync on an active pod. */
    public enum MetadataFlag {
        /** Has the label {@link MetadataKeys#WAITING}. */
        WAITING,
        /** Is {@link BindingState#WAITING} and has the condition that node autoscalers look for. */
        UNSCHEDULABLE,
        /** Has the label {@link MetadataKeys#DISTINCT}. */
        DISTINCT,
        /**
         * Has the annotation {@link MetadataKeys#PROTECTION_APPLIED} and the annotations that block node autoscaler disruption.
         */
        PROTECTED
    }

    /** {@link MetadataKeys#REPLACES} and {@link MetadataKeys#MOVE_REASON}. */
    public record MoveSource(String uid, String reason) {}

    /**
     * The capacity that a waiting pod requests from a node autoscaler.
     *
     * @param key {@link MetadataKeys#CAPACITY_REQUEST}
     * @param selector its node selector and required node affinity, which the kubelet enforces
     */
    public record CapacityRequest(String key, NodeSelector selector) {}

    public boolean isProtectedAt(Instant now) {
        return protectedUntil != null && protectedUntil.isAfter(now);
    }

    public TaskInfo withRevision(String newRevision) {
        return new TaskInfo(
                service, newRevision, flags, protectedUntil, evictionRequestedAt, moveSource, capacityRequest);
    }

    public TaskInfo withFlags(Set<MetadataFlag> newFlags) {
        return new TaskInfo(
                service, revision, newFlags, protectedUntil, evictionRequestedAt, moveSource, capacityRequest);
    }
}
