package io.ecslike.install;

import static io.ecslike.sandbox.OperatorInstallation.NAMESPACE;
import static io.ecslike.sandbox.RealNode.await;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.ecslike.sandbox.Kubectl;
import io.ecslike.sandbox.PodPredicates;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.RealNode;
import io.ecslike.sandbox.Sandbox;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the image and the chart on a real kubelet. Run it with {@code scripts/test-install}, which builds the image. */
@Tag(RealNode.TAG)
class InstallIT {
    private static final String DRY_RUN = "?dryRun=All";
    private static final Pattern ALLOWED_EVICTIONS_METRIC =
            Pattern.compile("(?m)^ecslike_evictions_total.*\"allowed\".* [1-9]");
    /** A task is ready only after {@link #makeReady}, so the test does not race with the readiness probe. */
    private static final String SERVICE_MANIFEST = """
            apiVersion: ecslike.io/v1alpha1
            kind: EcsLikeService
            metadata: {name: web}
            spec:
              desiredCount: 2
              taskDefinition:
                containerDefinitions:
                  - {name: web, image: "%s", cpu: 16, memory: 32, stopTimeout: 2}
              podTemplate:
                spec:
                  containers:
                    - name: web
                      readinessProbe: {exec: {command: [test, -f, /tmp/ready]}, periodSeconds: 1, timeoutSeconds: 10}
            """.formatted(RealNode.BUSYBOX_IMAGE);

    @RegisterExtension
    static RealNode node = new RealNode();

    private final Kubectl kubectl = node.getKubectl();

    @Test
    void evictionWaitsForReplacementAndTasksSurviveUpgradeAndUninstall() {
        node.loadImage("target/ecslike-image.tar");
        installInRestrictedNamespace();
        startService();
        evictAndReplace(listTaskNames().getFirst());
        List<String> taskNames = listTaskNames();
        String expectedTaskStates = getTaskStates(taskNames);

        upgradeChart();
        kubectl.run("scale", "ecs/web", "--replicas=3");
        awaitTaskCount(3);
        assertEvictionIsDenied(taskNames.getFirst(), DRY_RUN);
        assertThat(getTaskStates(taskNames)).as("tasks after the upgrade").isEqualTo(expectedTaskStates);

        runHelm("", "uninstall", "ecslike", "--wait");
        await("the operator pods are deleted")
                .until(() -> listOperatorPodNames().isEmpty());
        assertThat(kubectl.run("get", "validatingwebhookconfigurations,secrets", "--all-namespaces", "--output=name"))
                .isEmpty();
        kubectl.run("get", "ecs/web");
        assertThat(getTaskStates(taskNames)).as("tasks after the uninstall").isEqualTo(expectedTaskStates);
        requestEviction("default", taskNames.getFirst(), "").assertSuccess();
    }

