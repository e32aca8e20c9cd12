package io.ecslike.kube;

import io.ecslike.api.ServiceStatus;
import io.ecslike.model.WorkloadId;
import io.ecslike.reconcile.StatusSink;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Map;

/** Replaces a service's status with one JSON patch. */
public final class HttpStatusSink implements StatusSink {
    private final RawApiClient apiClient;

    public HttpStatusSink(KubernetesClient client) {
        apiClient = new RawApiClient(client);
    }

    @Override
    public void writeStatus(WorkloadId service, ServiceStatus status) {
        String path = RawApiClient.getServicePath(service.namespace(), service.name()) + "/status";
        Object patch = RawApiClient.buildJsonPatch(service.uid(), Map.of("/status", status));
        apiClient
                .sendWrite("PATCH", path, RawApiClient.JSON_PATCH, patch)
                .join()
                .orThrow("write the status");
    }
}
