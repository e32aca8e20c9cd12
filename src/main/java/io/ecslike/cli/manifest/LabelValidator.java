package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.convert.PolicyParser;
import io.ecslike.model.KubernetesNames;
import io.ecslike.validation.FieldErrors;
import java.util.function.BiConsumer;

/** Validates the syntax of labels and annotations. Each error is reported as a field path and a message. */
record LabelValidator(BiConsumer<String, String> errorHandler) {
    private static final String INVALID_KEY = "is not a valid key";

    void validateMetadata(JsonNode metadata, String path) {
        validateLabels(metadata.path("labels"), path + ".labels");
        metadata.path("annotations").forEachEntry((key, _) -> {
            if (!KubernetesNames.isAnnotationKey(key)) errorHandler.accept(path + ".annotations." + key, INVALID_KEY);
        });
    }

    /** Validates the labels that a service or policy sets or selects. The CRD schemas do not restrict their syntax. */
    void validateSpec(JsonNode spec) {
        validateMetadata(spec.at("/podTemplate/metadata"), "spec.podTemplate.metadata");
        validateLabels(spec.at("/podTemplate/spec/nodeSelector"), "spec.podTemplate.spec.nodeSelector");
        validateSelector(spec.path("namespaceSelector"), "spec.namespaceSelector");
        spec.path("attributes").forEachEntry((attribute, key) -> {
            if (key.isTextual() && !KubernetesNames.isLabelKey(key.asText())) {
                errorHandler.accept("spec.attributes." + attribute, PolicyParser.INVALID_NODE_LABEL_MESSAGE);
            }
        });
    }

    private void validateSelector(JsonNode selector, String path) {
        validateLabels(selector.path("matchLabels"), path + ".matchLabels");
        JsonNode expressions = selector.path("matchExpressions");
        for (int i = 0; i < expressions.size(); i++) {
            String expressionPath = FieldErrors.formatItemPath(path + ".matchExpressions", i);
            JsonNode key = expressions.path(i).path("key");
            if (key.isTextual() && !KubernetesNames.isLabelKey(key.asText())) {
                errorHandler.accept(expressionPath + ".key", INVALID_KEY);
            }
            JsonNode values = expressions.path(i).path("values");
            for (int j = 0; j < values.size(); j++) {
                validateValue(values.path(j), FieldErrors.formatItemPath(expressionPath + ".values", j));
            }
        }
    }

    private void validateLabels(JsonNode labels, String path) {
        labels.forEachEntry((key, value) -> {
            if (KubernetesNames.isLabelKey(key)) {
                validateValue(value, path + "." + key);
            } else {
                errorHandler.accept(path + "." + key, INVALID_KEY);
            }
        });
    }

    private void validateValue(JsonNode value, String path) {
        if (!KubernetesNames.isLabelValue(value.asText(""))) {
            errorHandler.accept(path, "must be at most 63 letters, digits, hyphens, underscores and dots");
        }
    }
}
