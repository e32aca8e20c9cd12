package io.ecslike.simulation;

import io.ecslike.model.ApiResult;
import io.ecslike.reconcile.WatchHealth;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;

/** The faults of the fake API server. All are off by default. */
public final class FaultInjector {
    /** The probability that a request is rejected, loses its response, or is followed by an operator restart. */
    double faultRate;

    /** Admission rejects pods with this image. */
    public String rejectedImage = "";

    /** A mutating webhook adds a container with this memory request to every replica task. */
    public long injectedMebibytes;

    public boolean deniesRevisionWrites;
    public boolean deniesDaemonSetWrites;
    public boolean deniesStatusWrites;
    public boolean deniesRevisionPruning;

    /** The response to every pod delete, or null if deletes succeed. */
    public ApiResult podDeleteError;

    /** What the dry run of a pod with each image throws. */
    public final Map<String, RuntimeException> dryRunExceptionsByImage = new HashMap<>();

    public WatchHealth.WatchFailure watchFailure;

    private final Random random;
    private final Runnable restartOperator;

    FaultInjector(Random random, Runnable restartOperator) {
        this.random = random;
        this.restartOperator = restartOperator;
    }

    /** Runs {@code handler} unless the request is lost or rejected first. */
    ApiResult sendRequest(Supplier<ApiResult> handler) {
        double sample = faultRate == 0 ? 1 : random.nextDouble() / faultRate;
        if (sample < 0.15) return new ApiResult(429, "too many requests");
        if (sample < 0.3) return new ApiResult(500, "internal error");
        if (sample < 0.4) return new ApiResult(ApiResult.NO_RESPONSE, "the request was lost");
        ApiResult result = handler.get();
        if (sample < 0.7) return new ApiResult(ApiResult.NO_RESPONSE, "the response was lost");
        if (sample < 1) restartOperator.run();
        return result;
    }

    /** The injected container stays, since running pods have it. */
    public void clearFaults() {
        faultRate = 0;
        rejectedImage = "";
        deniesRevisionWrites = false;
        deniesDaemonSetWrites = false;
        deniesStatusWrites = false;
        deniesRevisionPruning = false;
        podDeleteError = null;
        dryRunExceptionsByImage.clear();
        watchFailure = null;
    }
}
