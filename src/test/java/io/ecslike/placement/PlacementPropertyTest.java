package io.ecslike.placement;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.HostPort;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.model.TopologySpread;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.VirtualClock;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlacementPropertyTest {
    private static final int SEED_COUNT = 1500;
    private static final List<Strategy> STRATEGIES = List.of(
            Strategy.ZONE_SPREAD,
            new Strategy.SpreadByInstance(),
            new Strategy.SpreadByAttribute("rack"),
            new Strategy.SpreadByAttribute(NodeProperties.HOSTNAME_LABEL),
            new Strategy.Binpack(Strategy.BinpackResource.CPU),
            new Strategy.Binpack(Strategy.BinpackResource.MEMORY),
            new Strategy.RandomStrategy());

    @Test
    void placementMatchesReferenceAndNeverOvercommits() {
        int placedCount = 0;
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            PlacementFixture fixture = createRandomFixture(new Random(seed));
            ReferencePlacer reference = new ReferencePlacer(fixture);
            List<String> nodes = fixture.placeTasks(25);
            for (String node : nodes) {
                List<String> bestNodes = reference.findBestNodes();
                assertThat(
                                hasRandomStrategy(fixture)
                                        ? bestNodes
                                        : bestNodes.stream().limit(1).toList())
                        .as("seed %d", seed)
                        .contains(node);
                reference.addTask(node);
            }
            if (nodes.size() < 25) {
                assertThat(reference.findBestNodes()).as("seed %d", seed).isEmpty();
            }
            placedCount += nodes.size();
        }
        assertThat(placedCount).isGreaterThan(SEED_COUNT * 5);
    }

    @Test
    void scaleInMatchesReference() {
        for (int seed = 0; seed < SEED_COUNT; seed++) {
            PlacementFixture fixture = createRandomFixture(new Random(seed));
            ReferencePlacer reference = new ReferencePlacer(fixture);
            List<PodInfo> stoppedTasks = fixture.selectTasksToStop(100);
            assertThat(stoppedTasks).hasSameSizeAs(fixture.serviceTasks);
            for (PodInfo pod : stoppedTasks) {
                List<PodInfo> scaleInCandidates = reference.findScaleInCandidates();
                assertThat(hasRandomStrategy(fixture) ? scaleInCandidates : scaleInCandidates.subList(0, 1))
                        .as("seed %d", seed)
                        .contains(pod);
                reference.removeTask(pod);
            }
        }
    }

    @Test
    void randomStrategyIsUniform() {
        PlacementFixture fixture = new PlacementFixture();
        fixture.requests = Resources.NONE;
        fixture.strategies = List.of(new Strategy.RandomStrategy());
        for (int node = 0; node < 4; node++) {
            fixture.addNodes(NodeFixture.newNode("a" + node).maxPods(10_000));
        }
        List<String> nodes = fixture.placeTasks(4000);
        assertThat(nodes.stream().collect(groupingBy(node -> node, counting())).values())
                .hasSize(4)
                .allMatch(count -> Math.abs(count - 1000) < 100);
        // Round-robin would also be uniform, but would never select the same node twice in a row.
        assertThat(IntStream.range(1, 4000)
                        .filter(index -> nodes.get(index).equals(nodes.get(index - 1)))
                        .count())
                .isBetween(900L, 1100L);
    }

    private static boolean hasRandomStrategy(PlacementFixture fixture) {
        return fixture.strategies.contains(new Strategy.RandomStrategy());
    }

    private static PlacementFixture createRandomFixture(Random random) {
        PlacementFixture fixture = new PlacementFixture();
        fixture.strategies = Stream.generate(() -> STRATEGIES.get(random.nextInt(STRATEGIES.size())))
                .limit(1 + random.nextInt(4))
                .toList();
        fixture.requests = Resources.of(250L * random.nextInt(4), (1 + random.nextInt(4)) * 256 * Resources.MIB);
        fixture.capacityClassifier = new PlacementFixture.StubCapacityClassifier(random.nextInt(3) == 0);
        switch (random.nextInt(10)) {
            case 0 -> fixture.distinctInstance = true;
            case 1 -> fixture.ports = List.of(new HostPort(80, "TCP", HostPort.ANY_IP));
            case 2 ->
                fixture.antiAffinity = List.of(PlacementFixture.createAffinityTerm("web", NodeProperties.ZONE_LABEL));
            case 3 -> fixture.memberOf = "attribute:rack == 1";
            case 4, 5 ->
                fixture.topologySpreads = List.of(new TopologySpread(
                        PlacementFixture.createAffinityTerm("web", "").podSelector(),
                        NodeProperties.ZONE_LABEL,
                        1 + random.nextInt(2),
                        1,
                        true,
                        false));
            default -> {}
        }
        int ageSeconds = 1000;
        for (int index = random.nextInt(14); index >= 0; index--) {
            NodeFixture node = NodeFixture.newNode("abcd".charAt(random.nextInt(4)) + "" + index)
                    .size(1000L << random.nextInt(3), 2048L << random.nextInt(3))
                    .maxPods(3 + random.nextInt(10))
                    .label("rack", random.nextInt(5) == 0 ? null : "" + random.nextInt(5))
                    .label("rank", "" + random.nextInt(3));
            if (random.nextInt(10) == 0) node.tainted("dedicated");
            if (random.nextInt(10) == 0) node.notReadySince(VirtualClock.START);
            fixture.addNodes(node);
            if (random.nextBoolean()) {
                fixture.addUnmanagedPod(
                        node.getName(),
                        "other",
                        new PodInfo.Reservation(Resources.of(500, 512 * Resources.MIB), List.of(), List.of()));
            }
            for (int taskCount = random.nextInt(6) - 2; taskCount > 0; taskCount--) {
                fixture.addTask("default", "web", node.getName(), random.nextInt(50) * 1000 + ageSeconds--);
            }
        }
        return fixture;
    }
}
