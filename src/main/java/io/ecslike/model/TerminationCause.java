package io.ecslike.model;

/** Why a pod reached the phase Succeeded or Failed. */
public enum TerminationCause {
    /** The node rejected or evicted the pod, or shut down. This is not a task failure. */
    REJECTED,
    EXITED
}
