package io.ecslike.model;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Required node affinity: a node must meet every requirement of at least one term. */
public record NodeSelector(List<List<Requirement>> terms) {
    public static final NodeSelector ANY = new NodeSelector(List.of(List.of()));
    public static final NodeSelector NONE = new NodeSelector(List.of());

    /** Replaces {@link #NONE} in a pod spec: Kubernetes rejects a selector without terms, so this one requires a label that no node has. */
    public static final NodeSelector UNSATISFIABLE =
            allOf(Requirement.ofValue(MetadataKeys.PREFIX + "no-such-node", "true"));

    public NodeSelector {
        terms = terms.stream().map(List::copyOf).toList();
    }

    public static NodeSelector allOf(Requirement... requirements) {
        return new NodeSelector(List.of(List.of(requirements)));
    }

    public boolean matches(NodeProperties node) {
        if (terms.size() == 1 && terms.getFirst().isEmpty()) return true;
        for (List<Requirement> term : terms) {
            if (matchesTerm(node, term)) return true;
        }
        return false;
    }

    public NodeSelector and(NodeSelector other) {
        List<List<Requirement>> product = new ArrayList<>();
        for (List<Requirement> left : terms) {
            for (List<Requirement> right : other.terms) {
                product.add(
                        Stream.concat(left.stream(), right.stream()).distinct().toList());
            }
        }
        return new NodeSelector(product);
    }

    public NodeSelector or(NodeSelector other) {
        if (terms.contains(List.of()) || other.terms.contains(List.of())) return ANY;
        return new NodeSelector(
                Stream.concat(terms.stream(), other.terms.stream()).distinct().toList());
    }

    private static boolean matchesTerm(NodeProperties node, List<Requirement> term) {
        for (Requirement requirement : term) {
            String key = requirement.key();
            if (!requirement.matches(
                    key.equals(Requirement.NODE_NAME)
                            ? node.name()
                            : node.labels().get(key))) {
                return false;
            }
        }
        return true;
    }
}
