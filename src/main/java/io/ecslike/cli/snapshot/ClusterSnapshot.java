package io.ecslike.cli.snapshot;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.SpotMarket;
import io.ecslike.cli.snapshot.ManifestLoader.LoadedObject;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.reconcile.RulesCache;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.ServiceStates;
import io.ecslike.spot.SpotPrices;
import io.ecslike.state.ClusterState;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A point-in-time view of a cluster with the user's files applied. Never writes to the cluster. */
public final class ClusterSnapshot {
    private final NodeAndPodStore nodeAndPodStore;
    private final ObjectStore objectStore;

    /** The source document of each service, by service key. */
    private final Map<String, Document> documents;

    private final @Nullable ClusterReader clusterReader;
    private final @Nullable ClusterSnapshot baseline;
    private final Instant timestamp;

    private ClusterSnapshot(
            NodeAndPodStore nodeAndPodStore,
            ObjectStore objectStore,
            Map<String, Document> documents,
            @Nullable ClusterReader clusterReader,
            @Nullable ClusterSnapshot baseline) {
        this.nodeAndPodStore = nodeAndPodStore;
        this.objectStore = objectStore;
        this.documents = documents;
        this.clusterReader = clusterReader;
        this.baseline = baseline;
        timestamp = baseline == null ? Instant.now() : baseline.timestamp;
    }

    /**
     * Builds a snapshot from the files alone. Objects with a UID are the existing state, and the others are applied to
     * it.
     */
    public static ClusterSnapshot fromFiles(ManifestLoader manifests, String namespace) {
        ObjectStore existingObjects = new ObjectStore();
        List<LoadedObject> objectsToApply = new ArrayList<>();
        Map<String, Document> sourceDocuments = new HashMap<>();
        for (LoadedObject loaded : manifests.getLoadedObjects(namespace)) {
            // A second occurrence of an exported object is an edited copy, which is applied to the first.
            if (loaded.document().isFromCluster()
                    && existingObjects.findObject(loaded.object().getClass(), ObjectStore.getKey(loaded.object()))
                            == null) {
                existingObjects.putObject(loaded.object());
                // An error that the operator has already reported is not attributed to the user's files.
                if (loaded.object() instanceof EcsLikeService service
                        && ReadinessSummary.of(service).stalledCondition() == null) {
                    sourceDocuments.put(ObjectStore.getKey(service), loaded.document());
                }
            } else {
                objectsToApply.add(loaded);
            }
        }
        return new ClusterSnapshot(manifests.getNodeAndPodStore(), existingObjects, sourceDocuments, null, null)
                .applyObjects(objectsToApply);
    }

    /** Reads the live cluster and applies the files to the in-memory copy. */
    public static ClusterSnapshot fromCluster(ClusterReader clusterReader, ManifestLoader manifests, String namespace) {
        NodeAndPodStore nodeAndPodStore = new NodeAndPodStore();
        ObjectStore existingObjects = new ObjectStore();
        clusterReader.loadObjects(nodeAndPodStore, existingObjects);
        return new ClusterSnapshot(nodeAndPodStore, existingObjects, Map.of(), clusterReader, null)
                .applyObjects(manifests.getLoadedObjects(namespace));
    }

    private ClusterSnapshot applyObjects(List<LoadedObject> objectsToApply) {
        ObjectStore updatedStore = objectStore.copy();
        Map<String, Document> sourceDocuments = new HashMap<>(documents);
        Map<String, String> ownerUids = nodeAndPodStore.getTaskOwnerUids();
        for (LoadedObject loaded : objectsToApply) {
            HasMetadata object = loaded.object();
            String key = ObjectStore.getKey(object);
            HasMetadata existing = objectStore.findObject(object.getClass(), key);
            if (existing != null) {
                ApplySimulator.applyOnto(existing, object, loaded.document());
            } else if (object instanceof EcsLikeService service) {
                // Pods' owner references supply the service UID even if the services were not exported.
                service.getMetadata().setUid(clusterReader == null ? ownerUids.get(key) : null);
                service.getMetadata().setGeneration(1L);
                service.setStatus(null);
            }
            updatedStore.putObject(object);
            if (object instanceof EcsLikeService) sourceDocuments.put(key, loaded.document());
        }
        return new ClusterSnapshot(nodeAndPodStore, updatedStore, sourceDocuments, clusterReader, this);
    }

