package io.ecslike.query;

import static io.ecslike.model.Requirement.Operator.NOT_IN;

import io.ecslike.model.NodeProvider;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * An expression translated to required node affinity, the only form that node autoscalers read.
 *
 * @param selector matches every node that the expression matches, provided that the node's label values are known. It
 *     has at least one term, and the API server accepts it.
 * @param exact false if it may also match such a node that the expression rejects
 */
public record AffinityTranslation(NodeSelector selector, boolean exact) {

    /** Patterns and ordering comparisons are expanded over the known values of each label. */
    public static AffinityTranslation of(
            Expression expression, AttributeResolver attributes, Function<String, Set<String>> getKnownLabelValues) {
        AffinityTranslation translation = new AffinityTranslator(attributes, getKnownLabelValues)
                .translateCondition(expression.getCondition(), true);
        return translation.selector.terms().isEmpty()
                ? new AffinityTranslation(NodeSelector.UNSATISFIABLE, translation.exact)
                : translation;
    }

    /**
     * Selects spot or on-demand nodes by the labels of the cluster's providers, or by Karpenter's label if none is
     * detected.
     */
    public static NodeSelector buildCapacityTypeSelector(
            boolean spot, Function<String, Set<String>> getKnownLabelValues) {
        List<NodeProvider> detectedProviders = Stream.of(NodeProvider.values())
                .filter(provider ->
                        !getKnownLabelValues.apply(provider.getSpotLabel()).isEmpty()
                                || !getKnownLabelValues
                                        .apply(provider.getNodePoolLabel())
                                        .isEmpty())
                .toList();
        List<NodeProvider> providers =
                detectedProviders.isEmpty() ? List.of(NodeProvider.KARPENTER) : detectedProviders;
        if (spot) {
            return new NodeSelector(providers.stream()
                    .map(provider -> List.of(Requirement.ofValue(provider.getSpotLabel(), provider.getSpotValue())))
                    .toList());
        }
        return NodeSelector.allOf(providers.stream()
                .map(provider -> new Requirement(provider.getSpotLabel(), NOT_IN, List.of(provider.getSpotValue())))
                .toArray(Requirement[]::new));
    }
}
