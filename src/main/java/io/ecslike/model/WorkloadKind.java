package io.ecslike.model;

/** The kind of resource whose pods are placed. Workloads of different kinds may have the same name. */
public enum WorkloadKind {
    SERVICE("EcsLikeService");

    private final String resourceKind;

    WorkloadKind(String resourceKind) {
        this.resourceKind = resourceKind;
    }

    /** The {@code kind} in owner references and events. */
    public String resourceKind() {
        return resourceKind;
    }
}