    /** Returns the snapshot without the files applied. */
    public ClusterSnapshot getBaseline() {
        return requireNonNullElse(baseline, this);
    }

    public Instant getTimestamp() {
        return timestamp;
    }

    public Collection<NodeProperties> getNodes() {
        return nodeAndPodStore.nodes.values();
    }

    public ObjectStore getObjectStore() {
        return objectStore;
    }

    public boolean isFromFiles(EcsLikeService service) {
        return documents.containsKey(ObjectStore.getKey(service));
    }

    public boolean isOffline() {
        return clusterReader == null;
    }

    /** Returns a new cluster state that the caller may modify. */
    public ClusterState createClusterState() {
        ClusterState clusterState = new ClusterState();

        getPods().forEach(clusterState::put);
        getNodes().forEach(clusterState::put);
        return clusterState;
    }

    public Collection<PodInfo> getPods() {
        return nodeAndPodStore.pods.values();
    }

    /** Omits the DaemonSets that are being deleted. */
    public List<DaemonSetInfo> listDaemonSets(Predicate<DaemonSet> filter) {
        return objectStore.listObjects(DaemonSet.class).stream()
                .filter(daemonSet -> !daemonSet.isMarkedForDeletion() && filter.test(daemonSet))
                .map(ClusterSnapshot::toDaemonSetInfo)
                .toList();
    }

    /** Whether the node exists only in the files. */
    public boolean isNewNode(String name) {
        return nodeAndPodStore.newNodeNames.contains(name);
    }

    /** Whether the files contain an object other than a service from which rules or prices are resolved. */
    public boolean hasRuleChanges() {
        return Stream.of(PlacementPolicy.class, SpotMarket.class, Namespace.class)
                .anyMatch(type -> !objectStore
                        .listObjects(type)
                        .equals(getBaseline().objectStore.listObjects(type)));
    }

    /** Whether the files change {@code service}, in which case its status is stale. */
    public boolean isModifiedByFiles(EcsLikeService service) {
        return !service.equals(getBaseline().objectStore.findObject(EcsLikeService.class, ObjectStore.getKey(service)));
    }

    /** Passes the policies, markets and namespaces to the caches, as the operator's initial lists do. */
    public void loadRules(RulesCache rulesCache, SchedulerCache schedulerCache) {
        objectStore.listObjects(PlacementPolicy.class).forEach(rulesCache::updatePolicy);
        objectStore
                .listObjects(SpotMarket.class)
                .forEach(market -> rulesCache.updateMarket(market, getSpotPrices(ObjectStore.getKey(market))));
        objectStore.forEachNamespace((name, labels) -> {
            rulesCache.updateNamespace(name, labels);
            schedulerCache.updateNamespace(name, labels);
        });
    }

    /** Returns the reconcile loop's per-service state, over clients that discard all writes. */
    public ServiceStates createServiceStates() {
        return new ServiceStates(
                new SnapshotAdmissionClient(this, clusterReader),
                new SnapshotRevisionStore(getBaseline().objectStore, clusterReader),
                (_, _) -> {});
    }

    /** Returns 0 if {@code pod} has no memory limit. */
    public long getMemoryLimitBytes(PodInfo pod) {
        return nodeAndPodStore.memoryLimits.getOrDefault(pod.getKey(), 0L);
    }

    /** Prices that the operator has not yet recorded get the snapshot's timestamp, as they would in the operator. */
    public SpotPrices getSpotPrices(String marketName) {
        SpotMarket resource = objectStore.findObject(SpotMarket.class, marketName);
        return resource == null ? SpotPrices.NONE : SpotMarketConverter.getPrices(resource, timestamp);
    }

    /** Locates the invalid fields in the service's source document, if it has one. */
    public InputException toInputException(EcsLikeService resource, RuntimeException validationError) {
        Document document = documents.get(ObjectStore.getKey(resource));
        return document != null && validationError instanceof InvalidSpecException specError
                ? document.toInputException(specError)
                : new InputException(ObjectStore.getKey(resource) + ": " + validationError.getMessage());
    }

    private static DaemonSetInfo toDaemonSetInfo(DaemonSet daemonSet) {
        return new DaemonSetInfo(
                requireNonNullElse(daemonSet.getMetadata().getUid(), ObjectStore.getKey(daemonSet)),
                PodRequirementsConverter.toDaemonSetInfo(daemonSet).requirements());
    }
}
