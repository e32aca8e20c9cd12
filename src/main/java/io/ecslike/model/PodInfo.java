package io.ecslike.model;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The compact record that is cached for every pod in the cluster.
 *
 * @param uid empty for an assumed pod that has not been observed yet
 * @param node the node on which it reserves resources: bound, nominated or pinned
 * @param ownerUid its controller's UID; empty if it has none
 * @param terminatingUntil the end of its grace period, once it is being deleted
 * @param task set if it is a task of an EcsLikeService
 */
public record PodInfo(
        String namespace,
        String name,
        String uid,
        @Nullable String node,
        Map<String, String> labels,
        Reservation reservation,
        OwnerKind ownerKind,
        String ownerUid,
        @Nullable Instant terminatingUntil,
        PodLifecycle lifecycle,
        @Nullable TaskInfo task) {

    public enum OwnerKind {
        /** Its controller is an EcsLikeService. */
        REPLICA,
        /** Its controller is a DaemonSet, whether or not the operator manages it. */
        DAEMON,
        MIRROR,
        OTHER
    }

    /**
     * What a pod reserves on its node. Pods of one template share one instance.
     *
     * @param antiAffinity its required terms, which also constrain other pods
     */
    public record Reservation(Resources requests, List<HostPort> ports, List<AffinityTerm> antiAffinity) {
        public static Reservation of(PodRequirements requirements) {
            return new Reservation(requirements.requests(), requirements.ports(), requirements.antiAffinity());
        }
    }

    public static String buildKey(String namespace, String name) {
        return namespace + "/" + name;
    }

    public String getKey() {
        return buildKey(namespace, name);
    }

    public Instant getCreationTime() {
        return lifecycle.createdAt();
    }

    public BindingState getBinding() {
        return lifecycle.binding();
    }

    public RuntimeStatus getStatus() {
        return lifecycle.status();
    }

    public boolean isReady() {
        return getStatus().readySince() != null;
    }

    public boolean isTerminating() {
        return terminatingUntil != null;
    }

    /**
     * Whether the phase is Succeeded or Failed. Only tasks stay cached after termination, and they reserve no
     * resources.
     */
    public boolean isTerminated() {
        return getStatus().terminationCause() != null;
    }

    public boolean isActive() {
        return !isTerminating() && !isTerminated();
    }

    /**
     * Whether kube-scheduler rejected the node that the pod is pinned to. Such a pod does not count for affinity or
     * spread on that node.
     */
    public boolean isPinRejected() {
        return getBinding() == BindingState.PIN_REJECTED;
    }

    /** Whether the pod prevents removal of its node. DaemonSet and mirror pods do not. */
    public boolean isWorkload() {
        return ownerKind == OwnerKind.REPLICA || ownerKind == OwnerKind.OTHER;
    }

    public TaskInfo asTask() {
        return requireNonNull(task, name);
    }

    public PodInfo withTerminatingUntil(Instant deadline) {
        return new PodInfo(
                namespace, name, uid, node, labels, reservation, ownerKind, ownerUid, deadline, lifecycle, task);
    }

    public PodInfo withBinding(@Nullable String newNode, BindingState binding) {
        return withLifecycle(newNode, new PodLifecycle(getCreationTime(), binding, getStatus()));
    }

    public PodInfo withStatus(RuntimeStatus status) {
        return withLifecycle(node, new PodLifecycle(getCreationTime(), getBinding(), status));
    }

    public PodInfo withTask(TaskInfo newTask) {
        return new PodInfo(
                namespace,
                name,
                uid,
                node,
                labels,
                reservation,
                ownerKind,
                ownerUid,
                terminatingUntil,
                lifecycle,
                newTask);
    }

    private PodInfo withLifecycle(@Nullable String newNode, PodLifecycle newLifecycle) {
        return new PodInfo(
                namespace,
                name,
                uid,
                newNode,
                labels,
                reservation,
                ownerKind,
                ownerUid,
                terminatingUntil,
                newLifecycle,
                task);
    }
}
