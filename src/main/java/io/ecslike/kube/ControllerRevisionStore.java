package io.ecslike.kube;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.WorkloadId;
import io.ecslike.podtemplate.Revision;
import io.ecslike.reconcile.RevisionStore;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.api.model.apps.ControllerRevisionBuilder;
import io.fabric8.kubernetes.api.model.apps.ControllerRevisionList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stores a service's revisions as ControllerRevisions. */
public final class ControllerRevisionStore implements RevisionStore {
    /** The number of revisions that are kept in addition to those in use. */
    private static final int HISTORY_LIMIT = 10;
    /** Differs from the service label, because the DaemonSet controller lists revisions by its pod selector. */
    private static final String OWNER_LABEL = MetadataKeys.PREFIX + "revision-of";

    private final KubernetesClient client;

    public ControllerRevisionStore(KubernetesClient client) {
        this.client = client;
    }

    @Override
    public @Nullable Revision loadRevision(WorkloadId service, String hash) {
        if (!hash.matches("[a-z0-9]{1,63}")) return null;
        ControllerRevision stored = TypedRequests.sendRequest(
                "read revision " + hash, selectRevisions(service).withName(getRevisionName(service, hash))::get);
        if (stored == null || stored.getData() == null) return null;
        try {
            Revision revision = Revision.fromJson(
                    client.getKubernetesSerialization().convertValue(stored.getData(), JsonNode.class));
            return revision.getHash().equals(hash) ? revision : null;
        } catch (IllegalArgumentException | InvalidSpecException _) {
            return null;
        }
    }

    @Override
    public void saveRevision(WorkloadId service, Revision revision, long generation) {
        ControllerRevision stored = new ControllerRevisionBuilder()
                .withNewMetadata()
                .withNamespace(service.namespace())
                .withName(getRevisionName(service, revision.getHash()))
                .addToLabels(OWNER_LABEL, service.name())
                .addToLabels(MetadataKeys.REVISION, revision.getHash())
                .withOwnerReferences(PodFactory.createOwnerReference(service))
                .endMetadata()
                .withRevision(generation)
                .withData(revision.toJson())
                .build();
        TypedRequests.createIfAbsent(
                "store revision " + revision.getHash(), selectRevisions(service).resource(stored));
    }

    @Override
    public void pruneRevisions(WorkloadId service, Set<String> hashesInUse) {
        ControllerRevisionList revisions = TypedRequests.sendRequest(
                "list the revisions",
                () -> selectRevisions(service)
                        .withLabel(OWNER_LABEL, service.name())
                        .list());
        revisions.getItems().stream()
                .filter(stored -> stored.hasOwnerReferenceFor(service.uid()))
                .filter(stored ->
                        !hashesInUse.contains(stored.getMetadata().getLabels().getOrDefault(MetadataKeys.REVISION, "")))
                .sorted(comparing(ControllerRevision::getRevision).reversed())
                .skip(HISTORY_LIMIT)
                .map(stored -> stored.getMetadata().getName())
                .forEach(name -> TypedRequests.sendRequest(
                        "delete ControllerRevision " + name,
                        selectRevisions(service).withName(name)::delete));
    }

    private static String getRevisionName(WorkloadId service, String hash) {
        return service.getPodNamePrefix(hash) + hash;
    }

    private NonNamespaceOperation<ControllerRevision, ControllerRevisionList, Resource<ControllerRevision>>
            selectRevisions(WorkloadId service) {
        return client.apps().controllerRevisions().inNamespace(service.namespace());
    }
}
