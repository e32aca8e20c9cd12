package io.ecslike.policy;

import io.ecslike.placement.Strategy;
import io.ecslike.spot.SpotRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields that a service may set and a policy may default. Null means unset. */
public record OverridableRules(
        @Nullable List<Strategy> strategies,
        EffectiveRules.@Nullable DeploymentLimits deploymentLimits,
        @Nullable Boolean zoneRebalancing,
        @Nullable Boolean strategyRebalancing,
        @Nullable SpotRules spot) {
    public static final OverridableRules NONE = new OverridableRules(null, null, null, null, null);
}
