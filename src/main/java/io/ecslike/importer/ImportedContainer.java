package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** A container of the task, with its ECS source and its converted definition. */
record ImportedContainer(TrackedField source, String ecsName, String name, ObjectNode definition) {
    /** Returns the container named {@code ecsName}, or throws an error located at {@code reference}. */
    static ImportedContainer getByName(List<ImportedContainer> containers, TrackedField reference, String ecsName) {
        return containers.stream()
                .filter(container -> container.ecsName.equals(ecsName))
                .findFirst()
                .orElseThrow(() -> reference.createError("the task definition has no container named " + ecsName));
    }

    static ImportedContainer getByName(List<ImportedContainer> containers, TrackedField reference) {
        return getByName(
                containers,
                reference,
                reference.inspectString().orElseThrow(() -> reference.createError("is required")));
    }

    boolean isEssential() {
        return definition.path("essential").asBoolean(true);
    }
}
