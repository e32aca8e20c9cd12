package io.ecslike.kube;

import com.google.common.net.UrlEscapers;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.ApiResult;
import io.ecslike.reconcile.AdmissionClient;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import org.jspecify.annotations.Nullable;

/** Creates a revision's pod with {@code dryRun=All}, and reads the volumes that it refers to. */
public final class DryRunAdmissionClient implements AdmissionClient, VolumeLookup {
    private final KubernetesClient client;
    private final RawApiClient apiClient;

    public DryRunAdmissionClient(KubernetesClient client) {
        this.client = client;
        apiClient = new RawApiClient(client);
    }

    @Override
    public AdmissionResult dryRunPod(PodFactory podFactory) {
        Pod pod = podFactory.createDryRunPod();
        String path = RawApiClient.getPodsPath(pod.getMetadata().getNamespace()) + "?dryRun=All";
        RawApiClient.RawResponse response = apiClient
                .sendRequest(apiClient.buildRequest("POST", path, RawApiClient.JSON, pod))
                .join();
        ApiResult result = response.result();
        if (result.isSuccess()) {
            return new Admitted(podFactory.buildRevisionTemplate(apiClient.parseBody(response, Pod.class), this));
        }
        return result.isDenied() && !result.isTransientDenial()
                ? new TemplateRejected(result.message())
                : new TransientError(result);
    }

    @Override
    public @Nullable PersistentVolumeClaim findClaim(String namespace, String name) {
        if (name.isEmpty()) return null;
        return TypedRequests.sendRequest(
                "read PersistentVolumeClaim " + name,
                client.persistentVolumeClaims().inNamespace(namespace).withName(escapePathSegment(name))::get);
    }

    @Override
    public @Nullable PersistentVolume findVolume(String name) {
        if (name.isEmpty()) return null;
        return TypedRequests.sendRequest(
                "read PersistentVolume " + name, client.persistentVolumes().withName(escapePathSegment(name))::get);
    }

    /** Pod validation does not check the syntax of a claim name. */
    private static String escapePathSegment(String name) {
        return UrlEscapers.urlPathSegmentEscaper().escape(name);
    }
}
