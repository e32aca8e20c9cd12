package io.ecslike.podtemplate;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.api.TaskDefinition;
import io.ecslike.model.MetadataKeys;
import io.ecslike.validation.FieldErrors;
import java.util.List;
import java.util.Set;

/** Rejects pod template fields that the operator manages or that are incompatible with a long-running service. */
public final class PodTemplateValidator {
    public static final String TEMPLATE_PATH = "spec.podTemplate";
    static final List<String> CONTAINER_LISTS = List.of("initContainers", "containers");

    private static final String SPEC_PATH_PREFIX = TEMPLATE_PATH + ".spec.";
    private static final String QUANTITY_PATTERN =
            "[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?";
    private static final String PROTECTION_IN_TEMPLATE_MESSAGE =
            "must be set on a running pod; in the template it would exempt every task from deployments and policies";
    /** {@code name} is accepted and ignored, as it is in a Deployment's template. */
    private static final Set<String> ALLOWED_METADATA_FIELDS = Set.of("labels", "annotations", "name");

    private PodTemplateValidator() {}

    static void validateTemplate(JsonNode template, TaskDefinition task, FieldErrors errors) {
        validateMetadata(template.path("metadata"), errors);
        JsonNode spec = template.path("spec");
        errors.require(
                !spec.has("nodeName"),
                SPEC_PATH_PREFIX + "nodeName",
                "must not be set; use a memberOf placement constraint to restrict the nodes");
        errors.require(
                !spec.has("schedulerName"),
                SPEC_PATH_PREFIX + "schedulerName",
                "must not be set; the operator schedules the service's pods");
        errors.require(
                spec.path("restartPolicy").asText("Always").equals("Always"),
                SPEC_PATH_PREFIX + "restartPolicy",
                "must be Always");
        errors.require(
                !spec.has("activeDeadlineSeconds"),
                SPEC_PATH_PREFIX + "activeDeadlineSeconds",
                "must not be set; a service's tasks run until they are stopped");
        errors.require(
                !spec.has("ephemeralContainers"),
                SPEC_PATH_PREFIX + "ephemeralContainers",
                "can be added only to a running pod");

        boolean usesPodNetwork = task.networkMode() != null && task.networkMode() != TaskDefinition.NetworkMode.HOST;
        errors.require(
                !usesPodNetwork || !spec.path("hostNetwork").asBoolean(),
                SPEC_PATH_PREFIX + "hostNetwork",
                "conflicts with the task definition's networkMode");
        for (String section : List.of("requests", "limits")) {
            JsonNode quantities = spec.path("resources").path(section);
            errors.require(
                    task.cpu() == null || !quantities.has("cpu"),
                    SPEC_PATH_PREFIX + "resources." + section + ".cpu",
                    PodTemplateMerger.CONFLICT_MESSAGE);
            errors.require(
                    task.memory() == null || !quantities.has("memory"),
                    SPEC_PATH_PREFIX + "resources." + section + ".memory",
                    PodTemplateMerger.CONFLICT_MESSAGE);
        }
        validateQuantities(SPEC_PATH_PREFIX + "resources", spec.path("resources"), errors);
        for (String listName : CONTAINER_LISTS) {
            for (int i = 0; i < spec.path(listName).size(); i++) {
                validateQuantities(
                        FieldErrors.formatItemPath(SPEC_PATH_PREFIX + listName, i) + ".resources",
                        spec.path(listName).path(i).path("resources"),
                        errors);
            }
        }
    }

    private static void validateMetadata(JsonNode metadata, FieldErrors errors) {
        String path = TEMPLATE_PATH + ".metadata.";
        String reservedPrefixMessage = "keys with the prefix " + MetadataKeys.PREFIX + " are reserved for the operator";
        metadata.fieldNames()
                .forEachRemaining(name -> errors.require(
                        ALLOWED_METADATA_FIELDS.contains(name),
                        path + name,
                        "is not supported; only labels and annotations are copied to the pods"));
        metadata.path("labels")
                .fieldNames()
                .forEachRemaining(key -> errors.require(
                        !key.startsWith(MetadataKeys.PREFIX), path + "labels." + key, reservedPrefixMessage));
        metadata.path("annotations")
                .fieldNames()
                .forEachRemaining(key -> errors.require(
                        !key.startsWith(MetadataKeys.PREFIX) || key.equals(MetadataKeys.RESTARTED_AT),
                        path + "annotations." + key,
                        key.equals(MetadataKeys.PROTECTED_UNTIL)
                                ? PROTECTION_IN_TEMPLATE_MESSAGE
                                : reservedPrefixMessage));
    }

    private static void validateQuantities(String path, JsonNode resources, FieldErrors errors) {
        for (String section : List.of("requests", "limits")) {
            resources
                    .path(section)
                    .forEachEntry((name, quantity) -> errors.require(
                            quantity.asText().matches(QUANTITY_PATTERN),
                            path + "." + section + "." + name,
                            "must be a quantity, such as 500m or 2Gi"));
        }
    }
}
