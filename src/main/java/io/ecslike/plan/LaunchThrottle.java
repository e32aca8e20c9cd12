package io.ecslike.plan;

import io.ecslike.model.ApiResult;
import io.ecslike.model.ExponentialBackoff;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The back-offs that delay pod creation. They are per revision, so a failing revision never delays the replacement of
 * another revision's tasks. Immutable.
 */
public final class LaunchThrottle {
    static final LaunchThrottle NONE = new LaunchThrottle(Map.of(), Map.of());

    private static final Duration INITIAL_DELAY = Duration.ofSeconds(1);

    /**
     * The 27-minute maximum matches ECS. The first 2 launch failures (such as lost races with kube-scheduler) cause no
     * service-wide delay; {@link NodeBackoff} handles them.
     */
    private static final ExponentialBackoff INITIAL_LAUNCH_BACKOFF = new ExponentialBackoff(Duration.ofMinutes(27), 2);

    private static final ExponentialBackoff INITIAL_CREATE_BACKOFF = new ExponentialBackoff(Duration.ofMinutes(1), 0);

    private final Map<String, ExponentialBackoff> launchBackoffsByRevision;
    private final Map<String, CreateError> createErrorsByRevision;

    /** The API server's latest rejection of a create. */
    record CreateError(ExponentialBackoff backoff, String message, boolean quotaExceeded) {}

    private LaunchThrottle(
            Map<String, ExponentialBackoff> launchBackoffsByRevision, Map<String, CreateError> createErrorsByRevision) {
        this.launchBackoffsByRevision = launchBackoffsByRevision;
        this.createErrorsByRevision = createErrorsByRevision;
    }

    /** Whether a ResourceQuota rejected the last create. Stopping an outdated task early may then free the quota. */
    public boolean isQuotaExceeded(String revision) {
        CreateError error = createErrorsByRevision.get(revision);
        return error != null && error.quotaExceeded();
    }

    Instant getLaunchRetryTime(String revision) {
        return getLaunchBackoff(revision).getRetryTime();
    }

    @Nullable
    CreateError findActiveCreateError(String revision, Instant now) {
        CreateError error = createErrorsByRevision.get(revision);
        return error != null && error.backoff().isActiveAt(now) ? error : null;
    }

    LaunchThrottle withLaunchFailure(String revision, Instant now) {
        ExponentialBackoff backoff = getLaunchBackoff(revision).withFailure(now, INITIAL_DELAY);
        return new LaunchThrottle(copyWith(launchBackoffsByRevision, revision, backoff), createErrorsByRevision);
    }

    LaunchThrottle withoutLaunchFailures(String revision) {
        return new LaunchThrottle(copyWith(launchBackoffsByRevision, revision, null), createErrorsByRevision);
    }

    /** Ignores an error during an active back-off, so the failed creates of one plan count once. */
    LaunchThrottle withCreateError(String revision, ApiResult result, Instant now) {
        CreateError previous = createErrorsByRevision.get(revision);
        ExponentialBackoff backoff = previous == null ? INITIAL_CREATE_BACKOFF : previous.backoff();
        if (backoff.isActiveAt(now)) return this;
        return replaceCreateError(
                revision,
                new CreateError(backoff.withFailure(now, INITIAL_DELAY), result.message(), result.isQuotaExceeded()));
    }

    LaunchThrottle withoutCreateError(String revision) {
        return createErrorsByRevision.containsKey(revision) ? replaceCreateError(revision, null) : this;
    }

    /** Clears {@link #isQuotaExceeded} and keeps the back-off, so each rejection stops at most one task. */
    LaunchThrottle withQuotaErrorHandled(String revision) {
        CreateError error = createErrorsByRevision.get(revision);
        return error == null
                ? this
                : replaceCreateError(revision, new CreateError(error.backoff(), error.message(), false));
    }

    private ExponentialBackoff getLaunchBackoff(String revision) {
        return launchBackoffsByRevision.getOrDefault(revision, INITIAL_LAUNCH_BACKOFF);
    }

    private LaunchThrottle replaceCreateError(String revision, @Nullable CreateError error) {
        return new LaunchThrottle(launchBackoffsByRevision, copyWith(createErrorsByRevision, revision, error));
    }

    /** A null {@code value} removes the entry. */
    private static <V> Map<String, V> copyWith(Map<String, V> valuesByRevision, String revision, @Nullable V value) {
        Map<String, V> copy = new HashMap<>(valuesByRevision);
        if (value == null) copy.remove(revision);
        else copy.put(revision, value);
        return Map.copyOf(copy);
    }
}
