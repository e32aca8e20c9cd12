package io.ecslike.cli.snapshot;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.SpotMarket;
import io.ecslike.cli.manifest.ManifestBinder;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.InputException;
import io.ecslike.model.MetadataKeys;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import java.util.HashMap;
import java.util.Map;

/** Simulates {@code kubectl apply} of a document onto the existing object. */
final class ApplySimulator {
    private static final String LAST_APPLIED_ANNOTATION = "kubectl.kubernetes.io/last-applied-configuration";

    private ApplySimulator() {}

    static void applyOnto(HasMetadata existing, HasMetadata incoming, Document document) {
        if (incoming instanceof EcsLikeService service) mergeService((EcsLikeService) existing, service, document);
        if (incoming instanceof SpotMarket market) market.setStatus(((SpotMarket) existing).getStatus());
        if (incoming instanceof Namespace) {
            Map<String, String> labels =
                    new HashMap<>(requireNonNullElse(existing.getMetadata().getLabels(), Map.of()));
            parseLastApplied(existing).at("/metadata/labels").fieldNames().forEachRemaining(labels::remove);
            labels.putAll(requireNonNullElse(incoming.getMetadata().getLabels(), Map.of()));
            incoming.getMetadata().setLabels(labels);
        }
        incoming.getMetadata().setUid(existing.getMetadata().getUid());
    }

    private static void mergeService(EcsLikeService existing, EcsLikeService incoming, Document document) {
        ServiceSpec existingSpec = existing.getSpec();
        if (existingSpec == null || incoming.getSpec() == null) return;
        if (existingSpec.isDaemon() != incoming.getSpec().isDaemon()) {
            throw new InputException(
                    document.locateField("spec.schedulingStrategy"), "cannot be changed; create a new service");
        }
        incoming.setStatus(existing.getStatus());

        // Apply preserves an autoscaler's desiredCount and the restart annotation if the last-applied configuration
        // does not contain them.
        JsonNode lastAppliedSpec = parseLastApplied(existing).path("spec");
        ObjectNode spec = (ObjectNode) document.getJson().path("spec");
        if (!spec.hasNonNull("desiredCount") && !lastAppliedSpec.has("desiredCount")) {
            spec.put("desiredCount", existingSpec.desiredCountOrDefault());
        }
        JsonNode restartedAt = existingSpec.podTemplate() == null
                ? null
                : existingSpec.podTemplate().at("/metadata/annotations").get(MetadataKeys.RESTARTED_AT);
        if (restartedAt != null
                && !lastAppliedSpec.at("/podTemplate/metadata/annotations").has(MetadataKeys.RESTARTED_AT)) {
            spec.withObject("/podTemplate/metadata/annotations").putIfAbsent(MetadataKeys.RESTARTED_AT, restartedAt);
        }
        incoming.setSpec(
                ManifestBinder.bindManifest(document, EcsLikeService.class).getSpec());
    }

    private static JsonNode parseLastApplied(HasMetadata object) {
        String json = requireNonNullElse(object.getMetadata().getAnnotations(), Map.<String, String>of())
                .getOrDefault(LAST_APPLIED_ANNOTATION, "");
        return DocumentReader.parseDocuments(LAST_APPLIED_ANNOTATION, json).stream()
                .map(Document::getJson)
                .findFirst()
                .orElse(MissingNode.getInstance());
    }
}
