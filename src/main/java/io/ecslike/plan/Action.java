package io.ecslike.plan;

import io.ecslike.model.BindingState;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import java.util.Set;

/** A single API write to one pod. The planner has already applied its result to the ClusterState. */
public sealed interface Action {
    /** The expected state of the pod after the write. */
    PodInfo pod();

    /** Whether {@code observedPod}, the API server's pod of the same name, reflects or supersedes this write. */
    boolean isObservedIn(PodInfo observedPod);

    /** Whether this write assigns a task to a node. */
    default boolean placesTask() {
        return switch (this) {
            case CreatePod _, BindPod _ -> pod().node() != null;
            case StopPod _, PatchPod _ -> false;
        };
    }

    /**
     * Creates a task's pod: bound to a node, pinned to a node, or waiting without one.
     *
     * @param affinity the service's placement constraints as node affinity, for node autoscalers
     */
    record CreatePod(PodInfo pod, NodeSelector affinity, ActionReason reason) implements Action {
        @Override
        public boolean isObservedIn(PodInfo observedPod) {
            return true;
        }
    }

    /** Binds a waiting task to a node. */
    record BindPod(PodInfo pod, ActionReason reason) implements Action {
        @Override
        public boolean isObservedIn(PodInfo observedPod) {
            return isSuperseded(pod, observedPod) || observedPod.getBinding() == BindingState.BOUND;
        }
    }

    /**
     * Stops a task.
     *
     * @param evict whether to use the Eviction API, which enforces PodDisruptionBudgets, instead of a delete
     */
    record StopPod(PodInfo pod, ActionReason reason, boolean evict) implements Action {
        @Override
        public boolean isObservedIn(PodInfo observedPod) {
            return isSuperseded(pod, observedPod);
        }
    }

    /**
     * Updates a task's labels, annotations and PodScheduled condition.
     *
     * @param previousFlags the metadata flags before the write
     * @param unschedulableMessage the message of the PodScheduled condition
     */
    record PatchPod(PodInfo pod, Set<TaskInfo.MetadataFlag> previousFlags, String unschedulableMessage)
            implements Action {
        @Override
        public boolean isObservedIn(PodInfo observedPod) {
            return isSuperseded(pod, observedPod)
                    || (observedPod.asTask().flags().equals(pod.asTask().flags())
                            && hasExpectedLabels(observedPod, pod.asTask().revision()));
        }
    }

    /** Whether the pod's service label names its service and its revision label equals {@code revision}. */
    static boolean hasExpectedLabels(PodInfo pod, String revision) {
        return pod.asTask().service().equals(pod.labels().get(MetadataKeys.SERVICE))
                && pod.asTask().revision().equals(revision);
    }

    private static boolean isSuperseded(PodInfo pod, PodInfo observedPod) {
        return !observedPod.uid().equals(pod.uid()) || observedPod.isTerminating() || observedPod.task() == null;
    }
}
