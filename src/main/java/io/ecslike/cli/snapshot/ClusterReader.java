package io.ecslike.cli.snapshot;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.ecslike.convert.PodFactory;
import io.ecslike.kube.ControllerRevisionStore;
import io.ecslike.kube.DryRunAdmissionClient;
import io.ecslike.kube.watch.Reflector;
import io.ecslike.kube.watch.WatchedResource;
import io.ecslike.model.ApiResult;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.podtemplate.Revision;
import io.ecslike.reconcile.AdmissionClient.AdmissionResult;
import io.ecslike.reconcile.AdmissionClient.Admitted;
import io.ecslike.reconcile.AdmissionClient.TemplateRejected;
import io.ecslike.reconcile.AdmissionClient.TransientError;
import io.ecslike.reconcile.ApiException;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The CLI's API server requests: lists, stored revisions, and pod dry runs. */
public final class ClusterReader {

    private final KubernetesClient client;
    private final DryRunAdmissionClient admissionClient;
    private final ControllerRevisionStore revisionStore;
    private final Consumer<String> warningSink;
    private final Map<DryRunKey, AdmissionResult> dryRunResults = new HashMap<>();
    private final Table<WorkloadId, String, Optional<Revision>> revisionsByHash = HashBasedTable.create();
    private boolean dryRunAllowed = true;

    /** Identifies a template across the simulations with and without the files, which have different pod factories. */
    private record DryRunKey(Pod pod, RevisionTemplate unadmittedTemplate) {}

    public ClusterReader(KubernetesClient client, Consumer<String> warningSink) {
        this.client = client;
        this.warningSink = warningSink;

        admissionClient = new DryRunAdmissionClient(client);
        revisionStore = new ControllerRevisionStore(client);
    }

    void loadObjects(NodeAndPodStore nodeAndPodStore, ObjectStore objectStore) {
        listObjects(WatchedResource.NODES, nodeAndPodStore::addObject);
        listObjects(WatchedResource.PODS, nodeAndPodStore::addObject);
        listObjects(WatchedResource.NAMESPACES, objectStore::putObject);
        listObjects(WatchedResource.DAEMON_SETS, objectStore::putObject);
        listObjects(WatchedResource.POLICIES, objectStore::putObject);
        listObjects(WatchedResource.MARKETS, objectStore::putObject);
        listObjects(WatchedResource.SERVICES, objectStore::putObject);
    }

    /** Makes at most one dry run per template. After a transient error it warns and returns {@code unadmittedTemplate}. */
    AdmissionResult admitTemplate(PodFactory podFactory, RevisionTemplate unadmittedTemplate) {
        return dryRunResults.computeIfAbsent(
                new DryRunKey(podFactory.createDryRunPod(), unadmittedTemplate), key -> dryRunPod(podFactory, key));
    }

    /** Reads each revision at most once. */
    @Nullable
    Revision findRevision(WorkloadId service, String hash) {
        return revisionsByHash
                .row(service)
                .computeIfAbsent(hash, _ -> readRevision(service, hash))
                .orElse(null);
    }

    private AdmissionResult dryRunPod(PodFactory podFactory, DryRunKey key) {
        if (dryRunAllowed) {
            AdmissionResult result = admissionClient.dryRunPod(podFactory);
            switch (result) {
                case TemplateRejected(String message)
                when message.contains("cannot create resource \"pods\"") -> {
                    dryRunAllowed = false;
                    warningSink.accept(
                            "no permission to create pods in a dry run, so changes by a LimitRange or a webhook are not counted");
                }
                case TransientError(ApiResult error) -> {
                    // A namespace defined in the files does not exist yet (404), so it has no admission defaults.
                    if (error.code() != HTTP_NOT_FOUND) {
                        warningSink.accept(podFactory.getWorkloadKey() + ": its tasks cannot be created at the moment: "
                                + error.message());
                    }
                    return new Admitted(key.unadmittedTemplate());
                }
                case Admitted _, TemplateRejected _ -> {
                    return result;
                }
            }
        }
        return new Admitted(podFactory.buildRevisionTemplate(key.pod(), admissionClient));
    }

    private Optional<Revision> readRevision(WorkloadId service, String hash) {
        try {
            return Optional.ofNullable(revisionStore.loadRevision(service, hash));
        } catch (ApiException e) {
            warningSink.accept(service.key() + ": planned without its revision " + hash + ": " + e.getMessage());
            return Optional.empty();
        }
    }

    private <T extends HasMetadata> void listObjects(WatchedResource<T> resource, Consumer<T> sink) {
        try {
            Reflector.listObjects(client, resource.getPath(), resource.type(), sink);
        } catch (KubernetesClientException e) {
            // A 404 for ecslike's CRDs is ignored, so that plan works before ecslike is installed.
            if (e.getCode() != HTTP_NOT_FOUND || !resource.isCustomResource()) throw e;
        }
    }
}
