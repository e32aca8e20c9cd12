package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.DISTINCT_INSTANCE;
import static io.ecslike.scenarios.SpecFragments.NO_REBALANCING;
import static io.ecslike.scenarios.SpecFragments.SPREAD_BY_ZONE;
import static io.ecslike.scenarios.SpecFragments.ZONE_A;
import static io.ecslike.scenarios.SpecFragments.ZONE_B;
import static io.ecslike.scenarios.SpecFragments.ZONE_C;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderDeploymentLimits;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.MetadataKeys;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests rollouts, checking the deployment limits after every pod event. */
class RolloutIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @ParameterizedTest
    @CsvSource({"100, 200, 7, 14", "50, 100, 4, 7", "75, 125, 6, 8"})
    void rolloutRespectsDeploymentLimitsAndPreservesSpread(
            int minimumHealthyPercent, int maximumPercent, int minReadyCount, int maxBoundCount) {
        cluster.getNodeManager().addPerZone(3, 2, 1);
        var web = cluster.applyService(
                        "web",
                        renderCount(7) + renderDeploymentLimits(minimumHealthyPercent, maximumPercent) + NO_REBALANCING)
                .awaitReady();
        var recorder = web.startRecording();
        assertThat(web.setImage("app:2").awaitReady().countTasksByImage()).isEqualTo(Map.of("app:2", 7));
        assertThat(web.countTasksByZone().values()).containsExactlyInAnyOrder(3, 2, 2);
        assertThat(recorder.getMinReadyCount()).isGreaterThanOrEqualTo(minReadyCount);
        assertThat(recorder.getMaxBoundCount()).isLessThanOrEqualTo(maxBoundCount);
    }

    @Test
    void rolloutOfThreeTasksUsesBothZones() {
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService("web", renderCount(3) + renderStrategy(SPREAD_BY_ZONE) + NO_REBALANCING)
                .awaitReady();
        assertThat(web.setImage("app:2").awaitReady().countTasksByZone().values())
                .containsExactlyInAnyOrder(2, 1);
    }

    @Test
    void rolloutWithLimitedSurgeCapacityPreservesZoneBalance() {
        cluster.getNodeManager()
                .addNodes(
                        node("a1").zone(ZONE_A).memory("3Gi"),
                        node("b1").zone(ZONE_B).memory("3Gi"),
                        node("c1").zone(ZONE_C).memory("6Gi"));
        var web = cluster.applyService("web", renderCount(8) + renderTask("memory: 1024") + NO_REBALANCING)
                .awaitReady();
        var recorder = web.startRecording();
        assertThat(web.setImage("lingering").awaitReady().countTasksByZone().values())
                .containsExactlyInAnyOrder(3, 3, 2);
        assertThat(recorder.getMinReadyCount()).isEqualTo(8);
    }

    @Test
    void distinctInstanceBlocksRolloutUntilMinimumHealthyPercentIsLowered() {
        cluster.getNodeManager().addPerZone(3);
        var web = cluster.applyService("web", renderCount(3) + DISTINCT_INSTANCE + "progressDeadlineSeconds: 2")
                .awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        var recorder = web.startRecording();
        assertThat(web.setImage("app:2").awaitCondition("Stalled", true))
                .contains("3 distinctInstance not met", "Add a node", "lower minimumHealthyPercent");
        assertThat(web.getTaskUids()).isEqualTo(initialTaskUids);

        assertThat(web.patch(renderDeploymentLimits(50, 200)).awaitReady().countTasksByImage())
                .isEqualTo(Map.of("app:2", 3));
        assertThat(recorder.getMinReadyCount()).isEqualTo(2);
    }

    @Test
    void hostPortBlocksRolloutUntilMinimumHealthyPercentIsZero() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService(
                        "web",
                        renderCount(1) + renderTask("memory: 64, portMappings: [{containerPort: 80, hostPort: 80}]"))
                .awaitReady();
        assertThat(web.setImage("app:2").awaitEvent("host port 80/TCP").countTasksByImage())
                .isEqualTo(Map.of("app:1", 1));
        assertThat(web.patch(renderDeploymentLimits(0, 200)).awaitReady().countTasksByImage())
                .isEqualTo(Map.of("app:2", 1));
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void onlyTemplateChangesReplaceTasks() {
        cluster.getNodeManager().addPerZone(2, 2);
        var web = cluster.applyService("web", renderCount(3)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        assertThat(web.patch(renderStrategy(BINPACK_MEMORY) + DISTINCT_INSTANCE)
                        .scale(4)
                        .awaitReady()
                        .getTaskUids())
                .containsAll(initialTaskUids);
        web.patch("placementConstraints: []\npodTemplate: {metadata: {annotations: {deployed: again}}}")
                .awaitReady();
        assertThat(web.getTaskUids()).doesNotContainAnyElementsOf(initialTaskUids);
    }

    @Test
    void stalledRolloutHandlesPodDeletionScalingAndNewRevision() {
        cluster.getNodeManager().addPerZone(2, 2);
        var web = cluster.applyService("web", renderCount(4)).awaitReady();
        String deletedPodName = web.listTasks().getFirst().getMetadata().getName();
        web.setImage("broken").awaitCondition("Reconciling", true);
        cluster.getOperator().restart();

        cluster.getKubectl().run("delete", "pod", deletedPodName);
        await("the deleted task is replaced at the same revision")
                .until(() -> web.countTasksByImage().equals(Map.of("app:1", 4, "broken", 4)));
        assertThat(web.scale(6).setImage("app:3").awaitReady().countTasksByImage())
                .isEqualTo(Map.of("app:3", 6));
    }

    @Test
    void revisionWithRejectedPodsStopsNoTaskAndBlocksNoReplacement() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        var agent = cluster.applyService("agent", "schedulingStrategy: DAEMON\nminReadySeconds: 0")
                .awaitTasksByNode(Map.of("a1", 1, "a2", 1))
                .awaitReady();
        Set<String> daemonUids = agent.getTaskUids();
        for (TestService service : List.of(web, agent)) {
            service.patch("podTemplate: {spec: {serviceAccountName: late}}")
                    .awaitEvent("error looking up service account");
        }

        cluster.getKubectl()
                .run("delete", "pod", web.listTasks().getFirst().getMetadata().getName());
        web.awaitTasksByNode(Map.of("a1", 1, "a2", 1));
        assertThat(agent.getTaskUids()).isEqualTo(daemonUids);

        cluster.getKubectl().run("create", "serviceaccount", "late");
        web.awaitReady();
        assertThat(agent.awaitReady().getTaskUids()).hasSize(2).doesNotContainAnyElementsOf(daemonUids);
    }

    @Test
    void oldTaskRunsUntilReadinessGateAndMinReadySecondsPass() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).awaitReady();
        web.patch(
                        "minReadySeconds: 3600\npodTemplate: {spec: {readinessGates: [{conditionType: example.com/balanced}]}}")
                .awaitTasksByNode(Map.of("a1", 2));
        String gatedPodName = web.listTasks().stream()
                .filter(pod -> !pod.getSpec().getReadinessGates().isEmpty())
                .findAny()
                .orElseThrow()
                .getMetadata()
                .getName();
        cluster.getKubectl()
                .run(
                        "patch",
                        "pod",
                        gatedPodName,
                        "--subresource=status",
                        "-p",
                        "status: {conditions: [{type: example.com/balanced, status: 'True'}]}");
        cluster.getKubectl().waitFor("condition=Ready", "pod/" + gatedPodName);
        cluster.awaitIdle();
        assertThat(web.listTasks()).hasSize(2);
        assertThat(web.patch("minReadySeconds: 1").awaitReady().listTasks())
                .map(pod -> pod.getMetadata().getName())
                .containsExactly(gatedPodName);
    }

    @Test
    void circuitBreakerRollsBackWithoutModifyingSpec() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService(
                        "web",
                        renderCount(4)
                                + "deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}")
                .awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        assertThat(web.setImage("crash").awaitCondition("Stalled", true)).contains("circuit breaker tripped");
        cluster.getOperator().restart();

        await("the last good revision runs").until(() -> web.countTasksByImage().equals(Map.of("app:1", 4)));
        assertThat(web.getTaskUids()).isEqualTo(initialTaskUids);
        assertThat(web.scale(5).awaitTasksByNode(Map.of("a1", 3, "a2", 2)).countTasksByImage())
                .isEqualTo(Map.of("app:1", 5));
        assertThat(web.getResource()
                        .at("/spec/taskDefinition/containerDefinitions/0/image")
                        .asText())
                .isEqualTo("crash");
        web.setImage("app:2").awaitReady();
    }

    @Test
    void serviceUpdatedBeforeFirstStatusWriteRetainsFirstRevision() {
        cluster.getNodeManager().addPerZone(1);
        Function<String, String> renderIdleServices = prefix -> IntStream.range(0, 15)
                .mapToObj(index -> TestCluster.renderManifest(prefix + index, renderCount(0)))
                .collect(joining());
        String webManifest = TestCluster.renderManifest("web", renderCount(1));

        // Creating 30 other services at the same time delays the first status write of "web".
        cluster.getKubectl().apply(renderIdleServices.apply("a") + webManifest + renderIdleServices.apply("b"));
        var web = cluster.getService("web");
        await("the first pod is created").until(() -> !web.listPods().isEmpty());
        web.setImage("app:2").awaitReady();

        assertThat(cluster.getKubectl()
                        .run("get", "controllerrevisions", "-o", "name")
                        .lines())
                .filteredOn(name -> name.contains("/web-"))
                .hasSize(2);
    }

    @Test
    void revisionHistoryIsLimited() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1));
        for (int version = 2; version < 18; version++) {
            web.setImage("app:" + version).awaitReady();
        }
        assertThat(cluster.getKubectl()
                        .run("get", "controllerrevisions", "-o", "name")
                        .lines())
                .hasSizeBetween(10, 12);
    }

    @Test
    void scaleInSkipsProtectedTasksUntilProtectionExpires() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(4)).awaitReady();
        List<String> protectedPodNames = web.listTasks().stream()
                .skip(2)
                .map(pod -> pod.getMetadata().getName())
                .toList();
        protectedPodNames.forEach(pod -> cluster.getKubectl()
                .run("annotate", "pod", pod, MetadataKeys.PROTECTED_UNTIL + "=2999-01-01T00:00:00Z"));
        await("the protected pods have the do-not-disrupt annotation")
                .until(() -> web.listTasks().stream()
                                .filter(pod ->
                                        pod.getMetadata().getAnnotations().containsKey("karpenter.sh/do-not-disrupt"))
                                .count()
                        == 2);

        assertThat(web.scale(1).awaitEvent("2 tasks protected").listTasks())
                .map(pod -> pod.getMetadata().getName())
                .isEqualTo(protectedPodNames);
        cluster.getKubectl()
                .run(
                        "annotate",
                        "--overwrite",
                        "pod",
                        protectedPodNames.getFirst(),
                        MetadataKeys.PROTECTED_UNTIL + "=" + Instant.now().plusSeconds(2));
        assertThat(web.awaitReady().listTasks())
                .map(pod -> pod.getMetadata().getName())
                .containsExactly(protectedPodNames.get(1));
    }
}
