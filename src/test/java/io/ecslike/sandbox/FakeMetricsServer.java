package io.ecslike.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A fake metrics-server behind the real API aggregator, for tests with a real HorizontalPodAutoscaler. */
public final class FakeMetricsServer implements AutoCloseable {
    private static final String API_VERSION = "metrics.k8s.io/v1beta1";
    private static final String ROOT_PATH = "/apis/" + API_VERSION;
    private static final String API_SERVICE = "apiservice/v1beta1.metrics.k8s.io";
    private static final String REGISTRATION_MANIFEST = """
            apiVersion: v1
            kind: Service
            metadata: {name: metrics, namespace: kube-system}
            spec: {type: ExternalName, externalName: 127.0.0.1}
            ---
            apiVersion: apiregistration.k8s.io/v1
            kind: APIService
            metadata: {name: v1beta1.metrics.k8s.io}
            spec:
              group: metrics.k8s.io
              version: v1beta1
              groupPriorityMinimum: 100
              versionPriority: 100
              insecureSkipTLSVerify: true
              service: {namespace: kube-system, name: metrics, port: %s}
            """;

    private final Sandbox sandbox;
    private final HttpsServer server;
    private volatile long totalMilliCpu;

    public FakeMetricsServer(Sandbox sandbox) {
        this.sandbox = sandbox;
        server =
                Unchecked.call(() -> HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
        server.setHttpsConfigurator(new HttpsConfigurator(sandbox.getSslContext()));
        server.createContext(ROOT_PATH, this::handleRequest);
        server.start();
        sandbox.getKubectl()
                .apply(REGISTRATION_MANIFEST.formatted(server.getAddress().getPort()));
        sandbox.getKubectl().waitFor("condition=Available", API_SERVICE);
    }

    /**
     * Divides {@code milliCpu} evenly among the queried pods, so an autoscaler converges on milliCpu / target replicas.
     */
    public void setLoad(long milliCpu) {
        totalMilliCpu = milliCpu;
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().toString().substring(ROOT_PATH.length());
        Object response = path.startsWith("/namespaces/")
                ? buildPodMetricsList(path)
                : Map.of(
                        "kind",
                        "APIResourceList",
                        "apiVersion",
                        "v1",
                        "groupVersion",
                        API_VERSION,
                        "resources",
                        List.of(Map.of(
                                "name", "pods", "kind", "PodMetrics", "namespaced", true, "verbs", List.of("list"))));
        byte[] body = sandbox.getClient()
                .getKubernetesSerialization()
                .asJson(response)
                .getBytes(UTF_8);
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private Map<String, Object> buildPodMetricsList(String pathAndQuery) {
        KubernetesClient client = sandbox.getClient();
        List<Pod> pods = client
                .getKubernetesSerialization()
                .unmarshal(client.raw("/api/v1" + pathAndQuery), PodList.class)
                .getItems()
                .stream()
                .filter(PodPredicates::isLiveAndBound)
                .toList();
        return Map.of(
                "kind",
                "PodMetricsList",
                "apiVersion",
                API_VERSION,
                "items",
                Lists.transform(pods, pod -> buildPodMetrics(pod, totalMilliCpu / pods.size())));
    }

    private static Map<String, Object> buildPodMetrics(Pod pod, long milliCpu) {
        return Map.of(
                "metadata",
                        Map.of(
                                "name",
                                pod.getMetadata().getName(),
                                "namespace",
                                pod.getMetadata().getNamespace()),
                "timestamp", Instant.now().toString(),
                "window", "0s",
                "containers",
                        List.of(Map.of(
                                "name",
                                pod.getSpec().getContainers().getFirst().getName(),
                                "usage",
                                Map.of("cpu", milliCpu + "m"))));
    }

    @Override
    public void close() {
        sandbox.getKubectl().run("delete", API_SERVICE);
        server.stop(0);
    }
}
