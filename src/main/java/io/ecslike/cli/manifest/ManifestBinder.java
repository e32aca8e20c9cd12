package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.documents.Diagnostic;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import java.util.function.Consumer;

/** Binds a manifest in the same way for every command. */
public final class ManifestBinder {
    private ManifestBinder() {}

    /**
     * Validates an ecslike resource before a command uses it. A service exported from a cluster is skipped, because its errors may predate the user's changes.
     *
     * @throws InputException with the errors that {@code validate} reports, unless coercing quoted numbers resolves them all
     */
    public static void requireValid(Document document, Consumer<Diagnostic> warningHandler) {
        if (document.getKind().equals("EcsLikeService") && document.isFromCluster()) return;
        ValidationResult validation = ManifestValidator.validateManifest(document);
        if (!validation.errors().isEmpty() && !isValidAfterCoercion(document)) {
            throw new InputException(validation.errors());
        }
        validation.errors().forEach(warningHandler);
        if (!document.isFromCluster()) validation.warnings().forEach(warningHandler);
    }

    /** Binds a manifest of any kind, as kubectl would send it. */
    public static <T extends HasMetadata> T bindManifest(Document document, Class<T> type) {
        return new Document(normalizeLikeKubectl(document.getJson()), document::locateField).bindTo(type);
    }

    /** Returns a copy without null fields and with integral decimals converted to integers (2.0 becomes 2). */
    static JsonNode normalizeLikeKubectl(JsonNode node) {
        if (node.isArray()) {
            return JsonNodeFactory.instance
                    .arrayNode()
                    .addAll(node.valueStream()
                            .map(ManifestBinder::normalizeLikeKubectl)
                            .toList());
        }
        if (node.isObject()) {
            ObjectNode copy = JsonNodeFactory.instance.objectNode();
            node.forEachEntry((key, value) -> {
                if (!value.isNull()) copy.set(key, normalizeLikeKubectl(value));
            });
            return copy;
        }
        boolean isIntegral = node.isFloatingPointNumber() && node.canConvertToExactIntegral();
        return isIntegral ? JsonNodeFactory.instance.numberNode(node.bigIntegerValue()) : node;
    }

    /** A quoted number is unambiguous, so a command can use the document, although it must be fixed before it is applied. */
    private static boolean isValidAfterCoercion(Document document) {
        Class<? extends HasMetadata> type = ManifestValidator.findResourceType(document);
        if (type == null) return false;
        ObjectMapper mapper = new ObjectMapper();
        try {
            JsonNode coerced = mapper.valueToTree(bindManifest(document, type));
            if (coerced.path("spec") instanceof ObjectNode spec && spec.hasNonNull("podTemplate")) {
                spec.set(
                        "podTemplate",
                        mapper.valueToTree(mapper.convertValue(spec.get("podTemplate"), PodTemplateSpec.class)));
            }
            return ManifestValidator.validateManifest(new Document(coerced, document::locateField))
                    .errors()
                    .isEmpty();
        } catch (InputException | IllegalArgumentException _) {
            return false;
        }
    }
}
