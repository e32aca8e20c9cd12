package io.ecslike.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.ecslike.model.LabelSelector;
import io.ecslike.model.NodeProvider;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.Strategy;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Merges a service's declared rules with the policies that select its namespace. */
public final class PolicyMerger {

    private final DeclaredRules declaredRules;
    private final List<Policy> policies;
    private final SortedMap<String, String> sources = new TreeMap<>();

    private PolicyMerger(DeclaredRules declaredRules, Collection<Policy> policies) {
        this.declaredRules = declaredRules;
        this.policies = policies.stream().sorted(Policy.PRECEDENCE).toList();
    }

    /**
     * Returns the effective rules. The order of {@code applicablePolicies} does not matter.
     *
     * @throws AttributeConflictException if the policies map an attribute of a required constraint differently
     */
    public static EffectiveRules mergeRules(DeclaredRules declaredRules, Collection<Policy> applicablePolicies) {
        PolicyMerger merger = new PolicyMerger(declaredRules, applicablePolicies);
        return declaredRules.daemon() ? merger.mergeDaemonRules() : merger.mergeReplicaRules();
    }

    /** Recovers the declared rules that {@code rules} were merged from. Built-in defaults and distinctInstance count as declared. */
    public static DeclaredRules extractDeclaredRules(EffectiveRules rules, boolean daemon) {
        Set<String> policyFields = rules.sources().keySet();
        var overridableRules = new OverridableRules(
                policyFields.contains("placementStrategy") || rules.strategies().isEmpty() ? null : rules.strategies(),
                policyFields.contains("deploymentConfiguration") ? null : rules.deploymentLimits(),
                policyFields.contains("availabilityZoneRebalancing") ? null : rules.zoneRebalancing(),
                policyFields.contains("strategyRebalancing") ? null : rules.strategyRebalancing(),
                policyFields.contains("spot") ? null : rules.spot());
        var constraints = new Constraints(
                rules.constraints().distinctInstance(),
                rules.constraints().memberOf().stream()
                        .filter(memberOf -> memberOf.policy().isEmpty())
                        .toList());
        return new DeclaredRules(
                daemon,
                overridableRules,
                constraints,
                rules.providers().stream()
                        .map(provider -> new DeclaredRules.DeclaredCapacityProvider(
                                provider.name(), provider.base(), provider.weight()))
                        .toList());
    }

    /** Policy defaults apply only to replica services: a daemon service has no strategy, spot rules or surge. */
    private EffectiveRules mergeDaemonRules() {
        EffectiveRules.DeploymentLimits limits = requireNonNullElse(
                declaredRules.overridableRules().deploymentLimits(), EffectiveRules.DeploymentLimits.DAEMON);
        return new EffectiveRules(
                List.of(),
                mergeConstraints(),
                buildAttributeResolver(),
                limits,
                false,
                false,
                null,
                List.of(),
                resolveMoveBudget(),
                Collections.unmodifiableMap(sources));
    }

    private EffectiveRules mergeReplicaRules() {
        List<Strategy> strategies = resolveSetting("placementStrategy", OverridableRules::strategies)
                .orElse(Strategy.DEFAULT);
        EffectiveRules.DeploymentLimits limits = resolveSetting(
                        "deploymentConfiguration", OverridableRules::deploymentLimits)
                .orElse(EffectiveRules.DeploymentLimits.REPLICA);
        Constraints constraints = mergeConstraints();
        boolean canRebalanceZones = strategies.getFirst().equals(Strategy.ZONE_SPREAD)
                && limits.maximumPercent() > 100
                && !constraints.referencesAttribute(AttributeResolver.AVAILABILITY_ZONE);
        return new EffectiveRules(
                strategies,
                constraints,
                buildAttributeResolver(),
                limits,
                canRebalanceZones
                        && resolveSetting("availabilityZoneRebalancing", OverridableRules::zoneRebalancing)
                                .orElse(true),
                resolveSetting("strategyRebalancing", OverridableRules::strategyRebalancing)
                        .orElse(false),
                declaredRules.capacityProviders().isEmpty()
                        ? resolveSetting("spot", OverridableRules::spot).orElse(null)
                        : null,
                declaredRules.capacityProviders().stream()
                        .map(this::resolveCapacityProvider)
                        .toList(),
                resolveMoveBudget(),
                Collections.unmodifiableMap(sources));
    }

