package io.ecslike.kube;

import io.ecslike.convert.PodConverter;
import io.ecslike.model.PodInfo;
import io.ecslike.reconcile.PlannedService;
import io.ecslike.reconcile.PodClient;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import org.jspecify.annotations.Nullable;

/** Reads and writes pods through the API server. */
public final class HttpPodClient implements PodClient {
    private final KubernetesClient client;
    private final RawApiClient apiClient;

    public HttpPodClient(KubernetesClient client) {
        this.client = client;
        apiClient = new RawApiClient(client);
    }

    @Override
    public PodWriter createWriter(PlannedService planned) {
        return new HttpPodWriter(apiClient, planned.service().id().namespace(), planned.podFactories()::get);
    }

    @Override
    public @Nullable PodInfo getPod(String namespace, String name) {
        Pod pod = TypedRequests.sendRequest(
                "read pod " + name, client.pods().inNamespace(namespace).withName(name)::get);
        return pod == null ? null : PodConverter.of(pod);
    }
}
