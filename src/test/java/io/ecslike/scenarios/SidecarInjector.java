package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.Map;

/** A mutating webhook, like that of a service mesh, that adds a 1-CPU container to each pod in the test's namespace. */
final class SidecarInjector implements AutoCloseable {
    private static final String SIDECAR_PATCH = """
            [{"op": "add", "path": "/spec/containers/-",
              "value": {"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}}]""";
    private static final String REGISTRATION_MANIFEST = """
            apiVersion: admissionregistration.k8s.io/v1
            kind: MutatingWebhookConfiguration
            metadata: {name: sidecars}
            webhooks:
              - name: sidecars.example.com
                admissionReviewVersions: [v1]
                sideEffects: None
                namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
                rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
                clientConfig: {url: "https://127.0.0.1:%d/", caBundle: %s}
            """;

    private final TestCluster cluster;
    private final HttpsServer server;

    SidecarInjector(TestCluster cluster) {
        this.cluster = cluster;
        server =
                Unchecked.call(() -> HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
        server.setHttpsConfigurator(new HttpsConfigurator(cluster.getSandbox().getSslContext()));
        server.createContext("/", SidecarInjector::handleAdmissionReview);
        server.start();
        cluster.getKubectl()
                .apply(REGISTRATION_MANIFEST.formatted(
                        cluster.getNamespace(),
                        server.getAddress().getPort(),
                        encodeBase64(cluster.getSandbox().getCertificatePem())));
        await("the webhook is called")
                .until(() -> cluster.getKubectl()
                        .run("run", "trial", "--image=app", "--dry-run=server", "--output=yaml")
                        .contains("proxy"));
    }

    private static void handleAdmissionReview(HttpExchange exchange) throws IOException {
        var jsonMapper = new ObjectMapper();
        String uid = jsonMapper
                .readTree(exchange.getRequestBody())
                .at("/request/uid")
                .asText();
        byte[] response = jsonMapper.writeValueAsBytes(Map.of(
                "apiVersion", "admission.k8s.io/v1",
                "kind", "AdmissionReview",
                "response",
                        Map.of(
                                "uid",
                                uid,
                                "allowed",
                                true,
                                "patchType",
                                "JSONPatch",
                                "patch",
                                encodeBase64(SIDECAR_PATCH))));
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, response.length);
            exchange.getResponseBody().write(response);
        }
    }

    private static String encodeBase64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    @Override
    public void close() {
        cluster.getKubectl().run("delete", "mutatingwebhookconfiguration/sidecars");
        server.stop(0);
    }
}
