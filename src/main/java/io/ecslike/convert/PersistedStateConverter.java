package io.ecslike.convert;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Comparator.comparing;

import com.google.common.base.Ascii;
import io.ecslike.api.RolloutStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotStatus;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.SpotFallbackState;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotPool;
import io.ecslike.validation.NullSafeFields;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts between a service's status and the planner state that must survive an operator restart. */
public final class PersistedStateConverter {
    private PersistedStateConverter() {}

    public static PersistedState of(@Nullable ServiceStatus status) {
        if (status == null) return PersistedState.NONE;
        return new PersistedState(
                status.rollout() == null ? null : toDeploymentState(status.rollout()),
                status.spot() == null ? SpotFallbackState.NONE : toFallbackState(status.spot()));
    }

    public static RolloutStatus toStatus(DeploymentState deployment) {
        return new RolloutStatus(
                deployment.revision(),
                switch (deployment.state()) {
                    case IN_PROGRESS -> RolloutStatus.State.IN_PROGRESS;
                    case COMPLETED -> RolloutStatus.State.COMPLETED;
                    case FAILED -> RolloutStatus.State.FAILED;
                    case ROLLED_BACK -> RolloutStatus.State.ROLLED_BACK;
                },
                emptyToNull(deployment.lastGoodRevision()),
                deployment.startedAt().toString(),
                deployment.lastProgressAt().toString(),
                deployment.peakHealthyCount(),
                deployment.stoppedEarlyCount(),
                deployment.terminatedCount(),
                emptyToNull(Ascii.truncate(deployment.failureMessage(), 2000, "...")));
    }

    public static SpotStatus toStatus(SpotFallbackState fallbackState, PoolRanking ranking) {
        return new SpotStatus(
                ranking.listScoredPools().stream()
                        .limit(ServiceStatus.MAX_ENTRIES)
                        .map(entry -> new SpotStatus.RankedPool(
                                emptyToNull(entry.pool().instanceType()),
                                emptyToNull(entry.pool().zone()),
                                formatDecimal(entry.price()),
                                formatDecimal(entry.score()),
                                emptyToNull(entry.exclusionReason())))
                        .toList(),
                fallbackState.poolBackoffs().entrySet().stream()
                        .sorted(comparing(avoided -> avoided.getKey().getLabel()))
                        .limit(SpotStatus.MAX_AVOIDED)
                        .map(avoided -> new SpotStatus.AvoidedPool(
                                emptyToNull(avoided.getKey().instanceType()),
                                emptyToNull(avoided.getKey().zone()),
                                avoided.getValue().toString()))
                        .toList(),
                fallbackState.waitingSince() == null
                        ? null
                        : fallbackState.waitingSince().toString(),
                fallbackState.interrupted() ? true : null,
                fallbackState.lastUnavailableAt() == null
                        ? null
                        : fallbackState.lastUnavailableAt().toString());
    }

    private static DeploymentState toDeploymentState(RolloutStatus rollout) {
        return new DeploymentState(
                rollout.revision(),
                switch (rollout.state()) {
                    case IN_PROGRESS -> DeploymentState.RolloutState.IN_PROGRESS;
                    case COMPLETED -> DeploymentState.RolloutState.COMPLETED;
                    case FAILED -> DeploymentState.RolloutState.FAILED;
                    case ROLLED_BACK -> DeploymentState.RolloutState.ROLLED_BACK;
                },
                nullToEmpty(rollout.lastGoodRevision()),
                NullSafeFields.parseTimestamp(rollout.startedAt(), Instant.EPOCH),
                NullSafeFields.parseTimestamp(rollout.progressAt(), Instant.EPOCH),
                rollout.reachedCount(),
                rollout.stoppedEarlyCount(),
                rollout.endedCount(),
                nullToEmpty(rollout.cause()));
    }

    private static SpotFallbackState toFallbackState(SpotStatus spot) {
        Map<SpotPool, Instant> avoided = new HashMap<>();
        for (SpotStatus.AvoidedPool pool : spot.avoided()) {
            avoided.put(
                    new SpotPool(nullToEmpty(pool.instanceType()), nullToEmpty(pool.zone())),
                    NullSafeFields.parseTimestamp(pool.until(), Instant.EPOCH));
        }
        return new SpotFallbackState(
                NullSafeFields.parseTimestamp(spot.waitingSince()),
                Boolean.TRUE.equals(spot.interrupted()),
                avoided,
                NullSafeFields.parseTimestamp(spot.lastTroubleAt()));
    }

    private static @Nullable String formatDecimal(@Nullable BigDecimal number) {
        if (number == null) return null;
        BigDecimal rounded = number.round(MathContext.DECIMAL64).stripTrailingZeros();
        return Math.abs(rounded.scale()) < 20 ? rounded.toPlainString() : rounded.toString();
    }

    /** Empty fields are omitted on serialization, so they must be null to compare equal after a round trip. */
    private static @Nullable String emptyToNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
