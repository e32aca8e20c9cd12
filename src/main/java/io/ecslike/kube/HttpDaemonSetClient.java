package io.ecslike.kube;

import com.google.common.hash.Hashing;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.DaemonSetClient;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetBuilder;
import io.fabric8.kubernetes.api.model.apps.DaemonSetSpec;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes a DAEMON service's DaemonSet when its spec differs from the planned one. */
public final class HttpDaemonSetClient implements DaemonSetClient {
    /** Annotation: the hash of the spec that was written and the resulting generation. Another generation is an external edit. */
    private static final String WRITTEN_ANNOTATION = MetadataKeys.PREFIX + "written";

    private final KubernetesClient client;
    private final Function<WorkloadKey, @Nullable ObjectMeta> metadataCache;

    /** {@code metadataCache} returns the metadata of the DaemonSet with a service's name, or null if there is none. */
    public HttpDaemonSetClient(KubernetesClient client, Function<WorkloadKey, @Nullable ObjectMeta> metadataCache) {
        this.client = client;
        this.metadataCache = metadataCache;
    }

    @Override
    public boolean applyDaemonSet(WorkloadId service, PodFactory podFactory, NodeSelector nodeSelector) {
        DaemonSet desired = podFactory.createDaemonSet(nodeSelector);
        String specHash = Hashing.murmur3_128()
                .hashString(toJson(desired.getSpec()), StandardCharsets.UTF_8)
                .toString();
        ObjectMeta current = metadataCache.apply(service.key());
        if (current == null) {
            desired.getMetadata().setAnnotations(Map.of(WRITTEN_ANNOTATION, specHash + "@1"));
            // It already exists after an earlier create that the watch has not delivered yet.
            TypedRequests.createIfAbsent("create the DaemonSet", selectDaemonSet(service, desired));
            return true;
        }
        if (current.getOwnerReferences().stream()
                .noneMatch(owner -> service.uid().equals(owner.getUid()))) {
            return false;
        }
        if (!(specHash + "@" + current.getGeneration())
                .equals(current.getAnnotations().get(WRITTEN_ANNOTATION))) {
            replaceSpec(selectDaemonSet(service, desired), current.getUid(), desired.getSpec(), specHash);
        }
        return true;
    }

    /** Only the response shows whether the write created a new generation, so the annotation needs a second write. */
    private void replaceSpec(Resource<DaemonSet> daemonSet, String uid, DaemonSetSpec spec, String specHash) {
        String specPatch = toJson(RawApiClient.buildJsonPatch(uid, Map.of("/spec", spec)));
        DaemonSet updated = TypedRequests.sendRequest(
                "update the DaemonSet", () -> daemonSet.patch(PatchContext.of(PatchType.JSON), specPatch));
        String annotationPatch = toJson(new DaemonSetBuilder()
                .withNewMetadata()
                .addToAnnotations(
                        WRITTEN_ANNOTATION,
                        specHash + "@" + updated.getMetadata().getGeneration())
                .endMetadata()
                .build());
        TypedRequests.sendRequest(
                "annotate the DaemonSet",
                () -> daemonSet.patch(PatchContext.of(PatchType.JSON_MERGE), annotationPatch));
    }

    private Resource<DaemonSet> selectDaemonSet(WorkloadId service, DaemonSet desired) {
        return client.apps().daemonSets().inNamespace(service.namespace()).resource(desired);
    }

    private String toJson(Object value) {
        return client.getKubernetesSerialization().asJson(value);
    }
}
