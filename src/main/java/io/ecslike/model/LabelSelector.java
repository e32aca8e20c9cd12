package io.ecslike.model;

import java.util.List;
import java.util.Map;

/** A conjunction of requirements. An empty list matches all labels. */
public record LabelSelector(List<Requirement> requirements) {
    public static final LabelSelector EVERYTHING = new LabelSelector(List.of());
    public static final LabelSelector NOTHING =
            new LabelSelector(List.of(new Requirement("", Requirement.Operator.IN, List.of())));

    public LabelSelector {
        requirements = List.copyOf(requirements);
    }

    public boolean matches(Map<String, String> labels) {
        for (Requirement requirement : requirements) {
            if (!requirement.matches(labels.get(requirement.key()))) return false;
        }
        return true;
    }
}
