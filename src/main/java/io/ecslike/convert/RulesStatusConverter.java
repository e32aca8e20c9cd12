package io.ecslike.convert;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Ascii;
import io.ecslike.api.PlacementConstraint;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.PlacementStrategy;
import io.ecslike.api.RulesStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotSpec;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.Strategy;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.policy.OverridableRules;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.query.QueryException;
import io.ecslike.spot.SpotRules;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.NullSafeFields;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts between a service's effective rules and {@code status.rules}, from which they are restored after a restart. */
public final class RulesStatusConverter {
    private static final String DISTINCT_INSTANCE = "distinctInstance";
    private static final String POLICY_SEPARATOR = " from policy ";

    /** Matches {@code type} and {@code type(argument)}, each with an optional policy name. */
    private static final Pattern LABEL_PATTERN =
            Pattern.compile("(?s)(?<type>\\w+)(\\((?<argument>.*)\\))?(" + POLICY_SEPARATOR + "(?<policy>[^)]+))?");

    private RulesStatusConverter() {}

    public static RulesStatus toStatus(EffectiveRules rules, Duration minReady) {
        List<String> constraints = new ArrayList<>();
        if (rules.constraints().distinctInstance()) constraints.add(DISTINCT_INSTANCE);
        for (Constraints.MemberOf memberOf : rules.constraints().memberOf()) {
            constraints.add("memberOf(" + memberOf.expression().getText() + ")"
                    + (memberOf.policy().isEmpty() ? "" : POLICY_SEPARATOR + memberOf.policy()));
        }
        // Every mapped attribute has a source, so the limit on sources covers attributes too.
        boolean complete = constraints.size() <= ServiceStatus.MAX_ENTRIES
                && rules.sources().size() <= ServiceStatus.MAX_ENTRIES;
        return new RulesStatus(
                rules.strategies().stream().map(Strategy::getLabel).toList(),
                constraints.stream().limit(ServiceStatus.MAX_ENTRIES).toList(),
                rules.deploymentLimits().minimumHealthyPercent(),
                rules.deploymentLimits().maximumPercent(),
                (int) minReady.toSeconds(),
                rules.deploymentLimits().circuitBreaker(),
                rules.deploymentLimits().rollback(),
                rules.zoneRebalancing(),
                rules.strategyRebalancing(),
                rules.moveBudget().maxConcurrent(),
                (int) rules.moveBudget().minTaskAge().toSeconds(),
                new TreeMap<>(rules.sources())
                        .entrySet().stream()
                                .limit(ServiceStatus.MAX_ENTRIES)
                                .map(source -> new RulesStatus.RuleSource(
                                        Ascii.truncate(source.getKey(), 512, "..."), source.getValue()))
                                .toList(),
                rules.spot() == null ? null : toSpotSpec(rules.spot()),
                rules.providers().stream()
                        .map(provider -> new RulesStatus.ResolvedProvider(
                                provider.name(),
                                provider.nodeExpression().getText(),
                                provider.base(),
                                provider.weight()))
                        .toList(),
                complete ? rules.attributes().labels() : Map.of(),
                complete);
    }

    /** Returns null if {@code status} is incomplete, or has been edited into something that does not parse. */
    public static @Nullable EffectiveRules toRules(RulesStatus status) {
        if (!status.complete()) return null;
        try {
            return parseRules(status);
        } catch (InvalidSpecException | QueryException _) {
            return null;
        }
    }

    private static EffectiveRules parseRules(RulesStatus status) {
        RuleParser parser = new RuleParser(new FieldErrors());
        List<PlacementStrategy> strategySpecs = status.placementStrategy().stream()
                .map(RulesStatusConverter::matchLabel)
                .map(label -> new PlacementStrategy(label.group("type"), label.group("argument")))
                .toList();
        OverridableRules parsed = parser.parseOverridableRules(
                "status.rules",
                new PlacementPolicySpec.Defaults(strategySpecs, null, null, null, status.spot()),
                EffectiveRules.DeploymentLimits.REPLICA);
        Constraints constraints = Constraints.NONE;
        for (String text : status.placementConstraints()) {
            Matcher label = matchLabel(text);
            constraints = constraints.and(parser.parseConstraints(
                    "status.rules.placementConstraints",
                    List.of(new PlacementConstraint(label.group("type"), label.group("argument"))),
                    NullSafeFields.emptyIfNull(label.group("policy"))));
        }
        parser.errors().throwIfAny();
        Map<String, String> sources = status.sources().stream()
                .collect(toMap(RulesStatus.RuleSource::field, RulesStatus.RuleSource::policy, (first, _) -> first));
        return new EffectiveRules(
                requireNonNullElse(parsed.strategies(), List.of()),
                constraints,
                new AttributeResolver(status.attributes()),
                new EffectiveRules.DeploymentLimits(
                        status.minimumHealthyPercent(),
                        status.maximumPercent(),
                        status.circuitBreaker(),
                        status.rollback()),
                status.availabilityZoneRebalancing(),
                status.strategyRebalancing(),
                parsed.spot(),
                status.capacityProviders().stream()
                        .map(provider -> new EffectiveRules.ResolvedCapacityProvider(
                                provider.name(),
                                Expression.parse(provider.expression()),
                                provider.base(),
                                provider.weight()))
                        .toList(),
                new EffectiveRules.MoveBudget(
                        sources.getOrDefault("moves", ""),
                        status.maxConcurrentMoves(),
                        Duration.ofSeconds(status.minTaskAgeSeconds())),
                sources);
    }

    private static Matcher matchLabel(String label) {
        Matcher matcher = LABEL_PATTERN.matcher(label);
        if (!matcher.matches()) {
            throw new InvalidSpecException("status.rules", "is not a strategy or constraint: " + label);
        }
        return matcher;
    }

    private static SpotSpec toSpotSpec(SpotRules spot) {
        List<SpotSpec.InstanceType> types = spot.types().stream()
                .map(type -> new SpotSpec.InstanceType(type.name(), type.selectionFactor(), type.maxPrice()))
                .toList();
        return new SpotSpec(
                spot.enabled(),
                spot.market(),
                types.isEmpty() ? null : types,
                spot.onDemandBase(),
                spot.onDemandPercentage(),
                spot.fallbackEnabled() ? SpotSpec.Fallback.ON_DEMAND : SpotSpec.Fallback.WAIT,
                (int) spot.fallbackAfter().toSeconds(),
                (int) spot.poolTimeout().toSeconds());
    }
}
