package io.ecslike.kube;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.ApiConstants;
import io.ecslike.kube.watch.ApiStatusParser;
import io.ecslike.model.ApiResult;
import io.ecslike.reconcile.ApiException;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Sends the requests that the Fabric8 DSL cannot express: asynchronous ones, with metadata-only responses and status
 * codes as values. It shares the Fabric8 client's connections and interceptors.
 */
public final class RawApiClient {
    static final String JSON = "application/json";
    static final String JSON_PATCH = "application/json-patch+json";
    static final String MERGE_PATCH = "application/merge-patch+json";
    static final String STRATEGIC_PATCH = "application/strategic-merge-patch+json";

    /** Accept header that avoids encoding and transferring the object that the request just sent. */
    private static final String ACCEPT_METADATA_ONLY =
            "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
    /** Exceeds the 30 s maximum timeout of an admission webhook. */
    public static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(35);

    private static final ObjectMapper DEFAULT_MAPPER = new ObjectMapper();

    private final HttpClient httpClient;
    private final String baseUrl;
    private final KubernetesSerialization serialization;

    /** The result of a request, with the response body. */
    record RawResponse(ApiResult result, String body) {
        /** Throws {@link ApiException} unless the request was accepted. */
        RawResponse orThrow(String operation) {
            if (!result.isSuccess()) throw new ApiException(operation, result);
            return this;
        }
    }

    RawApiClient(KubernetesClient client) {
        httpClient = client.getHttpClient();
        baseUrl = client.getMasterUrl().toString().replaceFirst("/?$", "/");
        serialization = client.getKubernetesSerialization();
    }

    static String getPodsPath(String namespace) {
        return "api/v1/namespaces/" + namespace + "/pods";
    }

    static String getServicePath(String namespace, String name) {
        return "apis/" + ApiConstants.GROUP + "/" + ApiConstants.VERSION + "/namespaces/" + namespace
                + "/ecslikeservices/" + name;
    }

    /**
     * Builds a JSON patch that sets {@code valuesByPath}, and that fails unless the object's UID equals {@code uid}.
     */
    static List<Map<String, Object>> buildJsonPatch(String uid, Map<String, Object> valuesByPath) {
        List<Map<String, Object>> patch =
                new ArrayList<>(List.of(Map.of("op", "test", "path", "/metadata/uid", "value", uid)));
        valuesByPath.forEach((path, value) -> patch.add(Map.of("op", "add", "path", path, "value", value)));
        return patch;
    }

    /** Blocks until the response arrives, or until the thread is interrupted. */
    RawResponse awaitResponse(HttpRequest.Builder request) {
        try {
            return sendRequest(request).get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return createNoResponseResult(e);
        } catch (ExecutionException e) {
            return createNoResponseResult(e);
        }
    }

    /** The response body contains only the object's metadata. */
    CompletableFuture<RawResponse> sendWrite(String method, String path, String contentType, Object body) {
        return sendRequest(buildRequest(method, path, contentType, body).header("Accept", ACCEPT_METADATA_ONLY));
    }

    /** {@code body} is JSON text, or an object to serialize as JSON. */
    HttpRequest.Builder buildRequest(String method, String path, String contentType, Object body) {
        return httpClient
                .newHttpRequestBuilder()
                .uri(baseUrl + path)
                .timeout(REQUEST_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .method(method, contentType, body instanceof String text ? text : serialization.asJson(body));
    }

    /** The returned future never completes exceptionally. */
    CompletableFuture<RawResponse> sendRequest(HttpRequest.Builder request) {
        try {
            return httpClient.sendAsync(request.build(), byte[].class).handle((response, failure) -> {
                if (failure != null) return createNoResponseResult(failure);
                String body = response.body() == null ? "" : new String(response.body(), StandardCharsets.UTF_8);
                return new RawResponse(
                        response.isSuccessful()
                                ? new ApiResult(response.code(), "")
                                : ApiStatusParser.parseResponse(response.code(), body),
                        body);
            });
        } catch (RuntimeException e) {
            return CompletableFuture.completedFuture(createNoResponseResult(e));
        }
    }

    ObjectNode toJsonTree(Object value) {
        return serialization.convertValue(value, ObjectNode.class);
    }

    /** Keeps null values, which delete keys in a merge patch. */
    static String toJsonWithNulls(Object value) {
        return DEFAULT_MAPPER.valueToTree(value).toString();
    }

    <T> T parseBody(RawResponse response, Class<T> type) {
        return serialization.unmarshal(response.body(), type);
    }

    private static RawResponse createNoResponseResult(Throwable failure) {
        return new RawResponse(ApiStatusParser.createNoResponseResult(failure), "");
    }
}
