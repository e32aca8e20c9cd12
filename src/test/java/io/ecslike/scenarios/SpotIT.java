package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.SPREAD_BY_ZONE;
import static io.ecslike.scenarios.SpecFragments.ZONE_A;
import static io.ecslike.scenarios.SpecFragments.ZONE_B;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderImmediateMovesPolicy;
import static io.ecslike.scenarios.SpecFragments.renderPolicy;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.PodPredicates;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests spot pools, prices and interruptions, with a fake node autoscaler. */
class SpotIT {
    private static final String SELECTION_FACTOR_SPEC =
            "spot: {fallback: WAIT, instanceTypes: [{name: cr1, maxPrice: 1.00}, {name: d2, selectionFactor: 0.7, maxPrice: 2.00}]}\n";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    /** Each price has the format "instanceType zoneLetter price". */
    private static void setPrices(String... prices) {
        cluster.getKubectl()
                .apply(Stream.of(prices)
                        .map(price -> "{instanceType: %s, zone: us-east-1%s, price: %s}"
                                .formatted((Object[]) price.split(" ")))
                        .collect(joining(
                                ", ",
                                "{apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: default}, spec: {prices: [",
                                "]}}")));
    }

    /** {@code name} has the format "instanceType-zoneLetter", with an optional suffix. */
    private static SimulatedNode newSpotNode(String name) {
        String[] parts = name.split("-");
        return node(name).instanceType(parts[0]).zone("us-east-1" + parts[1]).spot();
    }

    @ParameterizedTest(name = "case {0}")
    @CsvSource({
        "A, 0.49, 0.65, d2-c",
        "B, 0.40, 0.65, cr1-b",
        "C, 0.49, 0.70, cr1-b",
        "D, 1.10, 1.80, d2-c",
        "E, 1.40, 1.50, d2-c",
        "F, 1.60, 2.10,",
        "G, , 0.65, d2-c"
    })
    void bestScoringInstanceTypeIsSelectedInItsCheapestZone(
            String caseName, Double cr1Price, Double d2Price, String expectedNode) {
        List<String> prices =
                new ArrayList<>(List.of("d2 a " + (d2Price + 0.15), "d2 b " + (d2Price + 0.07), "d2 c " + d2Price));
        if (cr1Price != null) {
            prices.addAll(List.of("cr1 a " + (cr1Price + 0.06), "cr1 b " + cr1Price, "cr1 c " + (cr1Price + 0.12)));
        }
        setPrices(prices.toArray(String[]::new));
        cluster.getNodeManager()
                .addNodes(Stream.of("cr1-a", "cr1-b", "cr1-c", "d2-a", "d2-b", "d2-c")
                        .map(SpotIT::newSpotNode)
                        .toList());
        var web = cluster.applyService("web", renderCount(2) + renderStrategy(BINPACK_MEMORY) + SELECTION_FACTOR_SPEC);
        if (expectedNode == null) {
            assertThat(web.awaitEvent("6 spot price not within maxPrice").listTasks())
                    .isEmpty();
        } else assertThat(web.awaitReady().countTasksByNode()).isEqualTo(Map.of(expectedNode, 2));
    }

