package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.InvalidSpecException.FieldError;
import io.ecslike.validation.JsonBinder;
import io.ecslike.validation.SchemaValidator;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.client.CustomResource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Binds a copy of a resource, removing each field that violates the schema until binding succeeds, so that one error
 * does not hide the others.
 */
final class ErrorRecoveringBinder {
    private static final int MAX_ERRORS = 50;
    private static final String TASK_DEFINITION_PATH = "spec.taskDefinition";
    private static final String POD_TEMPLATE_PATH = "spec.podTemplate";

    private final ObjectNode json;
    private final List<FieldError> errors = new ArrayList<>();
    private final List<String> removedPaths = new ArrayList<>();

    ErrorRecoveringBinder(JsonNode resource) {
        json = (ObjectNode) ManifestBinder.normalizeLikeKubectl(resource);
        json.remove("status");
    }

    /** Binds the valid remainder of the resource. Returns empty if nothing can be bound. */
    <T extends CustomResource<? extends Record, ?>> Optional<T> bind(Class<T> type) {
        boolean changed = true;
        while (changed && errors.size() < MAX_ERRORS) {
            try {
                if (json.path("spec").hasNonNull("podTemplate")) {
                    JsonBinder.STRICT.bind(json.at("/spec/podTemplate"), PodTemplateSpec.class, POD_TEMPLATE_PATH);
                }
                T resource = JsonBinder.STRICT.bind(json, type, "");
                SchemaValidator.requireValid("spec", resource.getSpec());
                return Optional.of(resource);
            } catch (InvalidSpecException e) {
                changed = removeInvalidFields(e.getErrors());
            }
        }
        return Optional.empty();
    }

    /** Records {@code error} once, unless the removal of a field may have caused it. */
    void reportError(FieldError error) {
        if (!mayBeCausedByRemoval(error) && !errors.contains(error)) errors.add(error);
    }

    List<FieldError> getErrors() {
        return errors;
    }

    /**
     * Returns whether any field was removed. For a missing field, removes the top-level spec section that contains it.
     */
    private boolean removeInvalidFields(List<FieldError> bindingErrors) {
        List<String> invalidPaths = new ArrayList<>();
        for (FieldError error : bindingErrors) {
            JsonNode removedValue = removeField(json, "", error.field());
            if (!removedValue.isNull() || !mayBeCausedByRemoval(error)) {
                errors.add(new FieldError(
                        error.field(), error.message() + buildQuotingHint(error.message(), removedValue)));
            }
            if (!removedValue.isNull()) invalidPaths.add(error.field());
        }
        removedPaths.addAll(invalidPaths);
        return !invalidPaths.isEmpty()
                || removeSpecSection(
                        bindingErrors.getFirst().field().replaceFirst("^(spec\\.\\w+).*", "$1"), bindingErrors);
    }

    private boolean removeSpecSection(String sectionPath, List<FieldError> bindingErrors) {
        bindingErrors.forEach(error -> removedPaths.add(error.field()));
        removedPaths.add(sectionPath);
        if (!sectionPath.equals(TASK_DEFINITION_PATH)) {
            return !removeField(json, "", sectionPath).isNull();
        }
        removedPaths.add(POD_TEMPLATE_PATH);
        ObjectNode spec = json.withObjectProperty("spec").without("podTemplate");
        spec.putObject("taskDefinition")
                .putArray("containerDefinitions")
                .addObject()
                .put("name", "any")
                .put("image", "any");
        return true;
    }

    private boolean mayBeCausedByRemoval(FieldError error) {
        return removedPaths.stream()
                .anyMatch(field -> isWithinPath(error.field(), field) || isWithinPath(field, error.field()));
    }

    private static boolean isWithinPath(String field, String ancestorPath) {
        return field.equals(ancestorPath)
                || field.startsWith(ancestorPath + ".")
                || field.startsWith(ancestorPath + "[");
    }

    /**
     * Returns the removed value, or a null node. An array element is replaced by null, so the other indexes do not
     * change.
     */
    private static JsonNode removeField(JsonNode node, String path, String field) {
        for (int i = 0; node.isArray() && i < node.size(); i++) {
            String itemPath = FieldErrors.formatItemPath(path, i);
            if (field.equals(itemPath)) return ((ArrayNode) node).set(i, NullNode.instance);
            if (isWithinPath(field, itemPath)) return removeField(node.get(i), itemPath, field);
        }
        for (Map.Entry<String, JsonNode> entry : node.properties()) {
            String childPath = FieldErrors.formatChildPath(path, entry.getKey());
            if (field.equals(childPath)) return ((ObjectNode) node).remove(entry.getKey());
            JsonNode removedValue = isWithinPath(field, childPath)
                    ? removeField(entry.getValue(), childPath, field)
                    : NullNode.instance;
            if (!removedValue.isNull()) return removedValue;
        }
        return NullNode.instance;
    }

    private static String buildQuotingHint(String message, JsonNode value) {
        if (message.matches("must be (an integer or )?a string") && (value.isNumber() || value.isBoolean())) {
            return "; put it in quotes";
        }
        boolean isQuotedScalar = value.isTextual() && value.asText().matches("-?[\\d.]+|true|false");
        return isQuotedScalar && message.matches("must be (.*number|an integer|true or false)")
                ? "; the API server rejects a quoted value"
                : "";
    }
}
