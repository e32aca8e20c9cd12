package io.ecslike.operator.leader;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import java.time.Duration;

/**
 * Measures how long a replica's watches have been down while the API server responds to its lease requests. An API server
 * outage does not count, because no other replica could do better. One thread records; any thread may read.
 */
final class WatchFailureTimer {
    /** What to do about a failure. Each step other than {@code NONE} is returned once, in this order. */
    enum Step {
        NONE,
        /** At half the timeout, which leaves the other half to write every service's status. */
        REPORT_IN_STATUS,
        END_TERM
    }

    private final Duration timeout;
    private final Stopwatch failureTime;
    private boolean reported;
    private volatile boolean timedOut;

    WatchFailureTimer(Duration timeout, Ticker ticker) {
        this.timeout = timeout;
        failureTime = Stopwatch.createUnstarted(ticker);
    }

    /** Remains true across terms, until the watches recover. */
    boolean hasTimedOut() {
        return timedOut;
    }

    void recordHealthyWatches() {
        recordApiServerOutage();
        timedOut = false;
    }

    void recordApiServerOutage() {
        failureTime.reset();
        reported = false;
    }

    Step recordWatchFailure() {
        if (timedOut) return Step.NONE;
        if (!failureTime.isRunning()) failureTime.start();
        if (failureTime.elapsed().compareTo(reported ? timeout : timeout.dividedBy(2)) < 0) return Step.NONE;
        timedOut = reported;
        reported = true;
        return timedOut ? Step.END_TERM : Step.REPORT_IN_STATUS;
    }
}
