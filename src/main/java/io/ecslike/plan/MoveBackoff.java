package io.ecslike.plan;

import io.ecslike.model.ExponentialBackoff;
import java.time.Duration;
import java.time.Instant;

/** Delays a service's moves after one was abandoned, or after no node was provisioned for one. Immutable. */
public final class MoveBackoff {
    private static final Duration INITIAL_DELAY = Duration.ofMinutes(5);

    static final MoveBackoff NONE = new MoveBackoff(
            new ExponentialBackoff(Duration.ofHours(4), 0), new ExponentialBackoff(Duration.ofHours(1), 0));

    private final ExponentialBackoff moveBackoff;
    private final ExponentialBackoff capacityRequestBackoff;

    private MoveBackoff(ExponentialBackoff moveBackoff, ExponentialBackoff capacityRequestBackoff) {
        this.moveBackoff = moveBackoff;
        this.capacityRequestBackoff = capacityRequestBackoff;
    }

    /** Returns the earliest time at which a move may start. */
    public Instant getRetryTime() {
        return moveBackoff.getRetryTime();
    }

    /** Returns the earliest time at which a waiting pod may request a node for a move. */
    public Instant getCapacityRequestRetryTime() {
        return capacityRequestBackoff.getRetryTime();
    }

    public MoveBackoff withCapacityRequestTimeout(Instant now, Duration timeout) {
        return new MoveBackoff(moveBackoff, capacityRequestBackoff.withFailure(now, timeout));
    }

    public MoveBackoff withoutCapacityRequestTimeouts() {
        return new MoveBackoff(moveBackoff, NONE.capacityRequestBackoff);
    }

    MoveBackoff withAbandonedMove(Instant now) {
        return new MoveBackoff(moveBackoff.withFailure(now, INITIAL_DELAY), capacityRequestBackoff);
    }

    MoveBackoff withoutAbandonedMoves() {
        return new MoveBackoff(NONE.moveBackoff, capacityRequestBackoff);
    }
}