    private <T> Optional<T> resolveSetting(String field, Function<OverridableRules, @Nullable T> accessor) {
        T value = accessor.apply(declaredRules.overridableRules());
        return value != null ? Optional.of(value) : findPolicyValue(field, policy -> accessor.apply(policy.defaults()));
    }

    private <T> Optional<T> findPolicyValue(String field, Function<Policy, @Nullable T> accessor) {
        for (Policy policy : policies) {
            T value = accessor.apply(policy);
            if (value != null) {
                sources.put(field, policy.name());
                return Optional.of(value);
            }
        }
        return Optional.empty();
    }

    private Constraints mergeConstraints() {
        Constraints combined = declaredRules.constraints();
        for (Policy policy : policies) {
            combined = combined.and(policy.requiredConstraints());
            if (policy.requiredConstraints().distinctInstance()) sources.putIfAbsent("distinctInstance", policy.name());
        }
        return combined;
    }

    private EffectiveRules.MoveBudget resolveMoveBudget() {
        return findPolicyValue("moves", Policy::moveBudget).orElse(EffectiveRules.MoveBudget.DEFAULT);
    }

    private EffectiveRules.ResolvedCapacityProvider resolveCapacityProvider(
            DeclaredRules.DeclaredCapacityProvider declaredProvider) {
        String name = declaredProvider.provider();
        Expression nodeExpression = findPolicyValue(
                        "capacityProviders." + name,
                        policy -> policy.providers().get(name))
                .orElseGet(() -> buildNodePoolExpression(name));
        return new EffectiveRules.ResolvedCapacityProvider(
                name,
                nodeExpression,
                declaredProvider.base(),
                declaredRules.capacityProviders().size() == 1
                        ? Math.max(1, declaredProvider.weight())
                        : declaredProvider.weight());
    }

    private static Expression buildNodePoolExpression(String name) {
        return Expression.parse(Stream.of(NodeProvider.values())
                .map(provider -> "attribute:" + provider.getNodePoolLabel() + " == '" + name + "'")
                .collect(joining(" or ")));
    }

    private AttributeResolver buildAttributeResolver() {
        Map<String, String> labels = new HashMap<>();
        for (Policy policy : policies) {
            for (String attribute : new TreeSet<>(policy.attributes().keySet())) {
                if (labels.containsKey(attribute)) continue;
                Policy mappingPolicy = resolveMappingPolicy(attribute, policy);
                labels.put(attribute, requireNonNull(mappingPolicy.attributes().get(attribute)));
                sources.put("attributes." + attribute, mappingPolicy.name());
            }
        }
        return new AttributeResolver(labels);
    }

    /**
     * A policy whose required constraint references {@code attribute} determines its mapping, regardless of priority.
     */
    private Policy resolveMappingPolicy(String attribute, Policy firstMappingPolicy) {
        List<Policy> requiringPolicies = policies.stream()
                .filter(policy -> policy.requiredConstraints().referencesAttribute(attribute))
                .toList();
        Policy mappingPolicy = requiringPolicies.stream()
                .filter(policy -> policy.attributes().containsKey(attribute))
                .findFirst()
                .orElse(firstMappingPolicy);
        for (Policy requiringPolicy : requiringPolicies) {
            if (!isMappingCompatible(requiringPolicy, mappingPolicy, attribute)) {
                throw new AttributeConflictException(attribute, mappingPolicy, requiringPolicy);
            }
        }
        return mappingPolicy;
    }

    /**
     * If {@code requiringPolicy} has no mapping, it accepts only one from a cluster-wide policy of equal or lower
     * priority.
     */
    private static boolean isMappingCompatible(Policy requiringPolicy, Policy mappingPolicy, String attribute) {
        String expectedLabel = requiringPolicy.attributes().get(attribute);
        if (expectedLabel != null) {
            return expectedLabel.equals(mappingPolicy.attributes().get(attribute));
        }
        return mappingPolicy.namespaceSelector().equals(LabelSelector.EVERYTHING)
                && mappingPolicy.priority() <= requiringPolicy.priority();
    }
}
