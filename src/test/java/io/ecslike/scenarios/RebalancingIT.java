package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.ZONE_A;
import static io.ecslike.scenarios.SpecFragments.ZONE_B;
import static io.ecslike.scenarios.SpecFragments.ZONE_C;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderImmediateMovesPolicy;
import static io.ecslike.scenarios.SpecFragments.renderPolicy;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.FakeMetricsServer;
import io.ecslike.sandbox.PodPredicates;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests moves and the placement policies that configure them. */
class RebalancingIT {
    private static final String STRATEGY_REBALANCING = "strategyRebalancing: ENABLED\n";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @BeforeEach
    void applyImmediateMovesPolicy() {
        cluster.getKubectl().apply(renderImmediateMovesPolicy());
    }

    @Test
    void tasksAreRebalancedToNewZone() {
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService("web", renderCount(6)).awaitReady();
        var recorder = web.startRecording();
        cluster.getNodeManager().addNodes(node("c1").zone(ZONE_C));
        web.awaitTasksByZone(Map.of(ZONE_A, 2, ZONE_B, 2, ZONE_C, 2));
        assertThat(recorder.getMinReadyCount()).isEqualTo(6);
    }

    @Test
    void spreadRebalancesToNewNodeAndReachesSteadyState() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(5) + STRATEGY_REBALANCING)
                .awaitReady();
        cluster.getNodeManager().addNodes(node("a2"));
        web.awaitTasksByNode(Map.of("a1", 3, "a2", 2));
        cluster.awaitIdle();
        assertThat(cluster.listWrites())
                .filteredOn(write -> write.resource().equals("pods/eviction"))
                .hasSize(2);

        cluster.getOperator().restart();
        cluster.awaitIdle();
        assertThat(cluster.collectWritesDuring(Duration.ofSeconds(5))).isEmpty();
    }

    @Test
    void podDisruptionBudgetBlocksMove() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        cluster.getKubectl().run("create", "pdb", "web", "--selector=ecslike.io/service=web", "--min-available=5");
        cluster.getNodeManager().addNodes(node("b1").zone(ZONE_B));
        assertThat(web.awaitEvent("An eviction was denied").getTaskUids()).containsAll(initialTaskUids);
        cluster.getKubectl().run("delete", "pdb", "web");
        web.awaitTasksByZone(Map.of(ZONE_A, 1, ZONE_B, 1));
    }

    @Test
    void threeUnderutilizedNodesConsolidateToOne() {
        cluster.getNodeManager().addNodes(3, node -> node.memory("3Gi"));
        List<TestService> services = Stream.of("web", "api", "jobs")
                .map(name -> cluster.applyService(
                                name, renderCount(3) + renderStrategy(BINPACK_MEMORY) + renderTask("memory: 1024"))
                        .awaitReady())
                .toList();
        services.forEach(service -> service.scale(1).awaitReady());
        assertThat(countNodesInUse()).isEqualTo(3);
        services.forEach(service -> service.patch(STRATEGY_REBALANCING));
        await("two nodes are empty").until(() -> countNodesInUse() == 1);
    }

    @Test
    void consolidationAfterPeakEndsWithinOneNodeOfLowerBound() {
        cluster.getNodeManager().addNodes(60, node -> node.memory("8Gi"));
        int[] taskMebibytes = {512, 768, 1024, 1024, 1280, 1536, 2048, 2048, 2560, 3072};
        for (int desiredCount : new int[] {6, 12, 18, 24, 29, 10}) {
            cluster.getKubectl()
                    .apply(IntStream.range(0, taskMebibytes.length)
                            .mapToObj(index -> TestCluster.renderManifest(
                                    "s" + index,
                                    renderCount(desiredCount)
                                            + renderStrategy(BINPACK_MEMORY)
                                            + renderTask("memory: " + taskMebibytes[index])))
                            .collect(joining()));
            for (int index = 0; index < taskMebibytes.length; index++) {
                cluster.getService("s" + index).awaitReady();
            }
        }
        long nodeCountBeforeRebalancing = countNodesInUse();
        int nodeCountLowerBound = Math.ceilDiv(IntStream.of(taskMebibytes).sum() * 10, 8192);

        cluster.getKubectl().apply(renderPolicy("packing", "defaults: {" + STRATEGY_REBALANCING + "}"));
        await("nodes are emptied").until(() -> countNodesInUse() <= nodeCountLowerBound + 1);
        cluster.awaitIdle();
        long moveCount = cluster.listWrites().stream()
                .filter(write -> write.resource().equals("pods/eviction"))
                .count();
        System.out.printf(
                "Lower bound: %d nodes. Without rebalancing: %d. With it: %d, after %d moves.%n",
                nodeCountLowerBound, nodeCountBeforeRebalancing, countNodesInUse(), moveCount);
        assertThat(moveCount).isLessThan(100);
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void horizontalPodAutoscalerScalesService() {
        cluster.getNodeManager().addPerZone(1, 1);
        FakeMetricsServer metricsServer = cluster.closeAfterTest(new FakeMetricsServer(cluster.getSandbox()));
        var web = cluster.applyService("web", renderCount(1)).awaitReady();
        metricsServer.setLoad(400);
        cluster.getKubectl().apply("""
                apiVersion: autoscaling/v2
                kind: HorizontalPodAutoscaler
                metadata: {name: web}
                spec:
                  scaleTargetRef: {apiVersion: ecslike.io/v1alpha1, kind: EcsLikeService, name: web}
                  maxReplicas: 10
                  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
                  metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 100m}}}]
                """);
        web.awaitTasksByZone(Map.of(ZONE_A, 2, ZONE_B, 2));
        metricsServer.setLoad(200);
        web.awaitTasksByZone(Map.of(ZONE_A, 1, ZONE_B, 1));
    }

    @Test
    void policyAppliesToRunningServicesInSelectedNamespaces() {
        cluster.getNodeManager().addNodes(node("a1"), node("a2").label("example.com/stack", "prod"));
        var web = cluster.applyService(
                        "web", renderCount(2) + "podTemplate: {spec: {tolerations: [{operator: Exists}]}}")
                .awaitReady();
        cluster.getKubectl().apply(renderPolicy("prod", """
                namespaceSelector: {matchLabels: {stage: prod}}, attributes: {stack: example.com/stack},
                defaults: {placementStrategy: [{type: binpack, field: cpu}]},
                requiredConstraints: [{type: memberOf, expression: 'attribute:stack == prod'}]"""));
        cluster.getKubectl().waitFor("condition=Ready", "placementpolicy/prod");
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("a1", 1, "a2", 1));

        cluster.getKubectl().run("label", "namespace", cluster.getNamespace(), "stage=prod");
        assertThat(web.awaitTasksByNode(Map.of("a2", 2))
                        .getStatus()
                        .get("rules")
                        .toString())
                .contains("binpack(cpu)", "memberOf(attribute:stack == prod) from policy prod", "\"policy\":\"prod\"");
    }

    @Test
    void invalidPolicyStallsServiceAndStopsNoTask() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        cluster.getKubectl()
                .apply(renderPolicy("typo", "requiredConstraints: [{type: memberOf, expression: 'stack == prod'}]"));
        cluster.getKubectl().waitFor("condition=Stalled", "placementpolicy/typo");
        assertThat(web.scale(3).awaitCondition("Stalled", true)).contains("typo", "requiredConstraints[0].expression");
        assertThat(web.getTaskUids()).containsAll(initialTaskUids);
        cluster.getKubectl().run("delete", "placementpolicy/typo");
        web.awaitReady();
    }

    private static long countNodesInUse() {
        return cluster.getClient().pods().inNamespace(cluster.getNamespace()).list().getItems().stream()
                .filter(PodPredicates::isLiveAndBound)
                .map(pod -> pod.getSpec().getNodeName())
                .distinct()
                .count();
    }
}
