package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.LabelSelector;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.Requirement;
import io.ecslike.model.TopologySpread;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Converts a pod's required pod affinity, pod anti-affinity and topology spread constraints.
 *
 * @param labels the values for {@code matchLabelKeys}; empty for a stored pod, where the API server has already merged
 *     them into the selector
 */
record PodAffinityConverter(String namespace, Map<String, String> labels) {

    List<AffinityTerm> convertAffinity(PodSpec spec) {
        Affinity affinity = spec.getAffinity();
        if (affinity == null || affinity.getPodAffinity() == null) return List.of();
        return convertTerms(affinity.getPodAffinity().getRequiredDuringSchedulingIgnoredDuringExecution());
    }

    List<AffinityTerm> convertAntiAffinity(PodSpec spec) {
        Affinity affinity = spec.getAffinity();
        if (affinity == null || affinity.getPodAntiAffinity() == null) return List.of();
        return convertTerms(affinity.getPodAntiAffinity().getRequiredDuringSchedulingIgnoredDuringExecution());
    }

    /**
     * Omits the term that exposes distinctInstance to node autoscalers, because placement enforces that constraint
     * directly.
     */
    List<AffinityTerm> convertTaskAntiAffinity(PodSpec spec) {
        List<AffinityTerm> terms = convertAntiAffinity(spec);
        if (terms.isEmpty()) return terms;
        return terms.stream()
                .filter(term -> term.podSelector().requirements().stream()
                        .noneMatch(requirement -> requirement.key().equals(MetadataKeys.DISTINCT)))
                .toList();
    }

    TopologySpread convertTopologySpread(TopologySpreadConstraint constraint) {
        Set<Requirement> podRequirements = new LinkedHashSet<>(
                SelectorConverter.toLabelSelector(constraint.getLabelSelector()).requirements());
        podRequirements.addAll(buildLabelKeyRequirements(constraint.getMatchLabelKeys(), Requirement.Operator.IN));
        return new TopologySpread(
                new LabelSelector(List.copyOf(podRequirements)),
                NullSafeFields.emptyIfNull(constraint.getTopologyKey()),
                requireNonNullElse(constraint.getMaxSkew(), 1),
                Math.max(1, requireNonNullElse(constraint.getMinDomains(), 1)),
                !"Ignore".equals(constraint.getNodeAffinityPolicy()),
                "Honor".equals(constraint.getNodeTaintsPolicy()));
    }

    private List<AffinityTerm> convertTerms(@Nullable List<PodAffinityTerm> terms) {
        return listNonNull(terms).stream().map(this::convertTerm).toList();
    }

    private AffinityTerm convertTerm(PodAffinityTerm term) {
        Set<Requirement> podRequirements = new LinkedHashSet<>(
                SelectorConverter.toLabelSelector(term.getLabelSelector()).requirements());
        podRequirements.addAll(buildLabelKeyRequirements(term.getMatchLabelKeys(), Requirement.Operator.IN));
        podRequirements.addAll(buildLabelKeyRequirements(term.getMismatchLabelKeys(), Requirement.Operator.NOT_IN));
        List<String> namespaces = listNonNull(term.getNamespaces());
        return new AffinityTerm(
                new LabelSelector(List.copyOf(podRequirements)),
                namespaces.isEmpty() && term.getNamespaceSelector() == null
                        ? Set.of(namespace)
                        : Set.copyOf(namespaces),
                SelectorConverter.toLabelSelector(term.getNamespaceSelector()),
                NullSafeFields.emptyIfNull(term.getTopologyKey()));
    }

    private List<Requirement> buildLabelKeyRequirements(@Nullable List<String> keys, Requirement.Operator operator) {
        return listNonNull(keys).stream()
                .filter(labels::containsKey)
                .map(key -> new Requirement(key, operator, List.of(NullSafeFields.emptyIfNull(labels.get(key)))))
                .toList();
    }
}
