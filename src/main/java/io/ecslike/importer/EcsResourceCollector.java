package io.ecslike.importer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.collect.Sets;
import io.ecslike.documents.Document;
import io.ecslike.documents.SourceLocation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Detects the format of each document from its structure, and collects the ECS resources in it. */
final class EcsResourceCollector {
    private static final List<String> SERVICE_FIELDS = List.of(
            "serviceName",
            "taskDefinition",
            "desiredCount",
            "schedulingStrategy",
            "deploymentConfiguration",
            "launchType",
            "loadBalancers",
            "placementStrategy",
            "capacityProviderStrategy");

    private final Map<String, String> parameters;
    private final Set<String> usedParameters = new HashSet<>();
    private final List<EcsResource> resources = new ArrayList<>();
    private final List<ImportNote> notes = new ArrayList<>();

    EcsResourceCollector(Map<String, String> parameters) {
        this.parameters = parameters;
    }

    void add(Document document) {
        JsonNode json = document.getJson();
        int initialCount = resources.size();
        if (json.has("Resources")) {
            new CloudFormationReader(document, this).readResources();
        } else if (json.has("terraform_version") || json.has("format_version")) {
            new TerraformReader(document, this).readResources();
        } else if (json.isArray() && new TrackedField(document, "", json.path(0)).hasField("image")) {
            JsonNode definition = JsonNodeFactory.instance.objectNode().set("containerDefinitions", json);
            var wrapped = new Document(
                    definition, path -> document.locateField(path.replaceFirst("^containerDefinitions", "")));
            add(EcsResource.Kind.TASK_DEFINITION, new TrackedField(wrapped, "", definition));
        } else {
            addApiResources(new TrackedField(document, "", json));
        }
        if (resources.size() == initialCount) {
            addNote(
                    ImportNote.Kind.DROPPED,
                    document.locateField(""),
                    "it contains no ECS service, task definition or target group");
        }
    }

    /** Handles AWS CLI input and output, including the arrays that {@code --query} produces. */
    private void addApiResources(TrackedField value) {
        if (value.getJson().isArray()) {
            value.getChildren().forEach(this::addApiResources);
        } else if (value.hasField("containerDefinitions")) {
            add(EcsResource.Kind.TASK_DEFINITION, value);
        } else if (value.hasField("targetGroupArn")) {
            add(EcsResource.Kind.TARGET_GROUP, value);
        } else if (value.getChildren().stream().anyMatch(EcsResourceCollector::isResourceWrapper)) {
            for (TrackedField child : value.getChildren()) {
                if (isResourceWrapper(child)) {
                    addApiResources(child);
                } else if (child.isPresent()) {
                    addNote(
                            ImportNote.Kind.DROPPED,
                            child.getLocation(),
                            child.matchesKey("failures")
                                    ? "ECS could not describe these: " + child.getJson()
                                    : "it has no equivalent");
                }
            }
        } else if (SERVICE_FIELDS.stream().anyMatch(value::hasField)) {
            add(EcsResource.Kind.SERVICE, value);
        }
    }

    private static boolean isResourceWrapper(TrackedField field) {
        return field.getJson().isContainerNode()
                && Stream.of("taskDefinition", "service", "services", "targetGroups")
                        .anyMatch(field::matchesKey);
    }

    private void add(EcsResource.Kind kind, TrackedField fields) {
        add(new EcsResource(kind, fields, fields.getLocation().file(), "", List.of()));
    }

    void add(EcsResource resource) {
        resources.add(resource);
    }

    void addNote(ImportNote.Kind kind, SourceLocation location, String message) {
        notes.add(new ImportNote(kind, location, message));
    }

    /** Returns the user-supplied value of the template parameter {@code name}, and marks the parameter as used. */
    Optional<String> findParameter(String name) {
        usedParameters.add(name);
        return Optional.ofNullable(parameters.get(name));
    }

    Set<String> getUnusedParameters() {
        return new TreeSet<>(Sets.difference(parameters.keySet(), usedParameters));
    }

    List<EcsResource> listResources(EcsResource.Kind kind) {
        return resources.stream().filter(resource -> resource.kind() == kind).toList();
    }

    List<ImportNote> getNotes() {
        return notes;
    }
}
