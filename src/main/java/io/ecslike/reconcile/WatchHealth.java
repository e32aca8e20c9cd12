package io.ecslike.reconcile;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Whether the caches follow the API server. Nothing is planned from a stale cache. */
public interface WatchHealth {
    /** Returns the oldest failure among the watches that are down, or null if all are up. */
    @Nullable
    WatchFailure findWatchFailure();

    record WatchFailure(String resource, Instant since, String message) {}
}
