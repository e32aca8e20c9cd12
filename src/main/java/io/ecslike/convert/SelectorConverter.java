package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableBiMap;
import io.ecslike.model.LabelSelector;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.model.Requirement.Operator;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts label and node selectors to and from their Kubernetes types. A requirement that Kubernetes cannot evaluate
 * matches nothing.
 */
public final class SelectorConverter {
    private static final String NAME_FIELD = "metadata.name";
    private static final Requirement UNSATISFIABLE =
            LabelSelector.NOTHING.requirements().getFirst();
    private static final ImmutableBiMap<String, Operator> OPERATORS = ImmutableBiMap.of(
            "In", Operator.IN,
            "NotIn", Operator.NOT_IN,
            "Exists", Operator.EXISTS,
            "DoesNotExist", Operator.DOES_NOT_EXIST,
            "Gt", Operator.GT,
            "Lt", Operator.LT);

    private SelectorConverter() {}

    /** As in Kubernetes, an empty selector matches everything and a null selector matches nothing. */
    public static LabelSelector toLabelSelector(io.fabric8.kubernetes.api.model.@Nullable LabelSelector selector) {
        if (selector == null) return LabelSelector.NOTHING;
        List<Requirement> requirements = toEqualityRequirements(selector.getMatchLabels());
        for (var expression : listNonNull(selector.getMatchExpressions())) {
            requirements.add(
                    toRequirement(emptyIfNull(expression.getKey()), expression.getOperator(), expression.getValues()));
        }
        return new LabelSelector(requirements);
    }

    /** Returns the conjunction of {@code spec.nodeSelector} and the required node affinity. */
    public static NodeSelector toNodeSelector(PodSpec spec) {
        return new NodeSelector(List.of(toEqualityRequirements(spec.getNodeSelector())))
                .and(convertNodeSelectorTerms(findRequiredNodeAffinity(spec)));
    }

    /**
     * Restricts the required node affinity of {@code spec} to the nodes that {@code selector} matches. The affinity
     * object is replaced rather than mutated, so a shallow copy of a template is safe to pass.
     */
    public static void addRequiredNodeAffinity(PodSpec spec, NodeSelector selector) {
        List<NodeSelectorTerm> addedTerms = new ArrayList<>();
        for (List<Requirement> term : selector.terms()) addedTerms.addAll(toKubernetesTerms(term));
        if (addedTerms.stream().anyMatch(SelectorConverter::isEmpty)) return;

        var existingSelector = findRequiredNodeAffinity(spec);
        List<NodeSelectorTerm> terms = addedTerms;
        if (existingSelector != null) {
            terms = computeCrossProduct(
                    listNonNull(existingSelector.getNodeSelectorTerms()).stream()
                            .filter(term -> !isEmpty(term))
                            .toList(),
                    addedTerms);
        }
        if (terms.isEmpty()) terms.add(createUnsatisfiableTerm());

        Affinity existingAffinity = requireNonNullElse(spec.getAffinity(), new Affinity());
        NodeAffinity nodeAffinity = new NodeAffinity();
        if (existingAffinity.getNodeAffinity() != null) {
            nodeAffinity.setPreferredDuringSchedulingIgnoredDuringExecution(
                    existingAffinity.getNodeAffinity().getPreferredDuringSchedulingIgnoredDuringExecution());
        }
        nodeAffinity.setRequiredDuringSchedulingIgnoredDuringExecution(
                new io.fabric8.kubernetes.api.model.NodeSelector(terms));
        spec.setAffinity(
                new Affinity(nodeAffinity, existingAffinity.getPodAffinity(), existingAffinity.getPodAntiAffinity()));
    }

    /** A null selector matches every node, and an empty term matches no node. */
    static NodeSelector convertNodeSelectorTerms(io.fabric8.kubernetes.api.model.@Nullable NodeSelector selector) {
        if (selector == null) return NodeSelector.ANY;
        List<List<Requirement>> terms = new ArrayList<>();
        for (NodeSelectorTerm term : listNonNull(selector.getNodeSelectorTerms())) {
            List<Requirement> requirements = new ArrayList<>();
            for (var label : listNonNull(term.getMatchExpressions())) {
                requirements.add(toRequirement(emptyIfNull(label.getKey()), label.getOperator(), label.getValues()));
            }
            for (var field : listNonNull(term.getMatchFields())) {
                boolean isNameField = NAME_FIELD.equals(field.getKey());
                requirements.add(
                        isNameField
                                ? toRequirement(Requirement.NODE_NAME, field.getOperator(), field.getValues())
                                : UNSATISFIABLE);
            }
            if (!requirements.isEmpty()) terms.add(requirements);
        }
        return new NodeSelector(terms);
    }

