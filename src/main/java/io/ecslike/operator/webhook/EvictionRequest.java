package io.ecslike.operator.webhook;

import io.fabric8.kubernetes.api.model.admission.v1.AdmissionRequest;
import io.fabric8.kubernetes.api.model.policy.v1.Eviction;
import java.util.Map;

/** The request of an AdmissionReview for {@code pods/eviction}. */
public record EvictionRequest(String namespace, String podName, boolean dryRun, Map<String, String> annotations) {
    static EvictionRequest of(AdmissionRequest request, Eviction eviction) {
        // kubectl drain --dry-run=server sets dryRun only in the Eviction's deleteOptions.
        boolean dryRun = Boolean.TRUE.equals(request.getDryRun())
                || (eviction.getDeleteOptions() != null
                        && !eviction.getDeleteOptions().getDryRun().isEmpty());
        Map<String, String> annotations = eviction.getMetadata() == null
                ? Map.of()
                : Map.copyOf(eviction.getMetadata().getAnnotations());
        return new EvictionRequest(request.getNamespace(), request.getName(), dryRun, annotations);
    }
}
