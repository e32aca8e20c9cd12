package io.ecslike.policy;

import io.ecslike.placement.Constraints;
import io.ecslike.placement.Strategy;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.spot.SpotRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The effective rules of one service: its declared rules merged with its policies' defaults and requirements.
 *
 * @param strategies empty for a daemon service
 * @param zoneRebalancing false where ECS does not allow it
 * @param providers the capacity provider strategy; empty if there is none
 * @param sources for each field that a policy supplied, that policy's name
 */
public record EffectiveRules(
        List<Strategy> strategies,
        Constraints constraints,
        AttributeResolver attributes,
        DeploymentLimits deploymentLimits,
        boolean zoneRebalancing,
        boolean strategyRebalancing,
        @Nullable SpotRules spot,
        List<ResolvedCapacityProvider> providers,
        MoveBudget moveBudget,
        Map<String, String> sources) {

    public record DeploymentLimits(
            int minimumHealthyPercent, int maximumPercent, boolean circuitBreaker, boolean rollback) {
        public static final DeploymentLimits REPLICA = new DeploymentLimits(100, 200, false, false);
        public static final DeploymentLimits DAEMON = new DeploymentLimits(0, 100, false, false);

        public int getMinimumHealthyCount(int desiredCount) {
            return Math.ceilDiv(desiredCount * minimumHealthyPercent, 100);
        }

        public int getMaximumRunningCount(int desiredCount) {
            return desiredCount * maximumPercent / 100;
        }
    }

    /** Returns null if spot is unset or disabled. */
    public @Nullable SpotRules findEnabledSpotRules() {
        return spot != null && spot.enabled() ? spot : null;
    }

    public record ResolvedCapacityProvider(String name, Expression nodeExpression, int base, int weight) {}

    /**
     * Services with the same {@code scope} share one budget. The scope is the name of the policy that set the budget,
     * or empty for the default.
     */
    public record MoveBudget(String scope, int maxConcurrent, Duration minTaskAge) {
        public static final MoveBudget DEFAULT = new MoveBudget("", 5, Duration.ofMinutes(5));
    }
}
