package io.ecslike.plan;

import io.ecslike.model.ExponentialBackoff;
import java.time.Duration;
import java.time.Instant;

/** Delays a workload's evictions after one was denied, usually by a PodDisruptionBudget. Immutable. */
public final class EvictionBackoff {
    static final EvictionBackoff NONE = new EvictionBackoff(new ExponentialBackoff(Duration.ofSeconds(10), 0), "");

    private static final Duration INITIAL_DELAY = Duration.ofSeconds(1);

    private final ExponentialBackoff backoff;
    private final String errorMessage;

    private EvictionBackoff(ExponentialBackoff backoff, String errorMessage) {
        this.backoff = backoff;
        this.errorMessage = errorMessage;
    }

    public Instant getRetryTime() {
        return backoff.getRetryTime();
    }

    public boolean hasFailures() {
        return backoff.hasFailures();
    }

    public String getErrorMessage() {
        return errorMessage;
    }

    /** Ignores a failure during an active back-off, so the denied evictions of one plan count once. */
    EvictionBackoff withFailure(String message, Instant now) {
        return backoff.isActiveAt(now) ? this : new EvictionBackoff(backoff.withFailure(now, INITIAL_DELAY), message);
    }
}