    @Test
    void singleInstanceTypeRequiresNoSpotMarket() {
        cluster.getNodeManager().addNodes(node("a1"), newSpotNode("c5-a"), newSpotNode("m5-a"));
        var web = cluster.applyService("web", renderCount(2) + "spot: {instanceTypes: [{name: m5}]}")
                .awaitReady();
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("m5-a", 2));
        assertThat(web.awaitCondition("PricesKnown", false)).contains("no SpotMarket named default");
    }

    @Test
    void pricesAffectScalingButOnlyMaxPriceMovesTasks() {
        cluster.getKubectl().apply(renderImmediateMovesPolicy());
        setPrices("cr1 a 0.3", "d2 a 0.6");
        cluster.getNodeManager().addNodes(newSpotNode("cr1-a"), newSpotNode("d2-a"));
        var web = cluster.applyService("web", renderCount(3) + SELECTION_FACTOR_SPEC)
                .awaitReady();
        setPrices("cr1 a 0.9", "d2 a 0.6");
        web.awaitStatus(status ->
                assertThat(status.at("/spot/ranking/0/score").asText()).isEqualTo("0.42"));
        assertThat(web.scale(5).awaitReady().countTasksByNode()).isEqualTo(Map.of("cr1-a", 3, "d2-a", 2));
        assertThat(web.scale(3).awaitReady().countTasksByNode()).isEqualTo(Map.of("cr1-a", 1, "d2-a", 2));

        var recorder = web.startRecording();
        setPrices("cr1 a 1.01", "d2 a 0.6");
        web.awaitTasksByNode(Map.of("d2-a", 3));
        assertThat(recorder.getMinReadyCount()).isEqualTo(3);
    }

    @Test
    void spotFallsBackWhenFullButCapacityProviderDoesNot() {
        cluster.getKubectl()
                .apply(renderPolicy(
                        "providers",
                        "capacityProviders: [{name: cheap, expression: 'attribute:ecslike.capacity-type == spot'}]"));
        cluster.getNodeManager().addNodes(newSpotNode("c5-a").memory("1Gi"), node("a1"));
        cluster.applyService("web", renderCount(3) + "spot: {fallbackAfterSeconds: 2}")
                .awaitEvent("NoRoom")
                .awaitTasksByNode(Map.of("c5-a", 2, "a1", 1));
        var providerService = cluster.applyService(
                "strict", renderCount(1) + "capacityProviderStrategy: [{capacityProvider: cheap, weight: 1}]");
        assertThat(providerService.awaitEvent("insufficient memory").listTasks())
                .isEmpty();
    }

    @Test
    void baseAndWeightDivideTasks() {
        cluster.getNodeManager()
                .addNodes(
                        newSpotNode("c5-a").label("karpenter.sh/nodepool", "cheap"),
                        node("a1").label("eks.amazonaws.com/nodegroup", "steady"));
        assertThat(cluster.applyService("web", renderCount(6) + "spot: {onDemandBase: 2, onDemandPercentage: 25}")
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("a1", 3, "c5-a", 3));
        var api = cluster.applyService(
                "api",
                renderCount(5)
                        + "capacityProviderStrategy: [{capacityProvider: steady, base: 1, weight: 1}, {capacityProvider: cheap, weight: 3}]");
        assertThat(api.awaitReady().countTasksByNode()).isEqualTo(Map.of("a1", 2, "c5-a", 3));
    }

    @Test
    void eachSpotPoolIsRequestedOnceBeforeOnDemandFallback() {
        setPrices("c5 a 0.1", "m5 a 0.2", "r5 a 0.3");
        cluster.getNodeManager().addNodes(node("full").pods(0));
        var autoscaler = cluster.closeAfterTest(new FakeNodeAutoscaler(cluster, node("fresh")));
        var web = cluster.applyService(
                        "web",
                        renderCount(1)
                                + "spot: {poolTimeoutSeconds: 5, instanceTypes: [{name: r5}, {name: m5}, {name: c5}]}")
                .awaitReady();
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("fresh", 1));
        assertThat(autoscaler.listRequestedPools())
                .containsExactly("c5 " + ZONE_A, "m5 " + ZONE_A, "r5 " + ZONE_A, "any");
    }

    @Test
    void poolTimeoutAdvancesWaitingTasksAfterRestart() {
        setPrices("c5 a 0.1", "m5 a 0.2");
        cluster.getNodeManager().addNodes(node("full").pods(0));
        cluster.closeAfterTest(new FakeNodeAutoscaler(cluster, newSpotNode("m5-a")));
        var web = cluster.applyService(
                        "web",
                        renderCount(2) + "spot: {poolTimeoutSeconds: 6, instanceTypes: [{name: c5}, {name: m5}]}")
                .awaitEvent("NoRoom");
        cluster.getOperator().restart();
        web.awaitTasksByNode(Map.of("m5-a", 2));
    }

    @Test
    void fallbackTasksReturnToSpotSequentially() {
        cluster.getKubectl().apply(renderImmediateMovesPolicy());
        cluster.getNodeManager().addNodes(node("a1"));
        var web = cluster.applyService("web", renderCount(3) + "spot: {fallbackAfterSeconds: 0}")
                .awaitTasksByNode(Map.of("a1", 3));
        await("all tasks are ready").until(() -> web.listTasks().stream().allMatch(PodPredicates::isReady));
        var recorder = web.startRecording();
        cluster.getNodeManager().addNodes(newSpotNode("c5-a"));
        web.awaitTasksByNode(Map.of("c5-a", 3));
        assertThat(recorder.getMinReadyCount()).isEqualTo(3);
        assertThat(recorder.getMaxBoundCount()).isEqualTo(4);
    }

    @Test
    void flappingSpotPoolCausesOnlyOneMove() {
        cluster.getNodeManager().addNodes(node("a1"), newSpotNode("c5-a"));
        var web = cluster.applyService("web", renderCount(2) + "spot: {}").awaitReady();
        cluster.getKubectl().run("taint", "node", "c5-a", "aws-node-termination-handler/spot-itn=1:NoSchedule");
        Set<String> initialTaskUids =
                web.awaitTasksByNode(Map.of("a1", 2)).awaitReady().getTaskUids();
        for (int round = 0; round < 3; round++) {
            cluster.getNodeManager().removeNode("c5-a");
            cluster.getNodeManager().addNodes(newSpotNode("c5-a"));
            cluster.awaitIdle();
        }
        assertThat(web.getTaskUids()).isEqualTo(initialTaskUids);
    }

    @Test
    void poolInterruptionReplacesFiftyTasksConcurrently() {
        setPrices("c5 a 0.1", "m5 a 0.2");
        cluster.getNodeManager()
                .addNodes(IntStream.range(0, 10)
                        .mapToObj(index -> newSpotNode((index < 5 ? "c5" : "m5") + "-a-" + index))
                        .toList());
        var web = cluster.applyService("web", renderCount(50) + "spot: {}")
                .setImage("slow")
                .awaitReady();
        assertThat(web.countTasksByNode().keySet()).allMatch(name -> name.startsWith("c5"));
        var recorder = web.startRecording();

        Instant interruptionTime = Instant.now();
        cluster.getKubectl()
                .run(
                        "taint",
                        "node",
                        "-l",
                        "node.kubernetes.io/instance-type=c5",
                        "aws-node-termination-handler/spot-itn=1:NoSchedule");
        await("all tasks are replaced")
                .until(() -> web.countTasksBy(pod -> pod.getSpec().getNodeName().substring(0, 2))
                        .equals(Map.of("m5", 50)));

        // Interrupted tasks are replaced concurrently; the move budget does not apply.
        var peakSample = recorder.getSamples().stream()
                .filter(sample -> sample.boundCount() == recorder.getMaxBoundCount())
                .findFirst()
                .orElseThrow();
        assertThat(peakSample.boundCount()).isGreaterThan(60);
        assertThat(recorder.getMinReadyCount()).isEqualTo(50);
        System.out.printf(
                "%d replacements were bound %d ms after the interruption notice.%n",
                peakSample.boundCount() - 50,
                Duration.between(interruptionTime, peakSample.timestamp()).toMillis());
    }

    @Test
    void spreadReturnToSpotAndConsolidationConverge() {
        cluster.getKubectl().apply(renderImmediateMovesPolicy());
        setPrices("c5 a 0.1", "c5 b 0.1", "m5 a 0.2", "m5 b 0.2");
        cluster.getNodeManager().addPerZone(2, 2);
        String spec = renderCount(4) + renderStrategy(SPREAD_BY_ZONE, BINPACK_MEMORY) + renderTask("memory: 3000")
                + "strategyRebalancing: ENABLED\nspot: {fallbackAfterSeconds: 0, onDemandPercentage: 50}";
        List<TestService> services = Stream.of("web", "api", "jobs")
                .map(name -> cluster.applyService(name, spec).awaitTasksByZone(Map.of(ZONE_A, 2, ZONE_B, 2)))
                .toList();
        cluster.getNodeManager()
                .addNodes(newSpotNode("m5-a"), newSpotNode("m5-b"), newSpotNode("c5-a"), newSpotNode("c5-b"));
        await("half of each service's tasks run in the best pools")
                .untilAsserted(() -> assertThat(services).allSatisfy(service -> {
                    assertThat(service.countTasksByZone()).isEqualTo(Map.of(ZONE_A, 2, ZONE_B, 2));
                    assertThat(service.countTasksBy(
                                    pod -> pod.getSpec().getNodeName().substring(0, 2)))
                            .containsEntry("c5", 2);
                }));
        await("the operator stops writing")
                .until(() -> cluster.collectWritesDuring(Duration.ofSeconds(5)).isEmpty());
    }
}
