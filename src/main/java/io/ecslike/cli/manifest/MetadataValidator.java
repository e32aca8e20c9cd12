package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.model.KubernetesNames;
import java.util.function.BiConsumer;

/** Validates {@code metadata}, for which the API server applies built-in rules instead of the CRD schema. */
final class MetadataValidator {
    private MetadataValidator() {}

    static void validate(JsonNode metadata, BiConsumer<String, String> errorHandler) {
        if (!metadata.hasNonNull("name")) {
            errorHandler.accept("metadata.name", "is required");
        } else if (!KubernetesNames.isDnsSubdomain(metadata.path("name").asText())) {
            errorHandler.accept(
                    "metadata.name",
                    "must be lower-case letters, digits, hyphens and dots, and must start and end with a letter or digit");
        }
        String namespace = metadata.path("namespace").asText("");
        if (!namespace.isEmpty() && !KubernetesNames.isDnsLabel(namespace)) {
            errorHandler.accept("metadata.namespace", "must be at most 63 lower-case letters, digits and hyphens");
        }
        new LabelValidator(errorHandler).validateMetadata(metadata, "metadata");
    }
}
