package io.ecslike.query;

import static io.ecslike.model.Requirement.Operator.DOES_NOT_EXIST;
import static io.ecslike.model.Requirement.Operator.EXISTS;
import static io.ecslike.model.Requirement.Operator.IN;
import static io.ecslike.model.Requirement.Operator.NOT_IN;

import io.ecslike.model.KubernetesNames;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeProvider;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.query.ExpressionNode.AttributePredicate;
import io.ecslike.query.Operator.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Translates a condition to a node selector. Negation is pushed down to the predicates, so widening any operand is
 * safe.
 */
final class AffinityTranslator {
    static final int MAX_TERMS = 16;
    static final int MAX_VALUES = 2000;

    private static final AffinityTranslation WIDENED = new AffinityTranslation(NodeSelector.ANY, false);

    private final AttributeResolver attributes;
    private final Function<String, Set<String>> getKnownLabelValues;

    AffinityTranslator(AttributeResolver attributes, Function<String, Set<String>> getKnownLabelValues) {
        this.attributes = attributes;
        this.getKnownLabelValues = getKnownLabelValues;
    }

    /** Selects the nodes on which {@code condition} evaluates to {@code expectedResult}. */
    AffinityTranslation translateCondition(ExpressionNode condition, boolean expectedResult) {
        return switch (condition) {
            case ExpressionNode.Not(ExpressionNode operand) -> translateCondition(operand, !expectedResult);
            case ExpressionNode.LogicalOperation(boolean conjunction, List<ExpressionNode> operands) ->
                operands.stream()
                        .map(operand -> translateCondition(operand, expectedResult))
                        .reduce(
                                conjunction == expectedResult
                                        ? AffinityTranslator::combineWithAnd
                                        : AffinityTranslator::combineWithOr)
                        .orElseThrow();
            case AttributePredicate predicate -> translateAttribute(predicate, expectedResult);
            case ExpressionNode.InstancePredicate _ -> WIDENED;
        };
    }

    private AffinityTranslation translateAttribute(AttributePredicate predicate, boolean expectedResult) {
        if (attributes.isDerived(predicate.name())) {
            return predicate.name().equals(AttributeResolver.CAPACITY_TYPE)
                    ? translateCapacityType(predicate, expectedResult)
                    : WIDENED;
        }
        String key = attributes.getLabelKey(predicate.name());
        if (isRestrictedByKarpenter(key)) return WIDENED;
        if (!KubernetesNames.isLabelKey(key)) {
            return new AffinityTranslation(
                    predicate.matchesValue(null) == expectedResult ? NodeSelector.ANY : NodeSelector.NONE, true);
        }
        AffinityTranslation translation = translateLabel(key, predicate, expectedResult);
        return isWithinLimits(translation.selector()) ? translation : WIDENED;
    }

    private AffinityTranslation translateCapacityType(AttributePredicate predicate, boolean expectedResult) {
        boolean spot = predicate.matchesValue(AttributeResolver.SPOT) == expectedResult;
        boolean onDemand = predicate.matchesValue(AttributeResolver.ON_DEMAND) == expectedResult;
        if (spot == onDemand) return new AffinityTranslation(spot ? NodeSelector.ANY : NodeSelector.NONE, true);
        return new AffinityTranslation(AffinityTranslation.buildCapacityTypeSelector(spot, getKnownLabelValues), true);
    }

    private AffinityTranslation translateLabel(String key, AttributePredicate predicate, boolean expectedResult) {
        Kind kind = predicate.operator().getKind();
        boolean expanded = kind == Kind.PATTERN || kind == Kind.ORDERING;
        Set<String> values = new TreeSet<>(getKnownLabelValues.apply(key));
        if (!expanded) {
            predicate.literals().forEach(literal -> values.add(attributes.toLabelValue(predicate.name(), literal)));
        }
        List<String> matchedValues = new ArrayList<>();
        List<String> rejectedValues = new ArrayList<>();
        for (String value : values) {
            if (!KubernetesNames.isLabelValue(value)) continue;
            (predicate.matchesValue(attributes.toAttributeValue(predicate.name(), value)) == expectedResult
                            ? matchedValues
                            : rejectedValues)
                    .add(value);
        }

        boolean matchesAbsent = predicate.matchesValue(null) == expectedResult;
        boolean matchesUnknownValues =
                ((kind == Kind.EXISTENCE) != predicate.operator().isNegated()) == expectedResult;
        if (matchesUnknownValues) {
            return new AffinityTranslation(buildExclusionSelector(key, rejectedValues, matchesAbsent), true);
        }
        // A node group scaled to zero may have an unknown value that matches, so exclude only rejectedValues.
        if (expanded && matchedValues.isEmpty()) {
            return new AffinityTranslation(buildExclusionSelector(key, rejectedValues, matchesAbsent), false);
        }
        NodeSelector inSelector = matchedValues.isEmpty()
                ? NodeSelector.NONE
                : NodeSelector.allOf(new Requirement(key, IN, matchedValues));
        return new AffinityTranslation(
                matchesAbsent
                        ? inSelector.or(NodeSelector.allOf(new Requirement(key, DOES_NOT_EXIST, List.of())))
                        : inSelector,
                true);
    }

    private static NodeSelector buildExclusionSelector(String key, List<String> rejectedValues, boolean matchesAbsent) {
        List<Requirement> term = new ArrayList<>();
        if (!matchesAbsent) term.add(new Requirement(key, EXISTS, List.of()));
        if (!rejectedValues.isEmpty()) term.add(new Requirement(key, NOT_IN, rejectedValues));
        return new NodeSelector(List.of(term));
    }

    private static AffinityTranslation combineWithAnd(AffinityTranslation left, AffinityTranslation right) {
        NodeSelector selector = left.selector().and(right.selector());
        return isWithinLimits(selector)
                ? new AffinityTranslation(selector, left.exact() && right.exact())
                : new AffinityTranslation(left.selector(), false);
    }

    private static AffinityTranslation combineWithOr(AffinityTranslation left, AffinityTranslation right) {
        NodeSelector selector = left.selector().or(right.selector());
        return isWithinLimits(selector) ? new AffinityTranslation(selector, left.exact() && right.exact()) : WIDENED;
    }

    private static boolean isWithinLimits(NodeSelector selector) {
        int valueCount = selector.terms().stream()
                .flatMap(List::stream)
                .mapToInt(requirement -> Math.max(1, requirement.values().size()))
                .sum();
        return selector.terms().size() <= MAX_TERMS && valueCount <= MAX_VALUES;
    }

    /** Karpenter ignores a pod that selects on the host name, or on a restricted label in the karpenter.sh domain. */
    private static boolean isRestrictedByKarpenter(String key) {
        return key.equals(NodeProperties.HOSTNAME_LABEL)
                || (key.startsWith("karpenter.sh/")
                        && !key.equals(NodeProvider.KARPENTER.getSpotLabel())
                        && !key.equals(NodeProvider.KARPENTER.getNodePoolLabel()));
    }
}
