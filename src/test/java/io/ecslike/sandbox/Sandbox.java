package io.ecslike.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Runs real etcd, kube-apiserver, kube-controller-manager and kube-scheduler from PATH on loopback. All files are in
 * one temporary directory, which {@link #close} deletes.
 */
public final class Sandbox implements AutoCloseable {
    /** The {@code schedulerName} of the kube-scheduler profile that uses only MostAllocated scoring. */
    public static final String MOST_ALLOCATED_SCHEDULER = "most-allocated";

    /** Prevents the AWS SDK from reaching a real account or the instance metadata service. */
    public static final Map<String, String> DUMMY_AWS_ENVIRONMENT = Map.of(
            "AWS_ENDPOINT_URL",
            "http://127.0.0.1:1",
            "AWS_EC2_METADATA_DISABLED",
            "true",
            "AWS_ACCESS_KEY_ID",
            "dummy",
            "AWS_SECRET_ACCESS_KEY",
            "dummy");

    public enum Option {
        /** Raises the client rate limits of kube-controller-manager and kube-scheduler to 5000 QPS. */
        UNTHROTTLED,
        /** Leaves bound pods Pending, and deleted ones Terminating. */
        NO_KUBELETS,
        /** Records the requests of service accounts: see {@link Sandbox#getAuditLog()}. */
        AUDIT,
        /** Installs {@code crds/} before the garbage collector starts; otherwise it takes 30 s to discover them. */
        CRDS,
        /**
         * Calls webhooks at their pod IPs, because there is no kube-proxy. Incompatible with {@link FakeMetricsServer}.
         */
        ROUTE_TO_PODS
    }

    private static final String AUDIT_POLICY = """
            apiVersion: audit.k8s.io/v1
            kind: Policy
            omitStages: [RequestReceived]
            rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
            """;
    private static final String SCHEDULER_CONFIG = """
            apiVersion: kubescheduler.config.k8s.io/v1
            kind: KubeSchedulerConfiguration
            clientConnection: {kubeconfig: kubeconfig%s}
            leaderElection: {leaderElect: false}
            profiles:
              - schedulerName: default-scheduler
              - schedulerName: %s
                percentageOfNodesToScore: 100
                plugins: {score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit}]}}
                pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
            """;
    private static final String KUBECONFIG_TEMPLATE = """
            apiVersion: v1
            kind: Config
            current-context: sandbox
            clusters: [{name: sandbox, cluster: {server: "%s", certificate-authority-data: "%s"}}]
            users: [{name: sandbox, user: {token: "%s"}}]
            contexts: [{name: sandbox, context: {cluster: sandbox, user: sandbox, namespace: "%s"}}]
            """;

    private final Set<Option> options;
    private final Path directory = Unchecked.call(() -> Files.createTempDirectory("ecslike-sandbox-"));
    private final SelfSignedCertificate certificate = SelfSignedCertificate.create();
    private final HttpClient httpClient = HttpClient.newBuilder()
            .sslContext(certificate.createSslContext())
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private final String adminToken = UUID.randomUUID().toString();
    private final String etcdUrl = "http://127.0.0.1:" + PortAllocator.allocatePort();
    private final int apiPort = PortAllocator.allocatePort();
    private final Map<String, BackgroundProcess> processesByName = new ConcurrentHashMap<>();
    private final Path kubeconfig;
    private final KubernetesClient client;
    private @Nullable SimulatedKubelets kubelets;

    private Sandbox(Set<Option> options) {
        this.options = options;
        kubeconfig = writeKubeconfig("kubeconfig", adminToken, "default");
        Config config = Config.fromKubeconfig(kubeconfig.toFile());
        config.setRequestTimeout((int) Duration.ofMinutes(1).toMillis());
        client = new KubernetesClientBuilder().withConfig(config).build();
    }

    public static Sandbox start(Option... options) {
        var sandbox = new Sandbox(Set.of(options));
        try {
            sandbox.startControlPlane();
            return sandbox;
        } catch (RuntimeException | AssertionError e) {
            sandbox.close();
            throw e;
        }
    }

    private void startControlPlane() {
        writeFile("tls.crt", certificate.getCertificatePem());
        writeFile("tls.key", certificate.getKeyPem());
        writeFile("tokens.csv", adminToken + ",admin,admin,system:masters\n");
        startProgram(List.of(
                "etcd",
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                "--quota-backend-bytes=8000000000",
                "--listen-client-urls=" + etcdUrl,
                "--advertise-client-urls=" + etcdUrl,
                "--listen-peer-urls=http://127.0.0.1:" + PortAllocator.allocatePort()));
        startApiServer();
        if (options.contains(Option.CRDS)) getKubectl().installCrds();
        BackgroundProcess controllerManager = startControllers();
        if (!options.contains(Option.NO_KUBELETS)) kubelets = new SimulatedKubelets(client);
        controllerManager.waitUntil(() -> hasDefaultServiceAccount("default"));
    }

    /** Starts the API server again, on the same port and data, after {@link #stopApiServer()}. */
    public void startApiServer() {
        List<String> command = new ArrayList<>(List.of(
                "kube-apiserver",
                "--etcd-servers=" + etcdUrl,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--secure-port=" + apiPort,
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/16",
                "--tls-cert-file=tls.crt",
                "--tls-private-key-file=tls.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--kubelet-preferred-address-types=InternalIP",
                "--enable-aggregator-routing=" + options.contains(Option.ROUTE_TO_PODS),
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=tls.key",
                "--service-account-signing-key-file=tls.key",
                // The strictest setting for owner references that a cluster can have.
                "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
                // Simulated nodes are created Ready.
                "--disable-admission-plugins=TaintNodesByCondition"));
        if (options.contains(Option.AUDIT)) {
            command.add("--audit-policy-file=" + writeFile("audit-policy.yaml", AUDIT_POLICY));
            command.add("--audit-log-path=audit.log");
        }
        startProgram(command).waitUntil(() -> fetchBody(getApiUrl() + "/readyz").isPresent());
    }

    public void stopApiServer() {
        getProcess("kube-apiserver").kill();
    }

    /** Starts kube-scheduler and kube-controller-manager, replacing running instances. Returns the latter. */
    public BackgroundProcess startControllers() {
        boolean unthrottled = options.contains(Option.UNTHROTTLED);
        writeFile(
                "scheduler.yaml",
                SCHEDULER_CONFIG.formatted(unthrottled ? ", qps: 5000, burst: 5000" : "", MOST_ALLOCATED_SCHEDULER));
        startScheduler();
        List<String> command = new ArrayList<>(List.of(
                "kube-controller-manager",
                "--kubeconfig=kubeconfig",
                "--leader-elect=false",
                "--secure-port=0",
                "--root-ca-file=tls.crt",
                "--flex-volume-plugin-dir=volume-plugins",
                "--horizontal-pod-autoscaler-sync-period=1s",
                // The TTL controller would write to every node.
                "--controllers=*,-ttl-controller",
                // Simulated nodes send no heartbeats. The real controller still taints them by their conditions.
                "--node-monitor-grace-period=10000h"));
        if (unthrottled) command.addAll(List.of("--kube-api-qps=5000", "--kube-api-burst=5000"));
        return startProgram(command);
    }

    /** Starts kube-scheduler, replacing a running instance. */
    public BackgroundProcess startScheduler() {
        return startProgram(List.of("kube-scheduler", "--config=scheduler.yaml", "--secure-port=0"));
    }

    private BackgroundProcess startProgram(List<String> command) {
        return startProcess(command.getFirst(), createCommand(command).directory(directory.toFile()));
    }

    /** Starts a background process, replacing any with the same name. It is killed when the sandbox is closed. */
    public BackgroundProcess startProcess(String name, ProcessBuilder processBuilder) {
        var process = new BackgroundProcess(processBuilder, directory.resolve(name + ".log"));
        BackgroundProcess previousProcess = processesByName.put(name, process);
        if (previousProcess != null) previousProcess.kill();
        return process;
    }

    /** Creates a command with admin access to this sandbox and no credentials for any other cluster or AWS account. */
    public ProcessBuilder createCommand(List<String> arguments) {
        return getKubectl().createCommand(arguments);
    }

    /** Returns the process with this name, such as {@code kube-scheduler}. */
    public BackgroundProcess getProcess(String name) {
        return requireNonNull(processesByName.get(name), name);
    }

    public Path getDirectory() {
        return directory;
    }

    public Path getKubeconfig() {
        return kubeconfig;
    }

    public String getApiUrl() {
        return "https://127.0.0.1:" + apiPort;
    }

    /** Returns a client with admin credentials. */
    public KubernetesClient getClient() {
        return client;
    }

    public Kubectl getKubectl() {
        return new Kubectl(kubeconfig);
    }

    public SimulatedNodeManager getNodeManager() {
        return new SimulatedNodeManager(client);
    }

    public SimulatedKubelets getKubelets() {
        return requireNonNull(kubelets, "this sandbox was started with NO_KUBELETS");
    }

    /** Requires {@link Option#AUDIT}. */
    public AuditLog getAuditLog() {
        return new AuditLog(directory.resolve("audit.log"));
    }

    /** Creates a namespace, waits until it admits pods, and returns a kubectl that defaults to it. */
    public Kubectl createNamespace(String name) {
        client.namespaces()
                .resource(new NamespaceBuilder()
                        .withNewMetadata()
                        .withName(name)
                        .endMetadata()
                        .build())
                .create();
        AwaitilityDefaults.await("the service account of " + name).until(() -> hasDefaultServiceAccount(name));
        return new Kubectl(writeKubeconfig("kubeconfig-" + name, adminToken, name));
    }

    private boolean hasDefaultServiceAccount(String namespace) {
        return client.serviceAccounts()
                        .inNamespace(namespace)
                        .withName("default")
                        .get()
                != null;
    }

    Path writeKubeconfig(String name, String token, String namespace) {
        String caData = Base64.getEncoder()
                .encodeToString(certificate.getCertificatePem().getBytes(UTF_8));
        return writeFile(name, KUBECONFIG_TEMPLATE.formatted(getApiUrl(), caData, token, namespace));
    }

    /** Returns the TLS context for a stub that the API server calls, such as an admission webhook. */
    public SSLContext getSslContext() {
        return certificate.createSslContext();
    }

    /** Returns the CA certificate of the API server and of {@link #getSslContext()}. */
    public String getCertificatePem() {
        return certificate.getCertificatePem();
    }

    /** Returns the response body, or empty unless the status is 200. */
    Optional<String> fetchBody(String url) {
        var request = HttpRequest.newBuilder(URI.create(url))
                .timeout(Duration.ofSeconds(10))
                .build();
        return Unchecked.call(() -> {
            try {
                var response = httpClient.send(request, BodyHandlers.ofString());
                return response.statusCode() == 200 ? Optional.of(response.body()) : Optional.empty();
            } catch (IOException notListening) {
                return Optional.empty();
            }
        });
    }

    private Path writeFile(String name, String content) {
        return Unchecked.call(() -> Files.writeString(directory.resolve(name), content));
    }

    @Override
    public void close() {
        if (kubelets != null) kubelets.close();
        client.close();
        processesByName.values().forEach(BackgroundProcess::kill);
        try {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
