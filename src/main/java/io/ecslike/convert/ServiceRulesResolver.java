package io.ecslike.convert;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.api.CapacityProviderStrategyItem;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementConstraint;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.TaskDefinition;
import io.ecslike.placement.Constraints;
import io.ecslike.podtemplate.PodTemplateRenderer;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.AttributeConflictException;
import io.ecslike.policy.DeclaredRules;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.policy.OverridableRules;
import io.ecslike.policy.PolicyMerger;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.NullSafeFields;
import io.ecslike.validation.SchemaValidator;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Validates a service and resolves its effective rules. Does not rely on prior validation by the API server. */
public final class ServiceRulesResolver {
    private static final String NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name";

    private ServiceRulesResolver() {}

    /**
     * Returns the effective rules of {@code service}, given all {@code policies} in the cluster.
     *
     * @throws InvalidSpecException if the service, its task definition or its pod template is invalid
     * @throws InvalidPolicyException if a policy that selects the service's namespace is invalid
     */
    public static EffectiveRules of(
            EcsLikeService service, Collection<PlacementPolicy> policies, Map<String, String> namespaceLabels) {
        return applyPolicies(parseDeclaredRules(service), service, policies, namespaceLabels);
    }

    /**
     * Returns the rules of a service for which {@link #of} fails. While the policies are valid they still apply, so that an invalid
     * spec cannot evade a required constraint.
     */
    public static EffectiveRules ofLastValid(
            EffectiveRules lastValid,
            EcsLikeService service,
            Collection<PlacementPolicy> policies,
            Map<String, String> namespaceLabels) {
        try {
            return applyPolicies(
                    PolicyMerger.extractDeclaredRules(
                            lastValid, service.getSpec().isDaemon()),
                    service,
                    policies,
                    namespaceLabels);
        } catch (InvalidPolicyException _) {
            return lastValid;
        }
    }

    private static EffectiveRules applyPolicies(
            DeclaredRules declaredRules,
            EcsLikeService service,
            Collection<PlacementPolicy> policies,
            Map<String, String> namespaceLabels) {
        Map<String, String> labels = new HashMap<>(namespaceLabels);
        // The API server adds this label to every namespace, but a namespace loaded from a file may lack it.
        labels.putIfAbsent(
                NAMESPACE_NAME_LABEL, requireNonNullElse(service.getMetadata().getNamespace(), "default"));
        try {
            return PolicyMerger.mergeRules(declaredRules, PolicyParser.parseMatchingPolicies(labels, policies));
        } catch (AttributeConflictException e) {
            throw new InvalidPolicyException(e.getPolicyName(), e);
        }
    }

    private static DeclaredRules parseDeclaredRules(EcsLikeService service) {
        ServiceSpec spec = SchemaValidator.requireValid("spec", service.getSpec());
        FieldErrors errors = new FieldErrors();
        RuleParser ruleParser = new RuleParser(errors);
        errors.require(
                NullSafeFields.emptyIfNull(service.getMetadata().getName()).length() <= EcsLikeService.MAX_NAME_LENGTH,
                "metadata.name",
                EcsLikeService.NAME_TOO_LONG);

        var overridableFields = new PlacementPolicySpec.Defaults(
                spec.placementStrategy(),
                spec.deploymentConfiguration(),
                spec.availabilityZoneRebalancing(),
                spec.strategyRebalancing(),
                spec.spot());
        OverridableRules overridableRules = ruleParser.parseOverridableRules(
                "spec",
                overridableFields,
                spec.isDaemon() ? EffectiveRules.DeploymentLimits.DAEMON : EffectiveRules.DeploymentLimits.REPLICA);
        if (spec.isDaemon()) validateDaemonService(spec, overridableRules, errors);
        DeclaredRules declaredRules = new DeclaredRules(
                spec.isDaemon(),
                overridableRules,
                parseConstraints(spec, ruleParser),
                parseCapacityProviders(spec, errors));
        try {
            PodTemplateRenderer.renderTemplate(Revision.of(spec), spec.gracePeriod());
        } catch (InvalidSpecException e) {
            e.getErrors().forEach(error -> errors.add(error.field(), error.message()));
        }
        errors.throwIfAny();
        return declaredRules;
    }

    private static Constraints parseConstraints(ServiceSpec spec, RuleParser ruleParser) {
        String taskField = "spec.taskDefinition.placementConstraints";
        List<PlacementConstraint> taskConstraintSpecs = spec.taskDefinition().placementConstraints();
        Constraints taskConstraints = ruleParser.parseConstraints(taskField, taskConstraintSpecs, "");
        ruleParser.errors().require(!taskConstraints.distinctInstance(), taskField, TaskDefinition.ONLY_MEMBER_OF);
        ruleParser
                .errors()
                .require(
                        spec.placementConstraints().size() + taskConstraintSpecs.size() <= PlacementConstraint.MAX,
                        "spec.placementConstraints",
                        ServiceSpec.TOO_MANY_CONSTRAINTS);
        return ruleParser
                .parseConstraints("spec.placementConstraints", spec.placementConstraints(), "")
                .and(taskConstraints);
    }

    private static List<DeclaredRules.DeclaredCapacityProvider> parseCapacityProviders(
            ServiceSpec spec, FieldErrors errors) {
        List<DeclaredRules.DeclaredCapacityProvider> providers = spec.capacityProviderStrategy().stream()
                .map(item -> new DeclaredRules.DeclaredCapacityProvider(
                        item.capacityProvider(),
                        requireNonNullElse(item.base(), 0),
                        requireNonNullElse(item.weight(), 0)))
                .toList();
        String field = "spec.capacityProviderStrategy";
        errors.require(providers.isEmpty() || spec.spot() == null, "spec.spot", ServiceSpec.SPOT_OR_PROVIDERS);
        errors.require(
                providers.stream().filter(provider -> provider.base() > 0).count() <= 1,
                field,
                CapacityProviderStrategyItem.ONE_BASE);
        errors.require(
                providers.size() < 2 || providers.stream().anyMatch(provider -> provider.weight() > 0),
                field,
                CapacityProviderStrategyItem.SOME_WEIGHT);
        return providers;
    }

    private static void validateDaemonService(ServiceSpec spec, OverridableRules overridableRules, FieldErrors errors) {
        // The schema defaults desiredCount to 1, because the scale subresource requires a value.
        errors.require(spec.desiredCountOrDefault() == 1, "spec.desiredCount", ServiceSpec.NOT_FOR_DAEMON);
        errors.require(spec.placementStrategy().isEmpty(), "spec.placementStrategy", ServiceSpec.NOT_FOR_DAEMON);
        errors.require(
                spec.capacityProviderStrategy().isEmpty(), "spec.capacityProviderStrategy", ServiceSpec.NOT_FOR_DAEMON);
        errors.require(spec.spot() == null, "spec.spot", ServiceSpec.NOT_FOR_DAEMON);
        EffectiveRules.DeploymentLimits limits =
                requireNonNullElse(overridableRules.deploymentLimits(), EffectiveRules.DeploymentLimits.DAEMON);
        errors.require(
                limits.maximumPercent() == 100,
                "spec.deploymentConfiguration.maximumPercent",
                ServiceSpec.DAEMON_MAXIMUM);
        errors.require(
                limits.minimumHealthyPercent() < 100,
                "spec.deploymentConfiguration.minimumHealthyPercent",
                ServiceSpec.DAEMON_MINIMUM);
    }
}
