package io.ecslike.plan;

import io.ecslike.spot.SpotPool;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state of a service's spot requests and on-demand fallback. Persisted in the service's status.
 *
 * @param waitingSince when tasks first found no feasible spot node; null if no task lacks one
 * @param interrupted whether the waiting tasks replace interrupted tasks, in which case fallback is immediate
 * @param poolBackoffs for each pool that timed out or interrupted a node, the time until which it is not requested
 * @param lastUnavailableAt when spot capacity was last lost or insufficient
 */
public record SpotFallbackState(
        @Nullable Instant waitingSince,
        boolean interrupted,
        Map<SpotPool, Instant> poolBackoffs,
        @Nullable Instant lastUnavailableAt) {
    public static final SpotFallbackState NONE = new SpotFallbackState(null, false, Map.of(), null);
}
