package io.ecslike.model;

/**
 * The label and annotation keys of task pods. Running pods keep them across operator upgrades, so their meaning must
 * not change.
 */
public final class MetadataKeys {
    public static final String PREFIX = "ecslike.io/";
    public static final String SCHEDULER_NAME = "ecslike";

    /** Label: the service's name. */
    public static final String SERVICE = PREFIX + "service";
    /** Label: the hash of the task definition and pod template. */
    public static final String REVISION = PREFIX + "revision";
    /** Label: excludes an unbound task from the scale subresource's selector. */
    public static final String WAITING = PREFIX + "waiting";
    /**
     * Label: the service's name, while distinctInstance is set. The anti-affinity term that selects it exists only for
     * node autoscalers.
     */
    public static final String DISTINCT = PREFIX + "distinct";

    /** Annotation, set by users: scale-in protection until this RFC 3339 time. */
    public static final String PROTECTED_UNTIL = PREFIX + "protected-until";
    /**
     * Annotation: the operator added the annotations that block node autoscaler disruption, and removes them when
     * protection ends.
     */
    public static final String PROTECTION_APPLIED = PREFIX + "guarded";
    /** Annotation: the time of the first eviction request for the task. */
    public static final String EVICTION_REQUESTED_AT = PREFIX + "eviction-asked-at";
    /** Annotation: the UID of the task that this one was started to replace, in a move. */
    public static final String REPLACES = PREFIX + "replaces";
    /** Annotation: the reason for the move. */
    public static final String MOVE_REASON = PREFIX + "move-reason";
    /** Annotation: the node chosen for a pod that kube-scheduler binds. */
    public static final String PINNED_TO = PREFIX + "pinned-to";
    /** Annotation: identifies the capacity that a waiting task requests. */
    public static final String CAPACITY_REQUEST = PREFIX + "asks-for";
    /** Annotation on the pod template: changing it forces a deployment. */
    public static final String RESTARTED_AT = PREFIX + "restarted-at";

    /** Annotation on an Eviction that the operator issues. Its replacement is already planned, so the webhook allows it. */
    public static final String OPERATOR_EVICTION = PREFIX + "replaced";

    private MetadataKeys() {}
}
