package io.ecslike.sandbox;

import com.google.common.collect.Iterables;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/** Installs the chart's service account and RBAC in a sandbox, and starts operator processes that use them. */
public final class OperatorInstallation {
    public static final String NAMESPACE = "ecslike-system";
    static final String EXECUTABLE = Path.of("bin/ecslike").toAbsolutePath().toString();

    /** A process of {@code bin/ecslike operator}, with the port of its health checks and metrics. */
    public record OperatorProcess(BackgroundProcess process, int httpPort) {}

    private final Sandbox sandbox;
    private final Path kubeconfig;
    private final AtomicInteger startedReplicaCount = new AtomicInteger();

    /** Creates only the chart's ServiceAccount, Secret and RBAC objects, not its Deployment or the related objects. */
    public OperatorInstallation(Sandbox sandbox) {
        this.sandbox = sandbox;
        Kubectl kubectl = sandbox.createNamespace(NAMESPACE);
        String renderedChart = ProcessResult.runCommand(
                        kubectl.createCommand(
                                List.of("helm", "template", "ecslike", "helm/ecslike", "--namespace", NAMESPACE)),
                        "")
                .assertSuccess();
        List<HasMetadata> accessObjects =
                sandbox.getClient().getKubernetesSerialization().<List<HasMetadata>>unmarshal(renderedChart).stream()
                        .filter(object -> object.getKind().matches("ServiceAccount|Secret|(Cluster)?Role(Binding)?"))
                        .toList();
        sandbox.getClient().resourceList(accessObjects).inNamespace(NAMESPACE).create();
        HasMetadata serviceAccount =
                Iterables.find(accessObjects, object -> object.getKind().equals("ServiceAccount"));
        String token = kubectl.run(
                        "create", "token", serviceAccount.getMetadata().getName(), "--duration=8760h")
                .strip();
        kubeconfig = sandbox.writeKubeconfig("operator-kubeconfig", token, NAMESPACE);
    }

    /** Returns the kubeconfig of the operator's service account. */
    public Path getKubeconfig() {
        return kubeconfig;
    }

    /**
     * Starts a replica and waits until it is ready.
     *
     * @param environment overrides the defaults; an empty value unsets a variable, such as {@code ECSLIKE_WEBHOOK_URL}
     */
    public OperatorProcess startReplica(Map<String, String> environment) {
        return startReplica(EXECUTABLE, environment);
    }

    /** Starts a replica with the launcher at {@code executable}, which may belong to another build. */
    public OperatorProcess startReplica(String executable, Map<String, String> environment) {
        int httpPort = PortAllocator.allocatePort();
        int webhookPort = PortAllocator.allocatePort();
        ProcessBuilder command = sandbox.createCommand(List.of(executable, "operator"));
        command.environment()
                .putAll(Map.of(
                        "KUBECONFIG",
                        kubeconfig.toString(),
                        "QUARKUS_HTTP_HOST",
                        "127.0.0.1",
                        "QUARKUS_HTTP_PORT",
                        Integer.toString(httpPort),
                        "ECSLIKE_NAMESPACE",
                        NAMESPACE,
                        "ECSLIKE_WEBHOOK_PORT",
                        Integer.toString(webhookPort),
                        "ECSLIKE_WEBHOOK_URL",
                        "https://127.0.0.1:" + webhookPort + "/evictions"));
        command.environment().putAll(environment);
        command.environment().values().removeIf(String::isEmpty);
        var replica = new OperatorProcess(
                sandbox.startProcess("operator-" + startedReplicaCount.incrementAndGet(), command), httpPort);
        replica.process().waitUntil(() -> fetchBody(replica, "/q/health/ready").isPresent());
        return replica;
    }

    /** Returns the response body for a path such as {@code /q/metrics}, or empty unless the status is 200. */
    public Optional<String> fetchBody(OperatorProcess replica, String path) {
        return sandbox.fetchBody("http://127.0.0.1:" + replica.httpPort() + path);
    }

    /** Deletes the lease, so that the next replica does not wait for a killed leader's lease to expire. */
    public void releaseLease() {
        sandbox.getClient().leases().inNamespace(NAMESPACE).delete();
    }
}
