package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.RolloutStatus;
import io.ecslike.api.RulesStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotStatus;
import io.ecslike.model.WorkloadId;
import io.ecslike.reconcile.SyncResult.StatusUpdate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes one service's status when it differs from the last write, or when someone has cleared it. */
final class StatusWriter {
    /** Limits the writes that change only counts and messages, as while many tasks start. */
    private static final Duration MIN_COUNT_UPDATE_INTERVAL = Duration.ofSeconds(1);

    private final StatusSink statusSink;
    private final WorkloadId serviceId;
    private @Nullable ServiceStatus lastStatus;
    private Instant lastWriteTime = Instant.EPOCH;

    /** A write that failed may have been applied, so the next status is written even if it equals {@link #lastStatus}. */
    private boolean lastWriteFailed;

    /** The resource version that the last write was based on. A cached resource with this version does not show that write yet. */
    private @Nullable String versionBeforeLastWrite;

    StatusWriter(StatusSink statusSink, WorkloadId serviceId, @Nullable ServiceStatus storedStatus) {
        this.statusSink = statusSink;
        this.serviceId = serviceId;
        lastStatus = storedStatus;
    }

    boolean hasObservedGeneration(long generation) {
        return lastStatus != null && lastStatus.observedGeneration() == generation;
    }

    @Nullable
    RulesStatus findLastRules() {
        return lastStatus == null ? null : lastStatus.rules();
    }

    StatusUpdate updateStatus(StatusReport report, EcsLikeService resource, Instant now) {
        long generation = resource.getMetadata().getGeneration();
        String resourceVersion = resource.getMetadata().getResourceVersion();
        boolean mustWrite = lastWriteFailed
                || (!Objects.equals(resourceVersion, versionBeforeLastWrite)
                        && ServiceStatus.isCleared(lastStatus, resource.getStatus()));
        ServiceStatus previous = lastStatus;
        ServiceStatus current =
                new ServiceStatusBuilder(serviceId.name(), generation, previous, now).buildStatus(report);
        if (current.equals(previous) && !mustWrite) return new StatusUpdate(previous, current, false, null, null);
        Instant nextWriteTime = lastWriteTime.plus(MIN_COUNT_UPDATE_INTERVAL);
        if (previous != null
                && !mustWrite
                && nextWriteTime.isAfter(now)
                && UnthrottledFields.of(previous).equals(UnthrottledFields.of(current))) {
            return new StatusUpdate(previous, current, false, nextWriteTime, null);
        }
        try {
            statusSink.writeStatus(serviceId, current);
        } catch (ApiException e) {
            lastWriteFailed = true;
            return new StatusUpdate(previous, current, false, null, e);
        }
        lastWriteFailed = false;
        lastStatus = current;
        versionBeforeLastWrite = resourceVersion;
        lastWriteTime = now;
        return new StatusUpdate(previous, current, true, null, null);
    }

    /** The fields whose change is written at once: health checks read them, or a restart needs them. */
    private record UnthrottledFields(
            long observedGeneration,
            List<String> conditionStatuses,
            List<String> noticeReasons,
            @Nullable RulesStatus rules,
            @Nullable SpotStatus spot,
            @Nullable UnthrottledRolloutFields rollout) {
        static UnthrottledFields of(ServiceStatus status) {
            return new UnthrottledFields(
                    status.observedGeneration(),
                    status.conditions().stream()
                            .map(condition -> condition.type() + condition.status())
                            .toList(),
                    status.notices().stream().map(ServiceStatus.Notice::reason).toList(),
                    status.rules(),
                    status.spot(),
                    status.rollout() == null ? null : UnthrottledRolloutFields.of(status.rollout()));
        }
    }

    private record UnthrottledRolloutFields(
            String revision,
            RolloutStatus.State state,
            @Nullable String lastGoodRevision,
            int stoppedEarlyCount,
            int endedCount) {
        static UnthrottledRolloutFields of(RolloutStatus rollout) {
            return new UnthrottledRolloutFields(
                    rollout.revision(),
                    rollout.state(),
                    rollout.lastGoodRevision(),
                    rollout.stoppedEarlyCount(),
                    rollout.endedCount());
        }
    }
}
