package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.ApiConstants;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the resources for one service. Each getter for a part of the spec creates that part on first access. */
final class ManifestBuilder {
    private final String name;
    private final @Nullable String namespace;
    private final ObjectNode service;
    private final List<ObjectNode> additionalResources = new ArrayList<>();
    private final Set<String> prerequisites = new LinkedHashSet<>();

    ManifestBuilder(String name, @Nullable String namespace) {
        this.name = name;
        this.namespace = namespace;
        this.service = createResource(ApiConstants.GROUP + "/" + ApiConstants.VERSION, "EcsLikeService", name);
    }

    String getName() {
        return name;
    }

    ObjectNode getService() {
        return service;
    }

    ObjectNode getSpec() {
        return service.withObjectProperty("spec");
    }

    ObjectNode getTaskDefinition() {
        return getSpec().withObjectProperty("taskDefinition");
    }

    ObjectNode getPodAnnotations() {
        return getSpec().withObject("/podTemplate/metadata/annotations");
    }

    ObjectNode getPodSpec() {
        return getSpec().withObject("/podTemplate/spec");
    }

    /** Returns the container's entry in podTemplate, which holds its Kubernetes-only fields. */
    ObjectNode getPodContainer(String containerName) {
        return getOrAddEntry(getPodSpec().withArrayProperty("containers"), "name", containerName);
    }

    /** Returns the item of {@code list} whose field {@code key} equals {@code value}, adding it if absent. */
    static ObjectNode getOrAddEntry(ArrayNode list, String key, String value) {
        return list.valueStream()
                .filter(item -> item.path(key).asText().equals(value))
                .map(ObjectNode.class::cast)
                .findFirst()
                .orElseGet(() -> list.addObject().put(key, value));
    }

    /** Adds a resource that is applied with the service. */
    ObjectNode addResource(String apiVersion, String kind, String resourceName) {
        ObjectNode resource = createResource(apiVersion, kind, resourceName);
        additionalResources.add(resource);
        return resource;
    }

    List<ObjectNode> getAdditionalResources() {
        return additionalResources;
    }

    /** Records a step that the user must complete before the service can run. */
    void addPrerequisite(String description) {
        prerequisites.add(description);
    }

    List<String> getPrerequisites() {
        return List.copyOf(prerequisites);
    }

    private ObjectNode createResource(String apiVersion, String kind, String resourceName) {
        ObjectNode resource = JsonNodeFactory.instance
                .objectNode()
                .put("apiVersion", apiVersion)
                .put("kind", kind);
        ObjectNode metadata = resource.putObject("metadata").put("name", resourceName);
        if (namespace != null) {
            metadata.put("namespace", namespace);
        }
        return resource;
    }
}
