package io.ecslike.model;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;

/**
 * A retry delay that doubles with each consecutive failure after the first {@code toleratedFailureCount}, up to {@code
 * maxDelay}.
 */
public final class ExponentialBackoff {
    private final Duration maxDelay;
    private final int toleratedFailureCount;
    private int failureCount;
    private Instant retryTime = Instant.MIN;

    public ExponentialBackoff(Duration maxDelay, int toleratedFailureCount) {
        this.maxDelay = maxDelay;
        this.toleratedFailureCount = toleratedFailureCount;
    }

    public void recordFailure(Instant now, Duration initialDelay) {
        int exponent = failureCount++ - toleratedFailureCount;
        if (exponent >= 0) {
            retryTime = now.plus(Comparators.min(maxDelay, initialDelay.multipliedBy(1L << Math.min(exponent, 20))));
        }
    }

    /** Returns a copy that has one more failure, for a holder that must not modify this back-off. */
    public ExponentialBackoff withFailure(Instant now, Duration initialDelay) {
        var copy = new ExponentialBackoff(maxDelay, toleratedFailureCount);
        copy.failureCount = failureCount;
        copy.recordFailure(now, initialDelay);
        return copy;
    }

    public void reset() {
        failureCount = 0;
        retryTime = Instant.MIN;
    }

    public Instant getRetryTime() {
        return retryTime;
    }

    public boolean isActiveAt(Instant now) {
        return retryTime.isAfter(now);
    }

    public boolean hasFailures() {
        return failureCount > 0;
    }
}
