package io.ecslike.operator;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.kube.RawApiClient;
import io.ecslike.kube.watch.ApiJson;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;

/**
 * Creates API server clients. Retries are disabled, because a retried write could arrive after the lease has expired.
 */
public final class KubernetesClientFactory {
    public static final String FIELD_MANAGER = "ecslike";
    /** Doubles at most five times, so after an outage a standby's watches reconnect before it can acquire the lease. */
    private static final int WATCH_RECONNECT_MILLIS = 200;

    private KubernetesClientFactory() {}

    /** Creates the client of one leadership term. {@code fence} rejects its writes unless this replica is the leader. */
    public static KubernetesClient createFencedClient(
            MeterRegistry meterRegistry, Interceptor fence, ServiceInformerMonitor informerMonitor) {
        return createClient(RawApiClient.REQUEST_TIMEOUT, fence, informerMonitor, new ApiRequestCounter(meterRegistry));
    }

    /**
     * Creates a client with its own connections, so that bursts of pod writes cannot delay lease and webhook requests.
     */
    public static KubernetesClient createLeaseAndWebhookClient(MeterRegistry meterRegistry, Duration requestTimeout) {
        return createClient(requestTimeout, new ApiRequestCounter(meterRegistry));
    }

    /** Returns the namespace of the operator's pod, or that of the kubeconfig context. */
    public static String getCurrentNamespace() {
        return requireNonNullElse(createConfig().getNamespace(), "default");
    }

    /**
     * Reads an object, creating it if it is missing. Uses server-side apply, which RBAC can restrict to one name,
     * unlike POST. {@code emptyObject} must have only metadata, so that a replica that loses the creation race
     * overwrites nothing.
     */
    public static <T extends HasMetadata> T getOrCreate(KubernetesClient client, T emptyObject) {
        T existing = client.resource(emptyObject).get();
        return existing != null
                ? existing
                : client.resource(emptyObject)
                        .fieldManager(FIELD_MANAGER + "-create")
                        .serverSideApply();
    }

    private static KubernetesClient createClient(Duration requestTimeout, Interceptor... interceptors) {
        Config config = createConfig();
        config.setRequestTimeout((int) requestTimeout.toMillis());
        return new KubernetesClientBuilder()
                .withConfig(config)
                .withKubernetesSerialization(ApiJson.createSerialization())
                .withHttpClientBuilderConsumer(httpBuilder -> {
                    for (Interceptor interceptor : interceptors) {
                        httpBuilder.addOrReplaceInterceptor(
                                interceptor.getClass().getName(), interceptor);
                    }
                })
                .build();
    }

    private static Config createConfig() {
        Config config = Config.autoConfigure(null);
        config.setRequestRetryBackoffLimit(0);
        config.setWatchReconnectInterval(WATCH_RECONNECT_MILLIS);
        config.setUserAgent(FIELD_MANAGER);
        return config;
    }
}
