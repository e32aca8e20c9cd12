package io.ecslike.planner;

import static io.ecslike.simulation.NodeFixture.newNode;
import static io.ecslike.simulation.ServiceFixture.binpackMemory;
import static io.ecslike.simulation.ServiceFixture.createSpotRules;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.NodeProperties;
import io.ecslike.plan.Action;
import io.ecslike.simulation.Simulation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;

class SpotTest {
    private final Simulation simulation = new Simulation(1);

    private List<String> listCapacityRequestNames() {
        return simulation.writes.stream()
                .filter(Action.CreatePod.class::isInstance)
                .map(action -> action.pod().asTask().capacityRequest())
                .filter(Objects::nonNull)
                .map(capacityRequest -> capacityRequest.key().replaceFirst("#.*", ""))
                .toList();
    }

    @Test
    void poolRankAppliesAfterLeadingZoneSpreadAndOtherwiseFirst() {
        simulation.addNodes(
                newNode("a1").spot("c5"),
                newNode("a2").spot("m5"),
                newNode("b1").spot("c5"),
                newNode("b2").spot("m5"));
        simulation
                .setSpotPrice("c5", "a", "0.3")
                .setSpotPrice("m5", "a", "0.2")
                .setSpotPrice("c5", "b", "0.1")
                .setSpotPrice("m5", "b", "0.4");
        simulation.applyService("spread", 2, spec -> spec.spot = createSpotRules(true, 0, 0, "c5", "m5"));
        simulation
                .applyService(
                        "packed",
                        2,
                        spec -> spec.withStrategies(binpackMemory()).spot = createSpotRules(true, 0, 0, "c5", "m5"))
                .runUntilStable();
        assertThat(simulation.countTasksByNode("spread")).isEqualTo("a2:1 b1:1");
        assertThat(simulation.countTasksByNode("packed")).isEqualTo("b1:2");
    }

    @Test
    void insufficientSpotCapacityFallsBackOnlyAfterFallbackDelay() {
        simulation
                .addNodes(newNode("a1").spot("c5").memoryMib(1024), newNode("a2"))
                .applyService("web", 2, web -> web.spot = createSpotRules(true, 0, 0, "c5"));
        assertThat(simulation.runForSeconds(19).countTasksByNode("web")).isEqualTo("a1:1 waiting:1");
        assertThat(simulation.runForSeconds(2).countTasksByNode("web")).isEqualTo("a1:1 a2:1");
    }

    @Test
    void eachPoolIsRequestedOnceBeforeOnDemandAcrossRestart() {
        simulation
                .applyService("web", 1, web -> web.spot = createSpotRules(true, 0, 0, "c5", "m5", "r5"))
                .runForSeconds(45)
                .restartOperator()
                .runForSeconds(200);
        assertThat(listCapacityRequestNames()).containsExactly("spot c5", "spot m5", "spot r5", "on-demand");
    }

    @Test
    void poolsAreRequestedRoundRobinWithoutFallback() {
        simulation
                .addNodes("a1")
                .applyService("web", 1, web -> web.spot = createSpotRules(false, 0, 0, "c5", "m5"))
                .runForSeconds(110);
        assertThat(listCapacityRequestNames()).containsExactly("spot c5", "spot m5", "spot c5", "spot m5");
    }

    @Test
    void constraintsFilterRequestedPools() {
        simulation.setSpotPrice("c5", "a", "0.1").setSpotPrice("c5", "b", "0.2").applyService("web", 1, web -> {
            web.spot = createSpotRules(true, 0, 0, "c5");
            web.memberOf = "attribute:ecs.availability-zone != a";
        });
        simulation.runForSeconds(5);
        assertThat(listCapacityRequestNames()).containsExactly("spot c5 in b");
    }

    @Test
    void fallbackIsImmediateWithoutAcceptablePoolOrAfterInterruption() {
        simulation.addNodes(newNode("a1").spot("c5"), newNode("a2")).setSpotPrice("c5", "a", "0.5");
        simulation
                .applyService("overpriced", 1, spec -> spec.spot = createSpotRules(true, 0, 0, "c5<0.4"))
                .applyService("web", 2, web -> web.spot = createSpotRules(true, 0, 0, "c5"));
        assertThat(simulation.runForSeconds(1).countTasksByNode("overpriced")).isEqualTo("a2:1");
        simulation.runUntilStable().updateNode("a1", node -> node.drainState(NodeProperties.DrainState.INTERRUPTED));
        assertThat(simulation.runForSeconds(1).countTasksByNode("web")).isEqualTo("a1:2 a2:2");
        assertThat(simulation.runForSeconds(10).countTasksByNode("web")).isEqualTo("a2:2");
    }

