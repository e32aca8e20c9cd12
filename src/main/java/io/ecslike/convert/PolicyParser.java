package io.ecslike.convert;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import io.ecslike.api.NamespaceSelector;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.model.KubernetesNames;
import io.ecslike.model.LabelSelector;
import io.ecslike.model.Requirement;
import io.ecslike.placement.Constraints;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.policy.OverridableRules;
import io.ecslike.policy.Policy;
import io.ecslike.query.Expression;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.NullSafeFields;
import io.ecslike.validation.SchemaValidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Parses and validates PlacementPolicy resources. */
public final class PolicyParser {
    public static final String INVALID_NODE_LABEL_MESSAGE =
            "must be the key of a node label, such as example.com/stack";

    /**
     * Accepts prefixes such as {@code example..com/} that {@link KubernetesNames#isLabelKey} and {@code validate} reject. A stored policy may have one, and an invalid policy stalls every service that it selects.
     */
    private static final String STORED_LABEL_KEY_PATTERN =
            "([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

    private PolicyParser() {}

    /**
     * Parses one policy.
     *
     * @throws InvalidSpecException listing each invalid field
     */
    public static Policy parsePolicy(PlacementPolicy resource) {
        LabelSelector namespaceSelector = parseNamespaceSelector(resource);
        PlacementPolicySpec spec = SchemaValidator.requireValid("spec", resource.getSpec());
        String name = getName(resource);
        FieldErrors errors = new FieldErrors();
        RuleParser ruleParser = new RuleParser(errors);

        OverridableRules defaults = spec.defaults() == null
                ? OverridableRules.NONE
                : ruleParser.parseOverridableRules(
                        "spec.defaults", spec.defaults(), EffectiveRules.DeploymentLimits.REPLICA);
        Constraints requiredConstraints =
                ruleParser.parseConstraints("spec.requiredConstraints", spec.requiredConstraints(), name);
        spec.attributes().forEach((attribute, label) -> {
            String field = "spec.attributes." + attribute;
            errors.require(!attribute.startsWith("attribute:"), field, "must not include the \"attribute:\" prefix");
            errors.require(label.matches(STORED_LABEL_KEY_PATTERN), field, INVALID_NODE_LABEL_MESSAGE);
        });
        Map<String, Expression> providers = new HashMap<>();
        for (int i = 0; i < spec.capacityProviders().size(); i++) {
            PlacementPolicySpec.CapacityProvider provider =
                    spec.capacityProviders().get(i);
            ruleParser
                    .parseExpression(
                            FieldErrors.formatItemPath("spec.capacityProviders", i) + ".expression",
                            provider.expression())
                    .ifPresent(nodeExpression -> providers.put(provider.name(), nodeExpression));
        }
        errors.throwIfAny();
        return new Policy(
                name,
                requireNonNullElse(spec.priority(), 0),
                namespaceSelector,
                defaults,
                requiredConstraints,
                Map.copyOf(spec.attributes()),
                Map.copyOf(providers),
                parseMoveBudget(name, spec.moves()));
    }

    /**
     * Parses the policies that select a namespace. A policy with an invalid selector could match any namespace, so it
     * causes an exception for all of them.
     */
    static List<Policy> parseMatchingPolicies(
            Map<String, String> namespaceLabels, Collection<PlacementPolicy> policies) {
        List<Policy> matchingPolicies = new ArrayList<>();
        for (PlacementPolicy resource :
                policies.stream().sorted(comparing(PolicyParser::getName)).toList()) {
            try {
                if (parseNamespaceSelector(resource).matches(namespaceLabels)) {
                    matchingPolicies.add(parsePolicy(resource));
                }
            } catch (InvalidSpecException e) {
                throw new InvalidPolicyException(getName(resource), e);
            }
        }
        return matchingPolicies;
    }

    private static String getName(PlacementPolicy resource) {
        return NullSafeFields.emptyIfNull(resource.getMetadata().getName());
    }

    private static LabelSelector parseNamespaceSelector(PlacementPolicy resource) {
        NamespaceSelector selector =
                resource.getSpec() == null ? null : resource.getSpec().namespaceSelector();
        if (selector == null) return LabelSelector.EVERYTHING;
        SchemaValidator.requireValid("spec.namespaceSelector", selector);
        FieldErrors errors = new FieldErrors();
        List<Requirement> requirements = new ArrayList<>();
        selector.matchLabels().forEach((key, value) -> requirements.add(Requirement.ofValue(key, value)));
        for (int i = 0; i < selector.matchExpressions().size(); i++) {
            NamespaceSelector.MatchExpression match =
                    selector.matchExpressions().get(i);
            boolean takesValues = match.operator() == NamespaceSelector.Operator.IN
                    || match.operator() == NamespaceSelector.Operator.NOT_IN;
            errors.require(
                    takesValues != match.values().isEmpty(),
                    FieldErrors.formatItemPath("spec.namespaceSelector.matchExpressions", i) + ".values",
                    NamespaceSelector.MatchExpression.VALUES);
            Requirement.Operator operator = switch (match.operator()) {
                case IN -> Requirement.Operator.IN;
                case NOT_IN -> Requirement.Operator.NOT_IN;
                case EXISTS -> Requirement.Operator.EXISTS;
                case DOES_NOT_EXIST -> Requirement.Operator.DOES_NOT_EXIST;
            };
            requirements.add(new Requirement(match.key(), operator, match.values()));
        }
        errors.throwIfAny();
        return new LabelSelector(requirements);
    }

    private static EffectiveRules.@Nullable MoveBudget parseMoveBudget(
            String policyName, PlacementPolicySpec.@Nullable MoveBudgetSpec moves) {
        if (moves == null) return null;
        EffectiveRules.MoveBudget defaultBudget = EffectiveRules.MoveBudget.DEFAULT;
        return new EffectiveRules.MoveBudget(
                policyName,
                requireNonNullElse(moves.maxConcurrent(), defaultBudget.maxConcurrent()),
                moves.minTaskAgeSeconds() == null
                        ? defaultBudget.minTaskAge()
                        : Duration.ofSeconds(moves.minTaskAgeSeconds()));
    }
}
