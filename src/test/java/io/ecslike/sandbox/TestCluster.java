package io.ecslike.sandbox;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.sandbox.Sandbox.Option;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A JUnit extension that starts one sandbox per test class. Each test gets a new namespace in a cluster without nodes,
 * pods, policies or markets. The operator runs as a process with the chart's RBAC permissions; a test fails if RBAC
 * denies one of its requests.
 *
 * <p>Assign {@link #withOperator()} to a static {@code @RegisterExtension} field. {@code PlacementIT} is an example.
 */
public final class TestCluster implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private static final String DEFAULT_TASK_DEFINITION =
            "taskDefinition: {containerDefinitions: [{name: app, image: 'app:1', cpu: 256, memory: 512}]}\n";
    private static final Duration IDLE_PERIOD = Duration.ofSeconds(2);

    private final Option[] options;
    private final @Nullable Map<String, String> operatorEnvironment;
    private final Deque<AutoCloseable> closeables = new ArrayDeque<>();
    private final List<String> namespaces = new ArrayList<>();
    private @Nullable Sandbox sandbox;
    private @Nullable OperatorReplicas operatorReplicas;
    private @Nullable Kubectl kubectl;
    private int namespaceCount;
    private int requestCountBeforeTest;
    private int checkedRequestCount;

    private TestCluster(@Nullable Map<String, String> operatorEnvironment, Option... options) {
        this.operatorEnvironment = operatorEnvironment;
        this.options = options;
    }

    public static TestCluster withOperator() {
        return withOperator(Map.of());
    }

    /** See {@link OperatorInstallation#startReplica} for the environment. */
    public static TestCluster withOperator(Map<String, String> environment) {
        return new TestCluster(environment, Option.UNTHROTTLED, Option.AUDIT, Option.CRDS);
    }

    public static TestCluster withoutOperator(Option... options) {
        return new TestCluster(null, options);
    }

    public Sandbox getSandbox() {
        return requireNonNull(sandbox, "register the TestCluster in a static field");
    }

    public OperatorReplicas getOperator() {
        return requireNonNull(operatorReplicas, "this cluster has no operator");
    }

    /** Returns a client with admin credentials. It does not default to the test's namespace. */
    public KubernetesClient getClient() {
        return getSandbox().getClient();
    }

    /** Defaults to the test's namespace. */
    public Kubectl getKubectl() {
        return requireNonNull(kubectl, "no test is running");
    }

    public SimulatedNodeManager getNodeManager() {
        return getSandbox().getNodeManager();
    }

    public String getNamespace() {
        return namespaces.getFirst();
    }

    /** Creates an additional namespace, which is deleted after the test, and returns its name. */
    public String addNamespace() {
        String name = "test-" + ++namespaceCount;
        Kubectl namespacedKubectl = getSandbox().createNamespace(name);
        if (namespaces.isEmpty()) kubectl = namespacedKubectl;
        namespaces.add(name);
        return name;
    }

    /** Applies a service. If {@code specYaml} has no task definition, uses image app:1, 256 CPU units and 512 MiB. */
    public TestService applyService(String name, String specYaml) {
        getKubectl().apply(renderManifest(name, specYaml));
        return getService(name);
    }

    /** Renders the manifest for {@link #applyService}. It ends with a document separator, so manifests can be concatenated. */
    public static String renderManifest(String name, String specYaml) {
        String taskDefinition = specYaml.contains("taskDefinition:") ? "" : DEFAULT_TASK_DEFINITION;
        return "apiVersion: ecslike.io/v1alpha1\nkind: EcsLikeService\nmetadata: {name: " + name + "}\nspec:\n"
                + (taskDefinition + specYaml).indent(2) + "---\n";
    }

    public TestService getService(String name) {
        return getService(getNamespace(), name);
    }

    public TestService getService(String namespace, String name) {
        return new TestService(this, namespace, name);
    }

    /** Runs {@code bin/ecslike} as the admin, in the test's namespace. */
    public ProcessResult runCli(String... arguments) {
        return ProcessResult.runCommand(
                getKubectl().createCommand(Lists.asList(OperatorInstallation.EXECUTABLE, arguments)), "");
    }

    /** Returns the kubelet admission rejections in the namespaces of this test. */
    public List<SimulatedKubelets.AdmissionRejection> listRejections() {
        return getSandbox().getKubelets().getRejections().stream()
                .filter(rejection -> namespaces.contains(rejection.namespace()))
                .toList();
    }

    /** Returns the operator's write requests during this test, including failed ones. */
    public List<AuditLog.Request> listWrites() {
        return streamRequests().filter(AuditLog.Request::isWrite).toList();
    }

    /** Waits until the operator has written nothing for 2 s. */
    public void awaitIdle() {
        var previousWriteCount = new AtomicInteger(-1);
        await("the operator stops writing")
                .pollInterval(IDLE_PERIOD)
                .until(() -> previousWriteCount.getAndSet(listWrites().size()) == previousWriteCount.get());
    }

    /** Sleeps for {@code period} and returns the write requests that the operator sent during it. */
    public List<AuditLog.Request> collectWritesDuring(Duration period) {
        int initialWriteCount = listWrites().size();
        Uninterruptibles.sleepUninterruptibly(period);
        return listWrites().stream().skip(initialWriteCount).toList();
    }

    public <T extends AutoCloseable> T closeAfterTest(T resource) {
        closeables.push(resource);
        return resource;
    }

    private Stream<AuditLog.Request> streamRequests() {
        return getSandbox().getAuditLog().readRequests().stream().skip(requestCountBeforeTest);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        sandbox = Sandbox.start(options);
        if (operatorEnvironment != null) {
            operatorReplicas = new OperatorReplicas(new OperatorInstallation(sandbox), operatorEnvironment);
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        if (!namespaces.isEmpty()) resetCluster();
        if (operatorReplicas != null) {
            operatorReplicas.prepareForTest();
            requestCountBeforeTest = getSandbox().getAuditLog().readRequests().size();
        }
        addNamespace();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        if (!getSandbox().getProcess("kube-apiserver").isAlive()) getSandbox().startApiServer();
        if (context.getExecutionException().isPresent()) printState(context.getDisplayName());
        while (!closeables.isEmpty()) closeables.pop().close();
        if (operatorReplicas != null) assertNoDeniedRequests();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (sandbox != null) sandbox.close();
    }

    private void assertNoDeniedRequests() {
        List<AuditLog.Request> requests = getSandbox().getAuditLog().readRequests();
        List<AuditLog.Request> deniedRequests = requests.stream()
                .skip(checkedRequestCount)
                .filter(AuditLog.Request::denied)
                // Ignore a denial if the same request was also allowed: a starting API server briefly denies all
                // requests.
                .filter(request -> requests.stream()
                        .noneMatch(otherRequest -> !otherRequest.denied()
                                && otherRequest.verb().equals(request.verb())
                                && otherRequest.resource().equals(request.resource())
                                && otherRequest.namespace().equals(request.namespace())))
                .distinct()
                .toList();
        checkedRequestCount = requests.size();
        assertThat(deniedRequests).as("requests that the chart's RBAC denies").isEmpty();
    }

    private void printState(String testName) {
        var state = new StringJoiner("\n", "=== " + testName + " failed\n", "");
        state.add(getKubectl()
                .tryRun("get", "nodes,pods", "--all-namespaces", "--output=wide")
                .stdout());
        if (operatorReplicas != null) {
            state.add(getKubectl()
                    .tryRun("get", "ecs", "--output=jsonpath={range .items[*]}{.metadata.name}: {.status}{'\\n'}{end}")
                    .stdout());
            state.add(operatorReplicas.readLog());
        }
        System.out.println(state);
    }

    /** Does not wait for namespace deletion, which takes seconds. A terminating namespace admits no new pods. */
    private void resetCluster() {
        for (Namespace existingNamespace : getClient().namespaces().list().getItems()) {
            String namespace = existingNamespace.getMetadata().getName();
            if (existingNamespace.isMarkedForDeletion()
                    || namespace.matches("default|kube-.*|" + OperatorInstallation.NAMESPACE)) {
                continue;
            }
            getClient().namespaces().withName(namespace).delete();
            deleteCollection("/apis/ecslike.io/v1alpha1/namespaces/" + namespace + "/ecslikeservices");
        }
        namespaces.clear();
        deleteCollection("/apis/ecslike.io/v1alpha1/placementpolicies");
        deleteCollection("/apis/ecslike.io/v1alpha1/spotmarkets");
        deleteCollection("/api/v1/nodes");
        await("the previous test's pods are deleted").until(() -> {
            List<Pod> pods = getClient().pods().inAnyNamespace().list().getItems();
            pods.stream()
                    .map(pod -> pod.getMetadata().getNamespace())
                    .distinct()
                    .forEach(namespace ->
                            deleteCollection("/api/v1/namespaces/" + namespace + "/pods?gracePeriodSeconds=0"));
            return pods.isEmpty();
        });
    }

    private void deleteCollection(String collectionPath) {
        try {
            getClient().raw(collectionPath, "DELETE", null);
        } catch (KubernetesClientException e) {
            // A sandbox without the ecslike CRDs returns 404.
            if (e.getCode() != 404) throw e;
        }
    }
}
