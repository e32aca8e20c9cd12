package io.ecslike.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The pod's observed status.
 *
 * @param readySince when the Ready condition became true; null unless it is true
 * @param runningSince the pod's start time; null until one of its app containers has started
 * @param unreadySince when the Ready condition became false, which first happens when a kubelet accepts the pod
 * @param restartCount the highest restart count of any container
 * @param startFailed a container is waiting because of an error, such as a failed image pull
 * @param detail the error message from the kubelet or scheduler; empty if there is none
 */
public record RuntimeStatus(
        @Nullable Instant readySince,
        @Nullable Instant runningSince,
        @Nullable Instant unreadySince,
        int restartCount,
        boolean startFailed,
        @Nullable TerminationCause terminationCause,
        String detail) {
    public static final RuntimeStatus INITIAL = new RuntimeStatus(null, null, null, 0, false, null, "");
}