    @Test
    void tasksReturnToFlappingPoolOneAtATimeAfterStabilizationPeriod() {
        simulation
                .setMoveBudget(5, 300)
                .addNodes(newNode("a1").spot("c5"), newNode("a2"))
                .applyService("web", 3, web -> {
                    web.spot = createSpotRules(true, 0, 0, "c5");
                    web.minReadySeconds = 40;
                });
        simulation.runUntilStable();
        for (int iteration = 0; iteration < 3; iteration++) {
            simulation
                    .removeNode("a1")
                    .runForSeconds(300)
                    .addNodes(newNode("a1").spot("c5"))
                    .runForSeconds(300);
        }
        assertThat(simulation.countTasksByNode("web")).isEqualTo("a2:3");
        assertThat(simulation.listMoves()).isEmpty();
        assertThat(simulation.runForSeconds(320).listMoves()).hasSize(1);
        assertThat(simulation.runUntilStable().countTasksByNode("web")).isEqualTo("a1:3");
    }

    @Test
    void returnToSpotUsesOneWaitingPodWithExponentialBackoff() {
        simulation
                .addNodes("a2")
                .applyService("web", 3, web -> web.spot = createSpotRules(true, 0, 0, "c5"))
                .runForSeconds(60)
                .writes
                .clear();
        simulation.runForSeconds(4 * 3600);
        List<Instant> creationTimes = simulation.writes.stream()
                .filter(Action.CreatePod.class::isInstance)
                .map(action -> action.pod().getCreationTime())
                .toList();
        assertThat(listCapacityRequestNames()).hasSizeBetween(5, 12).containsOnly("spot c5");
        assertThat(Duration.between(creationTimes.get(creationTimes.size() - 2), creationTimes.getLast()))
                .isGreaterThan(Duration.between(creationTimes.getFirst(), creationTimes.get(1)));
        assertThat(simulation
                        .addNodes(newNode("a1").spot("c5"))
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:3");
    }

    @Test
    void onlySustainedPriceAboveMaxPriceMovesTasksAndOnlyToSpot() {
        simulation
                .addNodes(newNode("a1").spot("c5"), newNode("a3"))
                .applyService("web", 2, web -> web.spot = createSpotRules(true, 0, 0, "c5<1", "m5"))
                .runUntilStable();
        assertThat(simulation.setSpotPrice("c5", "a", "2").runUntilStable().countTasksByNode("web"))
                .startsWith("a1:2")
                .doesNotContain("a3");
        simulation
                .setSpotPrice("c5", "a", "0.5")
                .addNodes(newNode("a2").spot("m5"))
                .setSpotPrice("m5", "a", "0.1")
                .runUntilStable();
        assertThat(simulation
                        .setSpotPrice("c5", "a", "2")
                        .runForSeconds(20)
                        .setSpotPrice("c5", "a", "0.5")
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:2");
        assertThat(simulation.setSpotPrice("c5", "a", "2").runUntilStable().countTasksByNode("web"))
                .isEqualTo("a2:2");
    }

    @Test
    void strategyRebalancingMovesTasksOnlyAbovePriceMargin() {
        simulation
                .addNodes(newNode("a1").spot("c5"), newNode("a2").spot("m5"))
                .setSpotPrice("c5", "a", "1")
                .setSpotPrice("m5", "a", "2");
        simulation
                .applyService("web", 2, web -> web.spot = createSpotRules(true, 0, 0, "c5", "m5"))
                .updateService("web", web -> web.strategyRebalancing = true)
                .runUntilStable();
        assertThat(simulation.setSpotPrice("m5", "a", "0.95").runUntilStable().countTasksByNode("web"))
                .isEqualTo("a1:2");
        assertThat(simulation.setSpotPrice("m5", "a", "0.8").runUntilStable().countTasksByNode("web"))
                .isEqualTo("a2:2");
    }

    @Test
    void onDemandBaseIsPlacedFirstAndLowestRankedPoolScalesInFirst() {
        simulation.addNodes(
                newNode("a1").spot("c5").memoryMib(2048), newNode("a2").spot("m5"), newNode("a3"));
        assertThat(simulation
                        .applyService("web", 5, web -> web.spot = createSpotRules(true, 2, 0, "c5", "m5"))
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:2 a2:1 a3:2");
        assertThat(simulation.applyService("web", 3, web -> {}).runUntilStable().countTasksByNode("web"))
                .isEqualTo("a1:1 a3:2");
    }
}
