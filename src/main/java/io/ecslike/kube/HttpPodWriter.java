package io.ecslike.kube;

import static io.ecslike.kube.RawApiClient.JSON;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.model.BindingState;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.plan.Action;
import io.ecslike.reconcile.PodClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Converts the actions of one plan into API server requests. */
final class HttpPodWriter implements PodClient.PodWriter {
    /**
     * The pod is rendered from typed objects, so the API server can skip its check for unknown and duplicate fields.
     */
    private static final String IGNORE_FIELD_VALIDATION = "?fieldValidation=Ignore";

    private final RawApiClient apiClient;
    private final String podsPath;
    private final Function<String, @Nullable PodFactory> podFactoryByRevision;
    private final Map<RenderCacheKey, ObjectNode> renderCache = new HashMap<>();

    /** Pods with equal keys differ only in name and node, so the remaining JSON is rendered once. */
    private record RenderCacheKey(
            NodeSelector affinity,
            TaskInfo task,
            BindingState binding,
            @Nullable String pinnedNode) {}

    HttpPodWriter(
            RawApiClient apiClient, String namespace, Function<String, @Nullable PodFactory> podFactoryByRevision) {
        this.apiClient = apiClient;
        this.podFactoryByRevision = podFactoryByRevision;
        podsPath = RawApiClient.getPodsPath(namespace);
    }

    @Override
    public CompletableFuture<ApiResult> writePod(Action action) {
        return switch (action) {
            case Action.CreatePod createPod ->
                sendRequest("POST", podsPath + IGNORE_FIELD_VALIDATION, JSON, renderPodJson(createPod));
            case Action.BindPod bindPod -> bindPod(bindPod.pod());
            case Action.StopPod stopPod -> stopPod(stopPod.pod(), stopPod.evict());
            case Action.PatchPod patchPod -> patchPod(patchPod);
        };
    }

    private CompletableFuture<ApiResult> bindPod(PodInfo pod) {
        return sendRequest(
                "POST",
                getPodPath(pod) + "/binding",
                JSON,
                Map.of(
                        "apiVersion",
                        "v1",
                        "kind",
                        "Binding",
                        "metadata",
                        Map.of("name", pod.name(), "uid", pod.uid()),
                        "target",
                        Map.of("kind", "Node", "name", requireNonNull(pod.node()))));
    }

    private String renderPodJson(Action.CreatePod createPod) {
        PodInfo pod = createPod.pod();
        TaskInfo task = pod.asTask();
        ObjectNode json = renderCache.computeIfAbsent(
                new RenderCacheKey(
                        createPod.affinity(),
                        task,
                        pod.getBinding(),
                        pod.getBinding() == BindingState.PINNED ? pod.node() : null),
                _ -> apiClient.toJsonTree(requireNonNull(podFactoryByRevision.apply(task.revision()))
                        .createPod(createPod)));
        json.withObjectProperty("metadata").put("name", pod.name());
        if (pod.getBinding() == BindingState.BOUND) {
            json.withObjectProperty("spec").put("nodeName", pod.node());
        }
        return json.toString();
    }

    private CompletableFuture<ApiResult> stopPod(PodInfo pod, boolean evict) {
        Map<String, Object> deleteOptions = Map.of("preconditions", Map.of("uid", pod.uid()));
        if (!evict) return sendRequest("DELETE", getPodPath(pod), JSON, deleteOptions);
        return sendRequest(
                "POST",
                getPodPath(pod) + "/eviction",
                JSON,
                Map.of(
                        "apiVersion",
                        "policy/v1",
                        "kind",
                        "Eviction",
                        "metadata",
                        Map.of(
                                "name",
                                pod.name(),
                                "namespace",
                                pod.namespace(),
                                "annotations",
                                Map.of(MetadataKeys.OPERATOR_EVICTION, "true")),
                        "deleteOptions",
                        deleteOptions));
    }

    private CompletableFuture<ApiResult> patchPod(Action.PatchPod patchPod) {
        PodInfo pod = patchPod.pod();
        TaskInfo task = pod.asTask();
        Set<TaskInfo.MetadataFlag> changedFlags = Sets.symmetricDifference(patchPod.previousFlags(), task.flags());
        if (changedFlags.equals(Set.of(TaskInfo.MetadataFlag.UNSCHEDULABLE))) {
            return setUnschedulableCondition(patchPod);
        }
        Map<String, Object> metadata =
                new HashMap<>(Map.of("uid", pod.uid(), "labels", PodFactory.buildTaskLabels(task)));
        if (changedFlags.contains(TaskInfo.MetadataFlag.PROTECTED)) {
            metadata.put(
                    "annotations",
                    PodFactory.buildProtectionAnnotations(
                            task.flags().contains(TaskInfo.MetadataFlag.PROTECTED),
                            podFactoryByRevision.apply(task.revision())));
        }
        return sendRequest(
                        "PATCH",
                        getPodPath(pod),
                        RawApiClient.MERGE_PATCH,
                        RawApiClient.toJsonWithNulls(Map.of("metadata", metadata)))
                .thenCompose(result -> result.isSuccess() && changedFlags.contains(TaskInfo.MetadataFlag.UNSCHEDULABLE)
                        ? setUnschedulableCondition(patchPod)
                        : CompletableFuture.completedFuture(result));
    }

    /** Sets PodScheduled=False with reason Unschedulable, which Karpenter and Cluster Autoscaler both require. */
    private CompletableFuture<ApiResult> setUnschedulableCondition(Action.PatchPod patchPod) {
        Map<String, String> condition = Map.of(
                "type", "PodScheduled",
                "status", "False",
                "reason", "Unschedulable",
                "message", patchPod.unschedulableMessage(),
                "lastTransitionTime", patchPod.pod().getCreationTime().toString());
        return sendRequest(
                "PATCH",
                getPodPath(patchPod.pod()) + "/status",
                RawApiClient.STRATEGIC_PATCH,
                Map.of(
                        "metadata",
                        Map.of("uid", patchPod.pod().uid()),
                        "status",
                        Map.of("conditions", List.of(condition))));
    }

    private String getPodPath(PodInfo pod) {
        return podsPath + "/" + pod.name();
    }

    private CompletableFuture<ApiResult> sendRequest(String method, String path, String contentType, Object body) {
        return apiClient.sendWrite(method, path, contentType, body).thenApply(RawApiClient.RawResponse::result);
    }
}
