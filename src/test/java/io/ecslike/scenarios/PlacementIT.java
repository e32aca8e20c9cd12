package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.DISTINCT_INSTANCE;
import static io.ecslike.scenarios.SpecFragments.NO_REBALANCING;
import static io.ecslike.scenarios.SpecFragments.SPREAD_BY_HOST;
import static io.ecslike.scenarios.SpecFragments.SPREAD_BY_ZONE;
import static io.ecslike.scenarios.SpecFragments.ZONE_A;
import static io.ecslike.scenarios.SpecFragments.ZONE_B;
import static io.ecslike.scenarios.SpecFragments.ZONE_C;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderMemberOf;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static io.ecslike.scenarios.SpecFragments.renderUnmanagedPod;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.PodPredicates;
import io.ecslike.sandbox.TestCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests placement strategies and constraints through kubectl. */
class PlacementIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @AfterEach
    void assertNoKubeletRejections() {
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void binpackFillsNodesInOrderAndScaleInEmptiesNodes() {
        cluster.getNodeManager().addPerZone(5);
        var web = cluster.applyService(
                        "web", renderCount(6) + renderStrategy(BINPACK_MEMORY) + renderTask("memory: 4096"))
                .awaitReady();
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("a1", 4, "a2", 2));
        assertThat(cluster.getKubectl().run("get", "ecs"))
                .containsPattern("DESIRED +RUNNING +PENDING +READY +AGE\\s+web +6 +6 +0 +True");

        web.scale(20).awaitReady().scale(10).awaitReady();
        assertThat(web.countTasksByNode().values()).containsExactlyInAnyOrder(4, 4, 2);

        web.delete();
        await("the service's pods are deleted").until(() -> web.listPods().isEmpty());
    }

    @Test
    void laterStrategiesBreakZoneSpreadTies() {
        cluster.getNodeManager().addPerZone(2, 2, 2);
        var zoneSpread = cluster.applyService("zones", renderCount(10) + renderStrategy(SPREAD_BY_ZONE))
                .awaitReady();
        assertThat(zoneSpread.countTasksByZone()).isEqualTo(Map.of(ZONE_A, 4, ZONE_B, 3, ZONE_C, 3));
        assertThat(zoneSpread.scale(3).awaitReady().countTasksByZone())
                .isEqualTo(Map.of(ZONE_A, 1, ZONE_B, 1, ZONE_C, 1));

        assertThat(cluster.applyService("hosts", renderCount(6) + renderStrategy(SPREAD_BY_ZONE, SPREAD_BY_HOST))
                        .awaitReady()
                        .countTasksByNode())
                .hasSize(6);
        assertThat(cluster.applyService("packed", renderCount(9) + renderStrategy(SPREAD_BY_ZONE, BINPACK_MEMORY))
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("a1", 3, "b1", 3, "c1", 3));
    }

    @Test
    void scaleInBalancesZonesWithUnequalNodeCounts() {
        cluster.getNodeManager().addPerZone(6, 4, 2);
        var web = cluster.applyService("web", renderCount(36) + NO_REBALANCING).awaitReady();
        assertThat(web.scale(9).awaitReady().countTasksByZone()).isEqualTo(Map.of(ZONE_A, 3, ZONE_B, 3, ZONE_C, 3));
    }

    @Test
    void scaleInStopsNewestTaskOnNodeFirst() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> olderTaskUids = web.getTaskUids();
        assertThat(web.scale(3).awaitReady().scale(2).awaitReady().getTaskUids())
                .isEqualTo(olderTaskUids);
    }

    @Test
    void unschedulableTaskIsVisibleToAutoscalersAndBindsToNewNode() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(3) + DISTINCT_INSTANCE)
                .awaitEvent("2 distinctInstance not met");
        await("the waiting pod is marked Unschedulable")
                .until(() -> PodPredicates.findCondition(web.listWaitingPods().getFirst(), "PodScheduled")
                        .filter(condition -> condition.getReason().equals("Unschedulable"))
                        .isPresent());
        String waitingPodUid = web.listWaitingPods().getFirst().getMetadata().getUid();
        assertThat(cluster.getKubectl()
                        .run(
                                "get",
                                "pods",
                                "-o",
                                "name",
                                "-l",
                                web.getStatus().get("selector").asText()))
                .hasLineCount(2);

        cluster.getNodeManager().addNodes(node("b1"));
        assertThat(web.awaitReady().countTasksByNode()).isEqualTo(Map.of("a1", 1, "a2", 1, "b1", 1));
        assertThat(web.getTaskUids()).contains(waitingPodUid);
    }

    @Test
    void memberOfMatchesPatternsAndReportsAbsentLabel() {
        cluster.getNodeManager()
                .addNodes(
                        node("n1").instanceType("t2.large").label("retiring", "true"),
                        node("n2").label("retiring", "false"),
                        node("n3").instanceType("t2.micro"));
        assertThat(cluster.applyService("small", renderCount(4) + renderMemberOf("attribute:ecs.instance-type =~ t2.*"))
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("n1", 2, "n3", 2));
        var web = cluster.applyService(
                "web", renderCount(2) + renderTask("memory: 10000") + renderMemberOf("attribute:retiring != true"));
        web.awaitEvent("label retiring is absent").awaitTasksByNode(Map.of("n2", 1));
    }

    @Test
    void taskWith2048CpuUnitsFillsTwoCpuNode() {
        cluster.getNodeManager().addNodes(2, node -> node.cpu("2"));
        var big = cluster.applyService("big", renderCount(1) + renderTask("cpu: 2048, memory: 64"))
                .awaitReady();
        var small = cluster.applyService(
                        "small", renderCount(3) + renderStrategy(BINPACK_MEMORY) + renderTask("cpu: 2, memory: 64"))
                .awaitReady();
        assertThat(big.countTasksByNode()).isEqualTo(Map.of("node-0000", 1));
        assertThat(small.countTasksByNode()).isEqualTo(Map.of("node-0001", 3));
    }

    @Test
    void spreadSkipsNodesWithoutFreeCapacity() {
        cluster.getNodeManager().addPerZone(3);
        cluster.getKubectl().apply(renderUnmanagedPod("other", "16Gi", "nodeName: a3"));
        assertThat(cluster.applyService("web", renderCount(6) + renderStrategy(SPREAD_BY_HOST))
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("a1", 3, "a2", 3));
    }

    @Test
    void placementUsesMemoryReservationInsteadOfLimit() {
        cluster.getNodeManager().addNodes(node("n1").memory("4096Mi"));
        assertThat(cluster.applyService("web", renderCount(8) + renderTask("memoryReservation: 512, memory: 1536"))
                        .awaitReady()
                        .listTasks())
                .hasSize(8);
    }

    @Test
    void statusCountsNodesByFailureReason() {
        cluster.getNodeManager().addNodes(8, node -> node.label("tier", "gold").memory("1Gi"));
        cluster.getNodeManager()
                .addNodes(node("x1"), node("x2"), node("x3"), node("port").label("tier", "gold"));
        String spec = renderCount(1)
                + renderMemberOf("attribute:tier == gold")
                + renderTask("memory: 2048, portMappings: [{containerPort: 80, hostPort: 80}]");
        cluster.applyService("first", spec).awaitReady();
        assertThat(cluster.applyService("second", spec).awaitEvent("NoRoom").awaitCondition("Ready", false))
                .contains(
                        "0/12 nodes fit: 8 insufficient memory, 3 memberOf(attribute:tier == gold) not met",
                        "1 host port 80/TCP in use",
                        "2048 MiB; the nearest node",
                        "1024 MiB free");
    }

    @Test
    void concurrentServicesDoNotOvercommitNodes() {
        cluster.getNodeManager().addNodes(6, node -> node.memory("10Gi"));
        List<String> strategies = List.of(
                renderStrategy(BINPACK_MEMORY), renderStrategy(SPREAD_BY_ZONE), renderStrategy("{type: random}"));
        cluster.getKubectl()
                .apply(IntStream.range(0, 20)
                        .mapToObj(index -> TestCluster.renderManifest(
                                "s" + index, renderCount(4) + strategies.get(index % 3) + renderTask("memory: 1024")))
                        .collect(joining()));
        await("60 of 80 pods are ready").untilAsserted(() -> {
            var pods = cluster.getClient()
                    .pods()
                    .inNamespace(cluster.getNamespace())
                    .list()
                    .getItems();
            assertThat(pods).hasSize(80).filteredOn(PodPredicates::isReady).hasSize(60);
        });
        await("the operator stops writing")
                .until(() -> cluster.collectWritesDuring(Duration.ofSeconds(4)).isEmpty());
    }

    @Test
    void invalidSpecStallsOnlyItsServiceAndStopsNoTask() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();

        assertThat(web.patch(renderMemberOf("attribute:tier = gold")).awaitCondition("Stalled", true))
                .contains("spec.placementConstraints[0].expression", "write '=='");
        assertThat(web.patch("placementConstraints: []\npodTemplate: {spec: {hostname: Not_A_Host}}")
                        .awaitCondition("Stalled", true))
                .contains("spec.hostname", "Not_A_Host");
        assertThat(web.patch(
                                "podTemplate: {spec: {hostname: null, containers: [{name: app, livenessProbe: {periodSeconds: 3000000000}}]}}")
                        .awaitCondition("Stalled", true))
                .contains("periodSeconds");
        cluster.getOperator().restart();
        cluster.applyService("other", renderCount(1)).awaitReady();

        assertThat(web.patch("podTemplate: null").awaitReady().getTaskUids()).isEqualTo(initialTaskUids);
    }
}
