package io.ecslike.cli.snapshot;

import static com.google.common.base.Strings.isNullOrEmpty;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.ApiConstants;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.SpotMarket;
import io.ecslike.cli.manifest.ManifestBinder;
import io.ecslike.cli.manifest.ManifestValidator;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.documents.Diagnostic;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.kube.watch.FieldFilteringDecoder;
import io.ecslike.validation.SpellingSuggester;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * Loads the user's documents. Nodes and pods are converted to compact records immediately; objects of {@code
 * RETAINED_TYPES} are stored whole.
 */
public final class ManifestLoader implements Consumer<Document> {
    private static final String ECSLIKE_API_VERSION = ApiConstants.GROUP + "/" + ApiConstants.VERSION;
    private static final int DEFAULT_MAX_PODS = 110;

    private static final Map<String, Class<? extends HasMetadata>> RETAINED_TYPES = Map.of(
            ECSLIKE_API_VERSION + " EcsLikeService",
            EcsLikeService.class,
            ECSLIKE_API_VERSION + " PlacementPolicy",
            PlacementPolicy.class,
            ECSLIKE_API_VERSION + " SpotMarket",
            SpotMarket.class,
            "v1 Namespace",
            Namespace.class,
            "v1 PersistentVolumeClaim",
            PersistentVolumeClaim.class,
            "v1 PersistentVolume",
            PersistentVolume.class,
            "apps/v1 DaemonSet",
            DaemonSet.class);

    private final NodeAndPodStore nodeAndPodStore = new NodeAndPodStore();
    private final List<LoadedObject> loadedObjects = new ArrayList<>();
    private final Set<String> skippedKinds = new TreeSet<>();
    private final List<Diagnostic> warnings = new ArrayList<>();

    /** An object with its source document. */
    record LoadedObject(HasMetadata object, Document document) {}

    @Override
    public void accept(Document document) {
        if (document.getKind().isEmpty()) {
            throw new InputException(
                    document.locateField("kind"),
                    "is required; if this is an ECS document, run 'ecslike import' on it first");
        }
        if (ManifestValidator.isEcslikeResource(document)) ManifestBinder.requireValid(document, warnings::add);
        String type = (document.getApiVersion().isEmpty() ? "v1" : document.getApiVersion()) + " " + document.getKind();
        try {
            if (type.equals("v1 Node")) {
                nodeAndPodStore.addObject(decodePlacementFields(applyNodeDefaults(document), Node.class));
            } else if (type.equals("v1 Pod")) {
                nodeAndPodStore.addObject(decodePlacementFields(document, Pod.class));
            } else if (RETAINED_TYPES.containsKey(type)) {
                HasMetadata object = ManifestBinder.bindManifest(requireName(document), RETAINED_TYPES.get(type));
                // Converts eagerly, so that an invalid quantity is reported with its source location.
                if (object instanceof DaemonSet daemonSet) PodRequirementsConverter.toDaemonSetInfo(daemonSet);
                loadedObjects.add(new LoadedObject(object, document));
            } else {
                skipDocument(document, type);
            }
        } catch (IllegalArgumentException e) {
            throw new InputException(document.locateField(""), String.valueOf(e.getMessage()));
        }
    }

    /** If the files contain nodes, they represent the whole cluster. */
    public boolean hasNodes() {
        return !nodeAndPodStore.nodes.isEmpty();
    }

    public boolean isEmpty() {
        return loadedObjects.isEmpty() && !hasNodes();
    }

    /** Returns the kinds in the files that were ignored. */
    public Set<String> getSkippedKinds() {
        return skippedKinds;
    }

    /** Returns the warnings that {@code validate} would report. */
    public List<Diagnostic> getWarnings() {
        return warnings;
    }

    NodeAndPodStore getNodeAndPodStore() {
        return nodeAndPodStore;
    }

    List<LoadedObject> getLoadedObjects(String defaultNamespace) {
        for (LoadedObject loaded : loadedObjects) {
            ObjectMeta metadata = loaded.object.getMetadata();
            if (loaded.object instanceof Namespaced && isNullOrEmpty(metadata.getNamespace())) {
                metadata.setNamespace(defaultNamespace);
            }
        }
        return loadedObjects;
    }

    /**
     * Rejects a misspelled Node kind, which would otherwise turn an offline plan into one against the current cluster.
     */
    private void skipDocument(Document document, String type) {
        String hint = type.startsWith("v1 ")
                ? SpellingSuggester.formatSuggestion(document.getKind(), List.of("Node", "Pod"))
                : "";
        if (!hint.isEmpty() || !document.getKind().matches("[A-Z][A-Za-z0-9]*")) {
            throw new InputException(document.locateField("kind"), "is not a kind" + hint);
        }
        skippedKinds.add(document.getKind());
    }

    /**
     * Decodes only the fields that placement uses, which is much faster. On failure, full decoding reports the invalid
     * field.
     */
    private static <T extends HasMetadata> T decodePlacementFields(Document document, Class<T> type) {
        try {
            return FieldFilteringDecoder.decodeObject(requireName(document).getJson(), type);
        } catch (IllegalArgumentException _) {
            return ManifestBinder.bindManifest(document, type);
        }
    }

    private static Document requireName(Document document) {
        if (document.getJson().at("/metadata/name").asText("").isEmpty()) {
            throw new InputException(document.locateField("metadata.name"), "is required");
        }
        return document;
    }

    /** Defaults the pod limit and the Ready condition of a hand-written node, which has no kubelet to report them. */
    private static Document applyNodeDefaults(Document node) {
        if (node.isFromCluster()) return node;
        JsonNode status = node.getJson().path("status");
        JsonNode allocatable = status.path(status.path("allocatable").isEmpty() ? "capacity" : "allocatable");
        if (!(allocatable instanceof ObjectNode amounts)
                || !allocatable.hasNonNull("cpu")
                || !allocatable.hasNonNull("memory")) {
            throw new InputException(
                    node.locateField("status.allocatable"), "is required, with the node's cpu and memory");
        }
        if (!amounts.hasNonNull("pods")) amounts.put("pods", DEFAULT_MAX_PODS);
        if (status.path("conditions").isEmpty()) {
            ((ObjectNode) status)
                    .putArray("conditions")
                    .addObject()
                    .put("type", "Ready")
                    .put("status", "True");
        }
        return node;
    }
}
