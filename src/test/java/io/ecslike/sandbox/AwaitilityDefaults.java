package io.ecslike.sandbox;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Awaitility with defaults for a control plane on a loaded machine: a 90 s timeout and a 100 ms poll interval. */
public final class AwaitilityDefaults {
    private AwaitilityDefaults() {}

    public static ConditionFactory await(String description) {
        return Awaitility.await(description)
                .atMost(Duration.ofSeconds(90))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }
}
