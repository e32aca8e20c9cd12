package io.ecslike.model;

import java.util.Map;
import java.util.Set;

/**
 * One required pod affinity or anti-affinity term.
 *
 * @param namespaces defaults to the owning pod's namespace if the term has no namespaces and no namespace selector
 */
public record AffinityTerm(
        LabelSelector podSelector, Set<String> namespaces, LabelSelector namespaceSelector, String topologyKey) {

    public boolean matchesPod(String namespace, Map<String, String> namespaceLabels, Map<String, String> podLabels) {
        return (namespaces.contains(namespace) || namespaceSelector.matches(namespaceLabels))
                && podSelector.matches(podLabels);
    }
}
