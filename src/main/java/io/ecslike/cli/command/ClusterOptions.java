package io.ecslike.cli.command;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.documents.InputException;
import io.ecslike.kube.watch.ApiJson;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select a cluster and namespace. The kubeconfig is loaded and the client is created lazily. */
public final class ClusterOptions {
    private static final String DEFAULT_NAMESPACE = "default";

    /**
     * Fabric8's default of 10 retries takes 20 seconds to report an unreachable cluster, too long for interactive use.
     */
    private static final int MAX_RETRIES = 3;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The namespace; by default the context's.")
    private @Nullable String namespace;

    @Option(
            names = "--context",
            paramLabel = "NAME",
            description = "The kubeconfig context; by default the current one.")
    private @Nullable String context;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "The kubeconfig; by default KUBECONFIG, then ~/.kube/config.")
    private @Nullable Path kubeconfig;

    private @Nullable KubernetesClient client;

    /** Returns the value of {@code -n}, if set. */
    public Optional<String> getExplicitNamespace() {
        return Optional.ofNullable(namespace);
    }

    /** Returns the namespace for offline commands, without reading the kubeconfig. */
    public String getOfflineNamespace() {
        return getExplicitNamespace().orElse(DEFAULT_NAMESPACE);
    }

    /** Returns the value of {@code -n}, or else the namespace of the kubeconfig context. */
    public String getNamespace() {
        return getExplicitNamespace()
                .orElseGet(() -> requireNonNullElse(getClient().getNamespace(), DEFAULT_NAMESPACE));
    }

    /** Returns the shared client, which is closed when the command ends. */
    public KubernetesClient getClient() {
        if (client == null) {
            client = new KubernetesClientBuilder()
                    .withConfig(loadConfig())
                    .withKubernetesSerialization(ApiJson.createSerialization())
                    .build();
        }
        return client;
    }

    public void closeClient() {
        if (client != null) {
            client.close();
        }
    }

    private Config loadConfig() {
        if (kubeconfig != null && !Files.isReadable(kubeconfig)) {
            throw new InputException("the kubeconfig " + kubeconfig + " cannot be read");
        }
        Config config;
        try {
            config = kubeconfig == null
                    ? Config.autoConfigure(context)
                    : Config.fromKubeconfig(context, kubeconfig.toFile());
        } catch (RuntimeException _) {
            // The parser's message is dropped because it quotes the file, including credentials.
            throw new InputException("the kubeconfig is not valid; run 'kubectl config view' to locate the error");
        }
        String currentContextName = config.getCurrentContext() == null
                ? null
                : config.getCurrentContext().getName();
        // For an unknown context, Fabric8 falls back to the current context, which may be a different cluster.
        if (context != null && !context.equals(currentContextName)) {
            throw new InputException("the kubeconfig has no context named " + context);
        }
        if (currentContextName == null && (kubeconfig != null || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
            throw new InputException("no cluster is configured: pass --kubeconfig and --context, or set KUBECONFIG");
        }
        config.setRequestRetryBackoffLimit(MAX_RETRIES);
        return config;
    }
}