    private static io.fabric8.kubernetes.api.model.@Nullable NodeSelector findRequiredNodeAffinity(PodSpec spec) {
        NodeAffinity affinity =
                spec.getAffinity() == null ? null : spec.getAffinity().getNodeAffinity();
        return affinity == null ? null : affinity.getRequiredDuringSchedulingIgnoredDuringExecution();
    }

    private static List<Requirement> toEqualityRequirements(@Nullable Map<String, String> labels) {
        List<Requirement> requirements = new ArrayList<>();
        new TreeMap<>(NullSafeFields.emptyMapIfNull(labels))
                .forEach((key, value) -> requirements.add(Requirement.ofValue(key, emptyIfNull(value))));
        return requirements;
    }

    private static Requirement toRequirement(String key, @Nullable String operatorName, @Nullable List<String> values) {
        Operator operator = OPERATORS.get(emptyIfNull(operatorName));
        return operator == null ? UNSATISFIABLE : new Requirement(key, operator, listNonNull(values));
    }

    /** Returns no terms if {@code requirements} are unsatisfiable, and one empty term if every node satisfies them. */
    private static List<NodeSelectorTerm> toKubernetesTerms(List<Requirement> requirements) {
        List<NodeSelectorTerm> terms = List.of(createTerm(List.of(), List.of()));
        for (Requirement requirement : requirements) {
            boolean isNodeNameKey = requirement.key().equals(Requirement.NODE_NAME);
            terms = computeCrossProduct(
                    terms, isNodeNameKey ? toNodeNameTerms(requirement) : toLabelTerms(requirement));
        }
        return terms;
    }

    private static List<NodeSelectorTerm> toLabelTerms(Requirement requirement) {
        Operator operator = requirement.operator();
        // The API server rejects In and NotIn without values.
        if (requirement.values().isEmpty() && operator == Operator.IN) return List.of();
        if (requirement.values().isEmpty() && operator == Operator.NOT_IN) return toKubernetesTerms(List.of());
        return List.of(
                createTerm(List.of(createExpression(requirement.key(), operator, requirement.values())), List.of()));
    }

    /** A field requirement accepts only one value, so In produces one term per node name. */
    private static List<NodeSelectorTerm> toNodeNameTerms(Requirement requirement) {
        List<NodeSelectorRequirement> fields = requirement.values().stream()
                .map(name -> createExpression(NAME_FIELD, requirement.operator(), List.of(name)))
                .toList();
        return switch (requirement.operator()) {
            case IN ->
                fields.stream()
                        .map(field -> createTerm(List.of(), List.of(field)))
                        .toList();
            case NOT_IN -> List.of(createTerm(List.of(), fields));
            case EXISTS -> toKubernetesTerms(List.of());
            case DOES_NOT_EXIST -> List.of();
            case GT, LT -> throw new IllegalArgumentException("Kubernetes cannot compare a node's name with a number");
        };
    }

    private static List<NodeSelectorTerm> computeCrossProduct(
            List<NodeSelectorTerm> left, List<NodeSelectorTerm> right) {
        List<NodeSelectorTerm> product = new ArrayList<>();
        for (NodeSelectorTerm leftTerm : left) {
            for (NodeSelectorTerm rightTerm : right) {
                product.add(createTerm(
                        concatDistinct(leftTerm.getMatchExpressions(), rightTerm.getMatchExpressions()),
                        concatDistinct(leftTerm.getMatchFields(), rightTerm.getMatchFields())));
            }
        }
        return product;
    }

    /**
     * Kubernetes treats an empty term as matching no node, but Karpenter treats it as matching any node and launches
     * one.
     */
    private static NodeSelectorTerm createUnsatisfiableTerm() {
        return createTerm(
                List.of(
                        createExpression(NodeProperties.HOSTNAME_LABEL, Operator.EXISTS, List.of()),
                        createExpression(NodeProperties.HOSTNAME_LABEL, Operator.DOES_NOT_EXIST, List.of())),
                List.of());
    }

    private static <T> List<T> concatDistinct(@Nullable List<T> first, @Nullable List<T> second) {
        return Stream.concat(listNonNull(first).stream(), listNonNull(second).stream())
                .distinct()
                .toList();
    }

    private static NodeSelectorRequirement createExpression(String key, Operator operator, List<String> values) {
        return new NodeSelectorRequirement(key, OPERATORS.inverse().get(operator), new ArrayList<>(values));
    }

    private static NodeSelectorTerm createTerm(
            List<NodeSelectorRequirement> labels, List<NodeSelectorRequirement> fields) {
        return new NodeSelectorTerm(new ArrayList<>(labels), new ArrayList<>(fields));
    }

    private static boolean isEmpty(NodeSelectorTerm term) {
        return listNonNull(term.getMatchExpressions()).isEmpty()
                && listNonNull(term.getMatchFields()).isEmpty();
    }
}
