package io.ecslike.sandbox;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.Sandbox.Option;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Taint;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the sandbox with built-in Kubernetes resources only, because all other integration tests depend on it. */
class SandboxIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Option.UNTHROTTLED, Option.AUDIT);

    @BeforeEach
    void assertClusterIsEmpty() {
        assertThat(cluster.getClient().nodes().list().getItems()).isEmpty();
        assertThat(listPods()).isEmpty();
    }

    @Test
    void recorderCapturesMinAndMaxCountsOfRollout() {
        cluster.getNodeManager().addNodes(3);
        applyDeployment("default-scheduler", 4);
        try (var recorder = new PodRecorder(
                cluster.getClient().pods().inNamespace(cluster.getNamespace()).withLabel("app", "web"))) {
            cluster.getKubectl().run("set", "image", "deployment/web", "app=slow");
            cluster.getKubectl().run("rollout", "status", "deployment/web");

            assertThat(recorder.getMinReadyCount()).isEqualTo(3);
            assertThat(recorder.getMaxBoundCount()).isBetween(5L, 7L);
        }
        await("the old pods are deleted").until(() -> listPods().size() == 4);
    }

    @Test
    void mostAllocatedUsesOneNodeAndDrainEvictsAllPods() {
        cluster.getNodeManager().addPerZone(1, 1);
        applyDeployment(Sandbox.MOST_ALLOCATED_SCHEDULER, 4);
        String packedNode = listPods().getFirst().getSpec().getNodeName();
        assertThat(listPods()).map(pod -> pod.getSpec().getNodeName()).containsOnly(packedNode);

        cluster.getKubectl().drain(packedNode);

        assertThat(listPods()).map(pod -> pod.getSpec().getNodeName()).doesNotContain(packedNode);
    }

    @Test
    void kubeletAdmissionRejectsInfeasiblePods() {
        cluster.getNodeManager()
                .addNodes(
                        node("n").cpu("2").memory("1Gi").gpus(1),
                        node("tiny").pods(1),
                        node("tainted").taint("k", "v", "NoExecute"),
                        node("soft").taint("k", "v", "NoSchedule"));
        String portTemplate = "ports: [{containerPort: 80, hostPort: 80, protocol: %s}]";
        cluster.getKubectl()
                .apply(renderPod(
                                "first",
                                "n",
                                "app",
                                "resources: {requests: {cpu: 1500m}}, " + portTemplate.formatted("TCP"),
                                "")
                        + renderPod("cpu", "n", "app", "resources: {requests: {cpu: 501m}}", "")
                        + renderPod(
                                "init",
                                "n",
                                "app",
                                "",
                                "initContainers: [{name: i, image: i, resources: {limits: {cpu: 1}}}]")
                        + renderPod(
                                "exact",
                                "n",
                                "app",
                                "resources: {requests: {cpu: 500m}}, " + portTemplate.formatted("UDP"),
                                "")
                        + renderPod("memory", "n", "app", "resources: {limits: {memory: 1025Mi}}", "")
                        + renderPod("gpu", "n", "app", "resources: {limits: {nvidia.com/gpu: 2}}", "")
                        + renderPod("port", "n", "app", portTemplate.formatted("TCP"), "")
                        + renderPod("selector", "n", "app", "", "nodeSelector: {pool: other}")
                        + renderPod(
                                "affinity",
                                "n",
                                "app",
                                "",
                                "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: ['n']}]}]}}}")
                        + renderPod("only", "tiny", "app", "", "")
                        + renderPod("count", "tiny", "app", "", "")
                        + renderPod("tolerant", "tainted", "app", "", "tolerations: [{key: k, value: v}]")
                        + renderPod("unscheduled", "soft", "app", "", ""));

        await("every pod is admitted or rejected")
                .until(() -> listPods().stream()
                        .allMatch(pod -> PodPredicates.isReady(pod) || PodPredicates.isTerminated(pod)));

        assertThat(cluster.listRejections())
                .map(rejection -> rejection.pod() + " " + rejection.reason())
                .containsExactlyInAnyOrder(
                        "cpu OutOfcpu",
                        "init OutOfcpu",
                        "memory OutOfmemory",
                        "gpu OutOfnvidia.com/gpu",
                        "port NodePorts",
                        "selector NodeAffinity",
                        "affinity NodeAffinity",
                        "count OutOfpods");
        assertThat(findPod("cpu").getStatus().getReason()).isEqualTo("OutOfcpu");
        // Call the admission check directly: in the cluster, the taint controller races the kubelet for such a pod.
        assertThat(KubeletAdmission.findRejectionReason(
                        findPod("only"),
                        node("tainted").taint("k", "v", "NoExecute").build(),
                        List.of()))
                .contains("TaintToleration");
    }

    @Test
    void terminatingPodRetainsReservedResources() {
        cluster.getNodeManager().addNodes(node("n").pods(1));
        cluster.getKubectl().apply(renderPod("old", "n", "lingering", "", ""));
        awaitReady("old", true);
        var pods = cluster.getClient().pods().inNamespace(cluster.getNamespace());
        Pod earlyPod = cluster.getClient()
                .getKubernetesSerialization()
                .unmarshal(renderPod("early", "n", "app", "", "").replace("---", ""), Pod.class);

        pods.withName("old").delete();
        pods.resource(earlyPod).create();
        await("the old pod is deleted").until(() -> findPod("old") == null);
        cluster.getKubectl().apply(renderPod("late", "n", "app", "", ""));

        awaitReady("late", true);
        assertThat(cluster.listRejections())
                .map(SimulatedKubelets.AdmissionRejection::pod)
                .containsExactly("early");
    }

    @Test
    void imageNamesAndReadinessGatesDetermineReadiness() {
        cluster.getNodeManager().addNodes(node("n"));
        cluster.getKubectl()
                .apply(Stream.of("broken", "crash", "unpullable", "slow")
                                .map(image -> renderPod(image, "n", image, "", ""))
                                .collect(joining())
                        + renderPod("gated", "n", "app", "", "readinessGates: [{conditionType: example.com/open}]"));

        awaitReady("slow", true);
        await("the container has restarted twice")
                .until(() -> getContainerStatus("crash").getRestartCount() >= 2);
        assertThat(getContainerStatus("crash").getState().getWaiting().getReason())
                .isEqualTo("CrashLoopBackOff");
        assertThat(getContainerStatus("unpullable").getState().getWaiting().getReason())
                .isEqualTo("ImagePullBackOff");
        assertThat(getContainerStatus("broken").getState().getRunning()).isNotNull();
        assertThat(listPods()).filteredOn(PodPredicates::isReady).hasSize(1);

        cluster.getKubectl()
                .run(
                        "patch",
                        "pod/gated",
                        "--subresource=status",
                        "--patch",
                        "status: {conditions: [{type: example.com/open, status: 'True'}]}");
        awaitReady("gated", true);
        cluster.getKubectl().run("annotate", "pod/slow", SimulatedKubelets.BEHAVIOUR_ANNOTATION + "=broken");
        awaitReady("slow", false);
    }

    @Test
    void unreachableNodeIsTaintedAndDefersPodDeletionUntilReady() {
        cluster.getNodeManager().addNodes(node("lost"), node("other"));
        cluster.getKubectl()
                .apply(renderPod("retained", "lost", "app", "", "") + renderPod("deleted", "lost", "app", "", ""));
        awaitReady("deleted", true);

        cluster.getNodeManager().makeUnreachable("lost");
        awaitReady("deleted", false);
        cluster.getKubectl().run("delete", "pod/deleted", "--wait=false");
        await("the node has the unreachable taint")
                .untilAsserted(() -> assertThat(cluster.getClient()
                                .nodes()
                                .withName("lost")
                                .get()
                                .getSpec()
                                .getTaints())
                        .map(Taint::getKey)
                        .contains("node.kubernetes.io/unreachable"));
        assertThat(findPod("deleted").getStatus().getPhase()).isEqualTo("Running");

        cluster.getNodeManager().makeReady("lost");
        await("the pod is deleted").until(() -> findPod("deleted") == null);
        awaitReady("retained", true);
    }

    @Test
    void horizontalPodAutoscalerScalesOnFakeMetrics() {
        cluster.getNodeManager().addNodes(2);
        applyDeployment("default-scheduler", 1);
        cluster.closeAfterTest(new FakeMetricsServer(cluster.getSandbox())).setLoad(1500);

        cluster.getKubectl().apply("""
                apiVersion: autoscaling/v1
                kind: HorizontalPodAutoscaler
                metadata: {name: web}
                spec: {maxReplicas: 9, targetCPUUtilizationPercentage: 100, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
                """);

        await("3 pods are ready")
                .untilAsserted(() -> assertThat(listPods())
                        .filteredOn(PodPredicates::isReady)
                        .hasSize(3));
    }

    @Test
    void rbacIsEnforcedAndAudited() {
        String token = cluster.getKubectl().run("create", "token", "default").strip();

        assertThat(cluster.getKubectl()
                        .tryRun("create", "configmap", "mine", "--token=" + token)
                        .stderr())
                .contains("forbidden");

        await("the audit log contains the denied request")
                .untilAsserted(
                        () -> assertThat(cluster.getSandbox().getAuditLog().readRequests())
                                .filteredOn(AuditLog.Request::isWrite)
                                .containsExactly(new AuditLog.Request(
                                        "create", "configmaps", cluster.getNamespace(), "", 403, true, false)));
    }

    @Test
    void apiServerRetainsDataAcrossRestart() {
        cluster.getNodeManager().addNodes(node("n"));
        cluster.getSandbox().stopApiServer();
        assertThat(cluster.getKubectl().tryRun("get", "nodes").exitCode()).isNotZero();

        cluster.getSandbox().startApiServer();
        cluster.getKubectl().apply(renderPod("after", "n", "app", "", ""));

        awaitReady("after", true);
    }

    private static void applyDeployment(String schedulerName, int replicas) {
        cluster.getKubectl().apply("""
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: web}
                spec:
                  replicas: %s
                  selector: {matchLabels: {app: web}}
                  template:
                    metadata: {labels: {app: web}}
                    spec: {schedulerName: %s, containers: [{name: app, image: app, resources: {requests: {cpu: 500m}}}]}
                """.formatted(replicas, schedulerName));
        cluster.getKubectl().run("rollout", "status", "deployment/web");
    }

    private static String renderPod(
            String name, String nodeName, String image, String containerFields, String podFields) {
        return """
                apiVersion: v1
                kind: Pod
                metadata: {name: %s}
                spec: {nodeName: '%s', containers: [{name: app, image: %s, %s}], %s}
                ---
                """.formatted(name, nodeName, image, containerFields, podFields);
    }

    private static Pod findPod(String name) {
        return cluster.getClient()
                .pods()
                .inNamespace(cluster.getNamespace())
                .withName(name)
                .get();
    }

    private static List<Pod> listPods() {
        return cluster.getClient().pods().inAnyNamespace().list().getItems();
    }

    private static ContainerStatus getContainerStatus(String podName) {
        return findPod(podName).getStatus().getContainerStatuses().getFirst();
    }

    private static void awaitReady(String podName, boolean expectedReady) {
        await(podName + " ready: " + expectedReady)
                .until(() -> PodPredicates.isReady(findPod(podName)) == expectedReady);
    }
}
