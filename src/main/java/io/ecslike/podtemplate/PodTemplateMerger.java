package io.ecslike.podtemplate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.validation.FieldErrors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Merges {@code spec.podTemplate} into the pod rendered from the task definition. A value set in both is an error. */
record PodTemplateMerger(FieldErrors errors) {
    static final String CONFLICT_MESSAGE = "is also set by the task definition; remove one of the two values";

    /** The merge key function for each mergeable list. */
    private static final Map<String, Function<JsonNode, String>> MERGE_KEY_FUNCTIONS = Map.of(
            "env", item -> item.path("name").asText(),
            "volumes", item -> item.path("name").asText(),
            "volumeMounts", item -> item.path("mountPath").asText(),
            "ports",
                    item -> item.path("containerPort").asText() + "/"
                            + item.path("protocol").asText("TCP"));
    /** Merge key fields, which a template must repeat to identify a list item. */
    private static final Set<String> MERGE_KEY_FIELDS = Set.of("name", "mountPath", "containerPort", "protocol");
    /**
     * Objects whose fields are independent and can be merged individually. Other objects, such as probes, are atomic.
     */
    private static final Set<String> MERGEABLE_OBJECTS =
            Set.of("resources", "requests", "limits", "securityContext", "nodeSelector");

    void mergeTemplate(ObjectNode podSpec, ObjectNode template) {
        String path = PodTemplateValidator.TEMPLATE_PATH + ".spec";
        Map<String, ObjectNode> taskContainersByName = new HashMap<>();
        for (String listName : PodTemplateValidator.CONTAINER_LISTS) {
            podSpec.path(listName)
                    .forEach(container ->
                            taskContainersByName.put(container.path("name").asText(), (ObjectNode) container));
        }
        Set<String> seenNames = new HashSet<>();
        for (String listName : PodTemplateValidator.CONTAINER_LISTS) {
            List<JsonNode> addedContainers = new ArrayList<>();
            for (int i = 0; i < template.path(listName).size(); i++) {
                JsonNode container = template.get(listName).get(i);
                String field = FieldErrors.formatItemPath(path + "." + listName, i);
                String name = container.path("name").asText();
                errors.require(
                        !name.isEmpty() && seenNames.add(name),
                        field + ".name",
                        "must be non-empty and unique among the containers");
                ObjectNode taskContainer = taskContainersByName.get(name);
                if (taskContainer != null) {
                    mergeObject(field, taskContainer, container);
                } else {
                    errors.require(
                            container.has("image"),
                            field + ".image",
                            "is required, since the task definition has no container \"" + name + "\"");
                    addedContainers.add(container);
                }
            }
            // The template's init containers initialize the whole task, so they are inserted before its sidecars.
            ArrayNode containers = podSpec.withArrayProperty(listName);
            int insertIndex = listName.equals("initContainers") ? 0 : containers.size();
            addedContainers.reversed().forEach(container -> containers.insert(insertIndex, container));
        }
        mergeObject(path, podSpec, template.deepCopy().without(PodTemplateValidator.CONTAINER_LISTS));
    }

    private void mergeObject(String path, ObjectNode target, JsonNode source) {
        source.forEachEntry((name, value) -> {
            String field = path + "." + name;
            JsonNode existing = target.get(name);
            Function<JsonNode, String> keyFunction = MERGE_KEY_FUNCTIONS.get(name);
            switch (existing) {
                case null -> target.set(name, value);
                case ObjectNode existingObject
                when MERGEABLE_OBJECTS.contains(name) -> mergeObject(field, existingObject, value);
                case ArrayNode existingList
                when keyFunction != null -> mergeList(field, existingList, value, keyFunction);
                default ->
                    errors.require(MERGE_KEY_FIELDS.contains(name) && existing.equals(value), field, CONFLICT_MESSAGE);
            }
        });
    }

    private void mergeList(String path, ArrayNode target, JsonNode source, Function<JsonNode, String> keyFunction) {
        Map<String, ObjectNode> itemsByKey = new HashMap<>();
        target.forEach(item -> itemsByKey.putIfAbsent(keyFunction.apply(item), (ObjectNode) item));
        for (int i = 0; i < source.size(); i++) {
            JsonNode item = source.get(i);
            ObjectNode existingItem = itemsByKey.get(keyFunction.apply(item));
            if (existingItem == null) {
                target.add(item);
            } else if (existingItem.has("value") || existingItem.has("hostPath")) {
                // An environment variable or volume can have only one source.
                errors.add(FieldErrors.formatItemPath(path, i), keyFunction.apply(item) + " " + CONFLICT_MESSAGE);
            } else {
                mergeObject(FieldErrors.formatItemPath(path, i), existingItem, item);
            }
        }
    }
}
