package io.ecslike.convert;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import io.ecslike.api.DeploymentConfiguration;
import io.ecslike.api.EnabledState;
import io.ecslike.api.PlacementConstraint;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.PlacementStrategy;
import io.ecslike.api.SpotSpec;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.Strategy;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.policy.OverridableRules;
import io.ecslike.query.Expression;
import io.ecslike.query.QueryException;
import io.ecslike.spot.SpotRules;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.NullSafeFields;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Parses the rule fields common to services and policies. Invalid entries are recorded in {@code errors} and skipped.
 */
record RuleParser(FieldErrors errors) {
    OverridableRules parseOverridableRules(
            String path, PlacementPolicySpec.Defaults spec, EffectiveRules.DeploymentLimits defaultLimits) {
        return new OverridableRules(
                parseStrategies(path + ".placementStrategy", spec.placementStrategy()),
                parseDeploymentLimits(spec.deploymentConfiguration(), defaultLimits),
                toBoolean(spec.availabilityZoneRebalancing()),
                toBoolean(spec.strategyRebalancing()),
                parseSpotRules(spec.spot()));
    }

    Constraints parseConstraints(String path, List<PlacementConstraint> constraintSpecs, String policyName) {
        boolean distinctInstance = false;
        List<Constraints.MemberOf> memberOf = new ArrayList<>();
        for (int i = 0; i < constraintSpecs.size(); i++) {
            String field = FieldErrors.formatItemPath(path, i);
            String text = NullSafeFields.emptyIfNull(constraintSpecs.get(i).expression());
            switch (Ascii.toLowerCase(constraintSpecs.get(i).type())) {
                case "distinctinstance" -> {
                    distinctInstance = true;
                    errors.require(text.isEmpty(), field + ".expression", PlacementConstraint.NO_EXPRESSION);
                }
                case "memberof" -> {
                    if (text.isEmpty()) {
                        errors.add(field + ".expression", PlacementConstraint.NEEDS_EXPRESSION);
                    } else {
                        parseExpression(field + ".expression", text)
                                .ifPresent(parsed -> memberOf.add(new Constraints.MemberOf(parsed, policyName)));
                    }
                }
                default -> errors.add(field + ".type", PlacementConstraint.TYPES);
            }
        }
        return new Constraints(distinctInstance, memberOf);
    }

    Optional<Expression> parseExpression(String field, String text) {
        try {
            return Optional.of(Expression.parse(text));
        } catch (QueryException e) {
            errors.add(field, NullSafeFields.emptyIfNull(e.getMessage()));
            return Optional.empty();
        }
    }

    /** Returns null for an empty list, which ECS treats as unset. */
    private @Nullable List<Strategy> parseStrategies(String path, List<PlacementStrategy> strategySpecs) {
        List<Strategy> chain = new ArrayList<>();
        for (int i = 0; i < strategySpecs.size(); i++) {
            String stepPath = FieldErrors.formatItemPath(path, i);
            String field = NullSafeFields.emptyIfNull(strategySpecs.get(i).field());
            switch (Ascii.toLowerCase(strategySpecs.get(i).type())) {
                case "binpack" ->
                    parseBinpack(field)
                            .ifPresentOrElse(
                                    chain::add,
                                    () -> errors.add(stepPath + ".field", PlacementStrategy.BINPACK_FIELDS));
                case "spread" ->
                    parseSpread(field)
                            .ifPresentOrElse(
                                    chain::add, () -> errors.add(stepPath + ".field", PlacementStrategy.SPREAD_FIELDS));
                case "random" -> chain.add(new Strategy.RandomStrategy());
                default -> errors.add(stepPath + ".type", PlacementStrategy.TYPES);
            }
        }
        return chain.isEmpty() ? null : List.copyOf(chain);
    }

    private static Optional<Strategy> parseBinpack(String field) {
        return Arrays.stream(Strategy.BinpackResource.values())
                .filter(resource -> Ascii.equalsIgnoreCase(resource.serializedName(), field))
                .findFirst()
                .map(Strategy.Binpack::new);
    }

    private static Optional<Strategy> parseSpread(String field) {
        if (List.of("instanceid", "host").contains(Ascii.toLowerCase(field))) {
            return Optional.of(new Strategy.SpreadByInstance());
        }
        if (!field.matches(PlacementStrategy.ATTRIBUTE_FIELD)) return Optional.empty();
        return Optional.of(new Strategy.SpreadByAttribute(field.substring(field.indexOf(':') + 1)));
    }

    private static EffectiveRules.@Nullable DeploymentLimits parseDeploymentLimits(
            @Nullable DeploymentConfiguration configuration, EffectiveRules.DeploymentLimits defaults) {
        if (configuration == null) return null;
        DeploymentConfiguration.CircuitBreaker breaker = configuration.deploymentCircuitBreaker();
        boolean circuitBreakerEnabled = breaker != null && requireNonNullElse(breaker.enable(), false);
        boolean rollbackEnabled = breaker != null && requireNonNullElse(breaker.rollback(), false);
        return new EffectiveRules.DeploymentLimits(
                requireNonNullElse(configuration.minimumHealthyPercent(), defaults.minimumHealthyPercent()),
                requireNonNullElse(configuration.maximumPercent(), defaults.maximumPercent()),
                circuitBreakerEnabled,
                circuitBreakerEnabled && rollbackEnabled);
    }

    private static @Nullable Boolean toBoolean(@Nullable EnabledState state) {
        return state == null ? null : state == EnabledState.ENABLED;
    }

    private static @Nullable SpotRules parseSpotRules(@Nullable SpotSpec spotSpec) {
        if (spotSpec == null) return null;
        List<SpotRules.InstanceTypeRule> types = NullSafeFields.listNonNull(spotSpec.instanceTypes()).stream()
                .map(type -> new SpotRules.InstanceTypeRule(
                        type.name(), requireNonNullElse(type.selectionFactor(), BigDecimal.ONE), type.maxPrice()))
                .toList();
        return new SpotRules(
                requireNonNullElse(spotSpec.enabled(), true),
                requireNonNullElse(spotSpec.market(), "default"),
                types,
                requireNonNullElse(spotSpec.onDemandBase(), 0),
                requireNonNullElse(spotSpec.onDemandPercentage(), 0),
                spotSpec.fallback() != SpotSpec.Fallback.WAIT,
                Duration.ofSeconds(requireNonNullElse(spotSpec.fallbackAfterSeconds(), 120)),
                Duration.ofSeconds(requireNonNullElse(spotSpec.poolTimeoutSeconds(), 180)));
    }
}
