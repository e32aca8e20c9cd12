package io.ecslike.plan;

import org.jspecify.annotations.Nullable;

/** The planner state that cannot be derived from pods, and is stored in the service's status to survive a restart. */
public record PersistedState(@Nullable DeploymentState deployment, SpotFallbackState spotFallback) {
    public static final PersistedState NONE = new PersistedState(null, SpotFallbackState.NONE);
}
