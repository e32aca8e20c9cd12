package io.ecslike.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.ecslike.model.MetadataKeys;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A JUnit extension that connects to the sandbox of a running {@code scripts/real-node}, and prints the pods, events and
 * operator logs when a test fails. Tests that use it have the tag {@link #TAG}, which {@code scripts/test} excludes.
 */
public final class RealNode implements BeforeAllCallback, AfterTestExecutionCallback, AfterAllCallback {
    public static final String TAG = "real-node";
    /** The image that {@code scripts/real-node up} loads. */
    public static final String BUSYBOX_IMAGE = "ecslike.test/busybox:1";

    private static final String SCRIPT = "scripts/real-node";
    private static final Path STATE_DIRECTORY = Path.of(".sandbox/real-node").toAbsolutePath();

    private final Kubectl kubectl = new Kubectl(STATE_DIRECTORY.resolve("kubeconfig"));
    private KubernetesClient client;
    private @Nullable BackgroundProcess operator;

    /** Ignores exceptions, because the objects that a condition reads may not exist yet. */
    public static ConditionFactory await(String description) {
        return AwaitilityDefaults.await(description)
                .atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(500))
                .ignoreExceptions();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        assertThat(kubectl.kubeconfig())
                .as("the kubeconfig that `%s up` writes", SCRIPT)
                .exists();
        client = new KubernetesClientBuilder()
                .withConfig(Config.fromKubeconfig(kubectl.kubeconfig().toFile()))
                .build();
    }

    public Kubectl getKubectl() {
        return kubectl;
    }

    /** Returns a client with admin credentials, which defaults to the namespace {@code default}. */
    public KubernetesClient getClient() {
        return client;
    }

    /** Returns all pods of the service, in any state. */
    public List<Pod> listPods(String serviceName) {
        return client.pods().withLabel(MetadataKeys.SERVICE, serviceName).list().getItems();
    }

    public void loadImage(String archivePath) {
        runCommand("", SCRIPT, "load", archivePath);
    }

    /** Runs a command on the host with the sandbox's kubeconfig, and returns its stdout. */
    public String runCommand(String input, String... command) {
        return ProcessResult.runCommand(kubectl.createCommand(List.of(command)), input)
                .assertSuccess();
    }

    /** Runs a command in the node's namespaces, and returns its stdout. */
    public String runOnNode(String... command) {
        return runCommand("", Lists.asList(SCRIPT, "exec", command).toArray(String[]::new));
    }

    /** Installs the CRDs and starts {@code bin/ecslike operator} on the node. It runs until the node is stopped. */
    public void startOperator() {
        kubectl.installCrds();
        operator = new BackgroundProcess(
                kubectl.createCommand(List.of(SCRIPT, "exec", OperatorInstallation.EXECUTABLE, "operator")),
                STATE_DIRECTORY.resolve("operator.log"));
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (context.getExecutionException().isEmpty()) return;
        System.err.print(kubectl.tryRun("get", "pods", "--all-namespaces", "--output=wide")
                .stdout());
        System.err.print(kubectl.tryRun("events", "--all-namespaces").stdout());
        System.err.println(
                operator != null
                        ? String.join("\n", operator.readLog())
                        : kubectl.tryRun(
                                        "logs",
                                        "--namespace=" + OperatorInstallation.NAMESPACE,
                                        "--selector=app.kubernetes.io/name=ecslike",
                                        "--prefix",
                                        "--tail=40")
                                .stdout());
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (client != null) client.close();
    }
}