    private void installInRestrictedNamespace() {
        kubectl.run("create", "namespace", NAMESPACE);
        kubectl.run("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
        String environment = Sandbox.DUMMY_AWS_ENVIRONMENT.entrySet().stream()
                .map(variable -> "{name: %s, value: '%s'}".formatted(variable.getKey(), variable.getValue()))
                .collect(joining(", ", "[", "]"));
        runHelm(
                "image: {pullPolicy: Never}\nenv: " + environment,
                "install",
                "ecslike",
                "helm/ecslike",
                "--wait",
                "--timeout=4m",
                "--values=-");

        String leaderName =
                await("a replica is the leader").until(InstallIT::getLeaderPodName, name -> !name.isEmpty());
        await("the leader logs its election as JSON")
                .untilAsserted(() -> assertThat(kubectl.run("logs", "--namespace=" + NAMESPACE, leaderName))
                        .containsPattern("(?m)^\\{.*\"message\":\"Leading\""));

        String standbyName = getOnlyNewName(listOperatorPodNames(), List.of(leaderName));
        await("the webhook handles an eviction").until(() -> {
            requestEviction(NAMESPACE, standbyName, DRY_RUN);
            return listOperatorPodNames().stream()
                    .map(this::fetchMetrics)
                    .anyMatch(ALLOWED_EVICTIONS_METRIC.asPredicate());
        });
    }

    private void startService() {
        kubectl.apply(SERVICE_MANIFEST);
        awaitTaskCount(2).forEach(this::makeReady);
        kubectl.waitFor("condition=Ready", "ecs/web");
    }

    private void evictAndReplace(String taskName) {
        List<String> initialTaskNames = listTaskNames();
        assertEvictionIsDenied(taskName, "");
        String replacementName = getOnlyNewName(awaitTaskCount(3), initialTaskNames);
        execWhenRunning(replacementName, "true");

        assertEvictionIsDenied(taskName, "");
        assertThat(node.getClient().pods().withName(taskName).get()).matches(PodPredicates::isReady, "is ready");

        makeReady(replacementName);
        kubectl.waitFor("delete", "pod/" + taskName);
        assertThat(listTaskNames()).hasSize(2).contains(replacementName);
    }

    private void upgradeChart() {
        List<String> oldPodNames = listOperatorPodNames();
        Map<String, String> expectedSecretData = getWebhookSecretData();

        runHelm(
                "",
                "upgrade",
                "ecslike",
                "helm/ecslike",
                "--reuse-values",
                "--set=podAnnotations.upgraded=yes",
                "--wait",
                "--timeout=4m");

        await("the old operator pods are deleted")
                .untilAsserted(() -> assertThat(listOperatorPodNames()).doesNotContainAnyElementsOf(oldPodNames));
        assertThat(getWebhookSecretData())
                .as("the webhook certificate")
                .isNotEmpty()
                .isEqualTo(expectedSecretData);
    }

    private void assertEvictionIsDenied(String taskName, String query) {
        ProcessResult result = requestEviction("default", taskName, query);
        assertThat(result.exitCode())
                .as("exit code of the eviction of %s", taskName)
                .isNotZero();
        assertThat(result.stderr()).containsSubsequence("TooManyRequests", "evictions.ecslike.io");
    }

    private ProcessResult requestEviction(String namespace, String podName, String query) {
        String eviction = """
                {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "%s"}}""".formatted(podName);
        String path = "/api/v1/namespaces/%s/pods/%s/eviction%s".formatted(namespace, podName, query);
        return kubectl.tryRunWithInput(eviction, "create", "--raw", path, "-f", "-");
    }

    private void makeReady(String taskName) {
        execWhenRunning(taskName, "touch /tmp/ready");
    }

    private void execWhenRunning(String taskName, String shellCommand) {
        await(taskName + " is running")
                .untilAsserted(() -> kubectl.run("exec", taskName, "--", "sh", "-c", shellCommand));
    }

    /** Returns the fields that change if a task is replaced, terminated, restarted or becomes unready. */
    private String getTaskStates(List<String> taskNames) {
        String columns = "--output=custom-columns=:metadata.uid,:metadata.deletionTimestamp,:status.phase,"
                + ":status.containerStatuses[*].containerID,:status.containerStatuses[*].restartCount,"
                + ":status.containerStatuses[*].ready";
        return taskNames.stream()
                .map(name -> kubectl.run("get", "pod", name, "--no-headers", columns))
                .collect(joining());
    }

    private String fetchMetrics(String podName) {
        return kubectl.tryRun(
                        "get",
                        "--raw",
                        "/api/v1/namespaces/%s/pods/%s:8080/proxy/q/metrics".formatted(NAMESPACE, podName))
                .stdout();
    }

    private static void runHelm(String input, String... arguments) {
        node.runCommand(
                input,
                Lists.asList("helm", "--namespace=" + NAMESPACE, arguments).toArray(String[]::new));
    }

    private static List<String> awaitTaskCount(int expectedCount) {
        return await(expectedCount + " tasks exist")
                .until(InstallIT::listTaskNames, names -> names.size() == expectedCount);
    }

    private static List<String> listTaskNames() {
        return getNames(node.listPods("web"));
    }

    private static List<String> listOperatorPodNames() {
        return getNames(node.getClient().pods().inNamespace(NAMESPACE).list().getItems());
    }

    private static List<String> getNames(List<Pod> pods) {
        return pods.stream().map(pod -> pod.getMetadata().getName()).toList();
    }

    private static String getOnlyNewName(List<String> names, List<String> knownNames) {
        return Iterables.getOnlyElement(Iterables.filter(names, name -> !knownNames.contains(name)));
    }

    /** The lease's holder identity is the pod name, an underscore and a suffix. */
    private static String getLeaderPodName() {
        return node.getClient()
                .leases()
                .inNamespace(NAMESPACE)
                .withName("ecslike")
                .require()
                .getSpec()
                .getHolderIdentity()
                .replaceFirst("_.*", "");
    }

    private static Map<String, String> getWebhookSecretData() {
        return node.getClient()
                .secrets()
                .inNamespace(NAMESPACE)
                .withName("ecslike-webhook")
                .require()
                .getData();
    }
}
