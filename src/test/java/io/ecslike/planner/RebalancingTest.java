package io.ecslike.planner;

import static io.ecslike.simulation.NodeFixture.newNode;
import static io.ecslike.simulation.ServiceFixture.binpackMemory;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.placement.Strategy;
import io.ecslike.simulation.Simulation;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalancingTest {
    private final Simulation simulation = new Simulation(1);

    @Test
    void tasksAreRebalancedIntoNewZone() {
        simulation.addNodes("a1 b1").applyService("web", 6, web -> {}).runUntilStable();
        assertThat(simulation.addNodes("c1").runUntilStable().countTasksByZone("web"))
                .isEqualTo("a:2 b:2 c:2");
        assertThat(simulation.listMoves()).hasSize(2);
    }

    @Test
    void instanceSpreadIsRebalancedOnlyWithStrategyRebalancing() {
        simulation.addNodes("a1").applyService("web", 4, web -> {}).runUntilStable();
        assertThat(simulation.addNodes("a2").runUntilStable().countTasksByNode("web"))
                .isEqualTo("a1:4");
        assertThat(simulation
                        .updateService("web", web -> web.strategyRebalancing = true)
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:2 a2:2");
    }

    @Test
    void optimallyPlacedTaskIsNotMoved() {
        simulation
                .addNodes("a1 a2 b1")
                .applyService("web", 4, web -> web.strategyRebalancing = true)
                .runUntilStable();
        assertThat(simulation.listMoves()).isEmpty();
    }

    @Test
    void constraintViolationMovesTaskOnlyIfFeasibleNodeExists() {
        simulation
                .addNodes(newNode("a1").label("tier", "gold"))
                .applyService("web", 1, web -> web.memberOf = "attribute:tier == gold")
                .runUntilStable();
        assertThat(simulation
                        .updateNode("a1", node -> node.label("tier", "tin"))
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:1");
        assertThat(simulation.getNoticeText("web")).contains("a1: memberOf(attribute:tier == gold) not met");
        assertThat(simulation
                        .addNodes(newNode("a2").label("tier", "gold"))
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a2:1");
    }

    @Test
    void serviceWithoutSurgeFixesViolationsOneTaskAtATime() {
        simulation
                .addNodes("a1 b1")
                .applyService("web", 4, web -> web.withDeploymentLimits(0, 100).minReadySeconds = 10)
                .runUntilStable();
        int initialWriteCount = simulation.writes.size();

        simulation
                .updateService("web", web -> web.memberOf = "attribute:ecs.availability-zone == b")
                .runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("b1:4");
        assertThat(simulation.writes.stream()
                        .skip(initialWriteCount)
                        .map(action -> action.getClass().getSimpleName()))
                .containsExactly("StopPod", "CreatePod", "StopPod", "CreatePod");
    }

    @Test
    void violatingTaskIsNotStoppedBelowMinimumHealthyOrWithoutFeasibleNode() {
        simulation
                .addNodes("a1")
                .addNodes(newNode("b1").memoryMib(1024))
                .applyService("full", 1, spec -> spec.withDeploymentLimits(100, 100))
                .runUntilStable();
        simulation
                .applyService("big", 1, spec -> spec.withDeploymentLimits(0, 100).memoryMib = 2048)
                .runUntilStable();

        for (String name : List.of("full", "big")) {
            simulation
                    .updateService(name, spec -> spec.memberOf = "attribute:ecs.availability-zone == b")
                    .runUntilStable();
            assertThat(simulation.countTasksByNode(name)).isEqualTo("a1:1");
            assertThat(simulation.getNoticeText(name)).contains("violates placement constraints");
        }
    }

    @Test
    void stopFirstMovesRespectMoveBudget() {
        simulation.setMoveBudget(1, 0).addNodes("a1");
        for (String name : List.of("one", "two")) {
            simulation.applyService(name, 1, spec -> spec.withDeploymentLimits(0, 100).minReadySeconds = 20);
        }
        simulation.runUntilStable().addNodes("b1");

        for (String name : List.of("one", "two")) {
            simulation.updateService(name, spec -> spec.memberOf = "attribute:ecs.availability-zone == b");
        }
        simulation.runForSeconds(15);

        assertThat(List.of(simulation.countTasksByNode("one"), simulation.countTasksByNode("two")))
                .containsExactlyInAnyOrder("a1:1", "b1:1");
        simulation.runUntilStable();
        assertThat(List.of(simulation.countTasksByNode("one"), simulation.countTasksByNode("two")))
                .containsOnly("b1:1");
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 200})
    void destinationOfStopFirstMoveIsNotTakenByAnotherMove(int competingMaximumPercent) {
        simulation
                .addNodes("a1")
                .applyService("one", 1, spec -> spec.withDeploymentLimits(0, 100))
                .applyService("two", 1, spec -> spec.withDeploymentLimits(0, competingMaximumPercent));
        simulation.runUntilStable().addNodes(newNode("b1").maxPods(1)).runForSeconds(1);

        for (String name : List.of("one", "two")) {
            simulation.updateService(name, spec -> spec.memberOf = "attribute:ecs.availability-zone == b");
        }
        simulation.runUntilStable();

        assertThat(List.of(simulation.countTasksByNode("one"), simulation.countTasksByNode("two")))
                .containsExactlyInAnyOrder("a1:1", "b1:1");
    }

    @Test
    void stopFirstMovesPauseWhileReplacementFails() {
        simulation
                .addNodes("a1")
                .applyService("web", 4, web -> web.withDeploymentLimits(0, 100))
                .runUntilStable();

        simulation
                .addNodes("b1")
                .blockReadinessOnNode("b1")
                .updateService("web", web -> web.memberOf = "attribute:ecs.availability-zone == b")
                .runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:3 b1:1");
    }

    @Test
    void moveIsNotStartedIfFailingTaskWouldBlockCompletion() {
        simulation
                .addNodes("a1 b1")
                .blockReadinessOnNode("b1")
                .applyService("web", 2, web -> {})
                .runUntilStable();

        simulation
                .addNodes("b2")
                .updateService("web", web -> web.memberOf = "attribute:ecs.availability-zone == b")
                .runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:1 b1:1");
        assertThat(simulation.getNoticeText("web")).contains("violates placement constraints");
    }

    @Test
    void constraintIsEnforcedForFailingTasks() {
        simulation
                .addNodes("a1 b1")
                .applyService("web", 2, web -> web.image = "broken")
                .runUntilStable();

        simulation
                .updateService("web", web -> web.memberOf = "attribute:ecs.availability-zone == b")
                .runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("b1:2");
    }

    @Test
    void constraintViolationIsReportedWhileOtherTasksAreWaiting() {
        simulation
                .addNodes(newNode("a1").memoryMib(1024))
                .applyService("web", 2, web -> {})
                .runUntilStable();

        simulation
                .updateService("web", web -> web.memberOf = "attribute:ecs.availability-zone == b")
                .runUntilStable();

        assertThat(simulation.getNoticeText("web"))
                .contains("Unable to place 1 task", "1 task violates placement constraints");
    }

    @Test
    void moveBudgetIsSharedAcrossServicesAndRestarts() {
        simulation.setMoveBudget(2, 30).addNodes(newNode("a1").memoryMib(16_384));
        Stream.of("x", "y", "z").forEach(name -> simulation.applyService(name, 4, spec -> spec.minReadySeconds = 40));
        simulation
                .runUntilStable()
                .addNodes(newNode("b1").memoryMib(16_384))
                .runForSeconds(10)
                .restartOperator()
                .runForSeconds(10);
        assertThat(simulation.listMoves()).hasSize(2);
        assertThat(simulation.runUntilStable().listMoves()).hasSize(6);
    }

    @Test
    void stuckMoveReleasesMoveBudgetAfterTimeout() {
        simulation
                .setMoveBudget(1, 0)
                .addNodes("a1")
                .applyService("stuck", 2, spec -> spec.progressDeadlineSeconds = 100_000)
                .runUntilStable()
                .denyEvictions("stuck");
        simulation
                .applyService("web", 2, web -> web.zoneRebalancing = false)
                .runUntilStable()
                .addNodes("b1")
                .runForSeconds(10)
                .updateService("web", web -> web.zoneRebalancing = true);
        assertThat(simulation.runForSeconds(800).countTasksByZone("web")).isEqualTo("a:2");
        assertThat(simulation.runForSeconds(200).countTasksByZone("web")).isEqualTo("a:1 b:1");
    }

    @Test
    void disruptionBudgetOrTaskProtectionPreventsMove() {
        simulation
                .addNodes("a1")
                .applyService("x", 2, spec -> {})
                .applyService("y", 2, spec -> {})
                .runUntilStable()
                .denyEvictions("x");
        simulation.listTasks("y").forEach(task -> simulation.protectTask(task, 100_000));
        simulation.addNodes("b1").runForSeconds(100);
        assertThat(simulation.getNoticeText("x")).contains("An eviction was denied");
        assertThat(simulation.runForSeconds(600).countTasksByNode("x")).isEqualTo("a1:2");
        assertThat(simulation.countTasksByNode("y")).isEqualTo("a1:2");
    }

    @Test
    void consolidationEmptiesNodesAcrossServices() {
        simulation.addNodes(
                newNode("a1").memoryMib(3072),
                newNode("a2").memoryMib(3072),
                newNode("a3").memoryMib(3072),
                newNode("a4").memoryMib(8192));
        for (String name : List.of("x", "y", "z")) {
            simulation
                    .applyService(name, 3, spec -> spec.withStrategies(binpackMemory()))
                    .runUntilStable();
        }
        for (String name : List.of("x", "y", "z")) simulation.applyService(name, 1, spec -> {});
        assertThat(simulation.runUntilStable().countNodesInUse()).isEqualTo(3);
        for (String name : List.of("x", "y", "z")) {
            simulation.updateService(name, spec -> spec.strategyRebalancing = true);
        }
        assertThat(simulation.runUntilStable().countNodesInUse()).isEqualTo(1);
        assertThat(simulation.listMoves()).hasSize(2);
    }

    @Test
    void consolidationSkipsNodesItCannotEmptyAndPreservesZoneSpread() {
        simulation.addNodes("a1 a2 b1").addForeignPod("a1", 512).addForeignPod("a2", 3072);
        simulation
                .applyService(
                        "web",
                        4,
                        web -> web.withStrategies(Strategy.ZONE_SPREAD, binpackMemory()).strategyRebalancing = true)
                .runUntilStable();
        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:1 a2:1 b1:2");
        assertThat(simulation.listMoves()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void consolidationAfterScaleInEndsWithinOneNodeOfLowerBound(int seed) {
        Random random = new Random(seed);
        for (int index = 10; index < 70; index++) {
            simulation.addNodes(newNode("a" + index).size(8000, 8192));
        }
        int[] taskSizesMib =
                random.ints(10, 1, 9).map(multiplier -> multiplier * 256).toArray();
        int peakTaskCount = 55 * 8192 / IntStream.of(taskSizesMib).sum();
        for (int step = 1; step <= 5; step++) {
            for (int serviceIndex = 0; serviceIndex < 10; serviceIndex++) {
                int memoryMib = taskSizesMib[serviceIndex];
                simulation
                        .applyService(
                                "s" + serviceIndex,
                                peakTaskCount * step / 5,
                                spec -> spec.withStrategies(binpackMemory()).memoryMib = memoryMib)
                        .runForSeconds(5);
            }
        }
        for (int serviceIndex = 0; serviceIndex < 10; serviceIndex++) {
            simulation.applyService("s" + serviceIndex, peakTaskCount / 3, spec -> spec.strategyRebalancing = true);
        }
        double nodeCountLowerBound = Math.ceil(IntStream.of(taskSizesMib).sum() * (peakTaskCount / 3) / 8192.0);
        assertThat(simulation.runUntilStable().countNodesInUse()).isLessThanOrEqualTo((long) nodeCountLowerBound + 1);
    }

    @Test
    void zoneSkewCountsOnlyZonesWithEligibleNode() {
        simulation
                .addNodes(newNode("a1").label("pool", "web"), newNode("b1").label("pool", "web"), newNode("c1"))
                .applyService("web", 6, web -> web.memberOf = "attribute:pool == web")
                .runUntilStable();
        assertThat(simulation.countTasksByZone("web")).isEqualTo("a:3 b:3");
        assertThat(simulation.getLastPlan("web").zoneSkew()).isZero();

        simulation.updateNode("c1", node -> node.label("pool", "web")).runUntilStable();
        assertThat(simulation.countTasksByZone("web")).isEqualTo("a:2 b:2 c:2");
    }

    @Test
    void zoneSkewCountsEligibleZoneWithoutFreeCapacity() {
        simulation
                .addNodes(newNode("a1"), newNode("b1").memoryMib(512))
                .applyService("web", 3, _ -> {})
                .runUntilStable();
        assertThat(simulation.getLastPlan("web").zoneSkew()).isEqualTo(3);
    }
}
