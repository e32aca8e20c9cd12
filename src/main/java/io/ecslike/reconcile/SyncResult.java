package io.ecslike.reconcile;

import io.ecslike.api.ServiceStatus;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The result of {@link ServiceSyncer#syncService}. */
public sealed interface SyncResult {
    /** When to reconcile again if no event comes first; null if only an event can change the plan. */
    @Nullable
    Instant requeueAt();

    /** Nothing was done, because the caches are not current. */
    record Deferred(Instant requeueAt) implements SyncResult {}

    /** The status was computed. The caller retries with back-off if {@link StatusUpdate#error} is set. */
    record Completed(
            StatusReport report,
            StatusUpdate statusUpdate,
            @Nullable Instant requeueAt) implements SyncResult {}

    /**
     * One attempt to bring the stored status up to date.
     *
     * @param written false if {@code current} was already stored, its write was deferred, or the write failed
     * @param deferredUntil the scheduled time of a deferred write
     * @param error why the write failed
     */
    record StatusUpdate(
            @Nullable ServiceStatus previous,
            ServiceStatus current,
            boolean written,
            @Nullable Instant deferredUntil,
            @Nullable ApiException error) {}
}
