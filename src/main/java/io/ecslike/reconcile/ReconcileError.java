package io.ecslike.reconcile;

/** A failure of the operator's own requests: the reason and message of the {@code ReconcileError} condition. */
public record ReconcileError(String reason, String message) {
    public static final String WATCH_FAILED = "WatchFailed";
    public static final String READ_FAILED = "ReadFailed";
    public static final String POD_WRITE_FAILED = "PodWriteFailed";
    public static final String DAEMON_SET_WRITE_FAILED = "DaemonSetWriteFailed";
    public static final String REVISION_WRITE_FAILED = "RevisionWriteFailed";

    public static final String UNEXPECTED_ERROR = "UnexpectedError";

    /** Appears only in metrics and logs, since the condition cannot be written. */
    public static final String STATUS_WRITE_FAILED = "StatusWriteFailed";
}
