package io.ecslike.kube;

import io.ecslike.kube.watch.ApiStatusParser;
import io.ecslike.reconcile.ApiException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs requests of the Fabric8 DSL, and reports their failures as the reconcile loop expects. */
final class TypedRequests {
    private TypedRequests() {}

    /** Throws an {@link ApiException} that names {@code operation} if {@code request} fails. */
    static <T extends @Nullable Object> T sendRequest(String operation, Supplier<T> request) {
        try {
            return request.get();
        } catch (KubernetesClientException e) {
            throw new ApiException(operation, ApiStatusParser.parseException(e));
        }
    }

    /** Succeeds if an object of that name already exists. */
    static void createIfAbsent(String operation, Resource<?> resource) {
        try {
            sendRequest(operation, resource::create);
        } catch (ApiException e) {
            if (!e.getResult().isAlreadyExists()) throw e;
        }
    }
}
