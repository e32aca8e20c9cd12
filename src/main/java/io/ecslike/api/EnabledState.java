package io.ecslike.api;

/** A boolean setting in ECS format. */
public enum EnabledState {
    ENABLED,
    DISABLED
}
