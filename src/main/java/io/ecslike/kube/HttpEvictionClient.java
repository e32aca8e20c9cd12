package io.ecslike.kube;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodConverter;
import io.ecslike.kube.watch.Reflector;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.EvictionClient;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the eviction webhook's requests to the API server. */
public final class HttpEvictionClient implements EvictionClient {
    /** The header of the only write that a standby replica may make: recording an eviction request on a pod. */
    public static final String ANY_REPLICA_HEADER = "X-Ecslike-Any-Replica";

    private final KubernetesClient client;
    private final RawApiClient apiClient;

    public HttpEvictionClient(KubernetesClient client) {
        this.client = client;
        apiClient = new RawApiClient(client);
    }

    @Override
    public @Nullable EcsLikeService getService(WorkloadKey key) {
        return TypedRequests.sendRequest(
                "read service " + key.name(),
                client.resources(EcsLikeService.class)
                        .inNamespace(key.namespace())
                        .withName(key.name())::get);
    }

    @Override
    public List<PodInfo> listTasks(WorkloadId service) {
        String path = RawApiClient.getPodsPath(service.namespace()) + "?labelSelector=" + MetadataKeys.SERVICE + "%3D"
                + service.name();
        return TypedRequests.sendRequest("list the tasks of service " + service.name(), () -> {
            List<PodInfo> tasks = new ArrayList<>();
            Reflector.listObjects(client, path, Pod.class, pod -> {
                PodInfo podInfo = PodConverter.of(pod);
                if (podInfo != null && podInfo.ownerUid().equals(service.uid())) tasks.add(podInfo);
            });
            return tasks;
        });
    }

    @Override
    public void recordEvictionRequest(PodInfo task, Instant requestedAt) {
        Object patch = Map.of(
                "metadata",
                Map.of(
                        "uid",
                        task.uid(),
                        "annotations",
                        Map.of(MetadataKeys.EVICTION_REQUESTED_AT, requestedAt.toString())));
        String path = RawApiClient.getPodsPath(task.namespace()) + "/" + task.name();
        apiClient
                .awaitResponse(apiClient
                        .buildRequest("PATCH", path, RawApiClient.MERGE_PATCH, patch)
                        .header(ANY_REPLICA_HEADER, "true"))
                .orThrow("record the eviction request on pod " + task.name());
    }
}
