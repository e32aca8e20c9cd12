package io.ecslike.planner;

import static io.ecslike.simulation.NodeFixture.newNode;
import static io.ecslike.simulation.ServiceFixture.binpackMemory;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.placement.Strategy;
import io.ecslike.plan.Action;
import io.ecslike.plan.DeploymentState;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.Simulation;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The simulation's InvariantChecker verifies minimumHealthyPercent and maximumPercent on every write. */
class RolloutTest {
    private final Simulation simulation = new Simulation(1);

    private Simulation deployImage(String image) {
        return simulation.updateService("web", web -> web.image = image).runUntilStable();
    }

    @Test
    void rolloutEndsWithSameSpreadAsNewService() {
        simulation
                .addNodes("a1 b1")
                .applyService("web", 3, web -> web.zoneRebalancing = false)
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByZone("web")).isIn("a:2 b:1", "a:1 b:2");
        assertThat(simulation.countTasksByImage("web")).isEqualTo("v2:3");
    }

    @Test
    void failuresAreNotCountedWithinHealthCheckGracePeriod() {
        simulation
                .addNodes("a1")
                .applyService("web", 1, web -> web.circuitBreaker = true)
                .runUntilStable();
        simulation.updateService("web", web -> {
            web.image = "broken";
            web.gracePeriodSeconds = 200;
        });
        assertThat(simulation.runForSeconds(190).getNoticeText("web")).isEmpty();
        assertThat(simulation
                        .runForSeconds(400)
                        .getLastPlan("web")
                        .getDeployment()
                        .state())
                .isEqualTo(DeploymentState.RolloutState.IN_PROGRESS);
        assertThat(simulation
                        .runForSeconds(30)
                        .getLastPlan("web")
                        .getDeployment()
                        .state())
                .isEqualTo(DeploymentState.RolloutState.FAILED);
    }

    @Test
    void repeatedExitsBackOffLaunchesUntilRevisionChanges() {
        simulation.addNodes("a1").applyService("web", 1, web -> web.image = "broken");
        for (int second = 0; second < 600; second++) {
            simulation.runForSeconds(1).listTasks("web").forEach(simulation::exitPod);
        }
        assertThat(simulation.writes)
                .filteredOn(Action.CreatePod.class::isInstance)
                .hasSizeBetween(10, 13);
        assertThat(simulation.getNoticeText("web")).contains("Task launches are throttled after repeated failures");
        assertThat(simulation
                        .updateService("web", web -> web.image = "v2")
                        .runForSeconds(1)
                        .countTasksByImage("web"))
                .isEqualTo("v2:1");
    }

    @Test
    void rolloutEndsWithSameNodeCountAsNewBinpackService() {
        simulation
                .addNodes("a1 a2 a3 a4 a5 a6")
                .applyService("web", 10, web -> web.withStrategies(binpackMemory()))
                .runUntilStable();
        assertThat(deployImage("v2").countNodesInUse()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"100,200", "50,200", "50,100", "100,125"})
    void zonesEndBalancedWhenClusterLacksSurgeCapacity(int minimumHealthyPercent, int maximumPercent) {
        simulation.addNodes(newNode("a1").memoryMib(8192), newNode("b1"), newNode("c1"));
        simulation
                .applyService(
                        "web",
                        12,
                        web -> web.withDeploymentLimits(minimumHealthyPercent, maximumPercent).zoneRebalancing = false)
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v2:12");
        assertThat(simulation.countTasksByZone("web")).isEqualTo("a:4 b:4 c:4");
    }

    @Test
    void rolloutWithoutFeasibleNodeReportsCauseAndCompletesAfterMinimumIsLowered() {
        simulation
                .addNodes("a1 b1 c1")
                .applyService("web", 3, web -> web.distinctInstance = true)
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v1:3 waiting:1");
        assertThat(simulation.getNoticeText("web"))
                .contains("3 distinctInstance not met", "Add a node", "lower minimumHealthyPercent");
        assertThat(simulation.runForSeconds(300).getLastPlan("web").progressDeadlineExceeded())
                .isTrue();
        assertThat(simulation
                        .updateService("web", web -> web.minimumHealthyPercent = 50)
                        .runUntilStable()
                        .countTasksByImage("web"))
                .isEqualTo("v2:3");
    }

    @Test
    void hostPortConflictBlocksRolloutUntilMinimumHealthyPercentIsZero() {
        simulation
                .addNodes("a1")
                .applyService("web", 1, web -> web.hostPort = 80)
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v1:1 waiting:1");
        assertThat(simulation.getNoticeText("web")).contains("host port 80/TCP in use");
        assertThat(simulation
                        .updateService("web", web -> web.minimumHealthyPercent = 0)
                        .runUntilStable()
                        .countTasksByImage("web"))
                .isEqualTo("v2:1");
    }

    @Test
    void limitsThatRoundToDesiredCountReportBlockedRollout() {
        simulation
                .addNodes("a1")
                .applyService("web", 2, web -> web.withDeploymentLimits(75, 125))
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v1:2");
        assertThat(simulation.getNoticeText("web"))
                .contains(
                        "minimumHealthyPercent=75 requires 2 of 2 tasks",
                        "maximumPercent=125 limits the task count to 2");
    }

    @Test
    void outdatedTaskIsNotStoppedEarlyIfReplacementWouldNotFit() {
        simulation
                .addNodes("a1")
                .applyService("web", 4, web -> web.withDeploymentLimits(0, 100))
                .runUntilStable();
        assertThat(simulation
                        .updateService("web", web -> web.memoryMib = 5000)
                        .runUntilStable()
                        .countTasksByImage("web"))
                .isEqualTo("v1:4 waiting:1");
    }

    @Test
    void taskLostDuringRolloutIsRestoredAtItsRevisionAndScaleOutAppliesToBothRevisions() {
        simulation
                .addNodes("a1 b1 c1")
                .applyService("web", 3, web -> web.minimumHealthyPercent = 50)
                .runUntilStable();
        deployImage("broken")
                .deletePod(simulation.listTasks("web").stream()
                        .filter(pod -> pod.isReady())
                        .findFirst()
                        .orElseThrow());
        assertThat(simulation.runUntilStable().countTasksByImage("web")).isEqualTo("broken:3 v1:3");
        assertThat(simulation
                        .restartOperator()
                        .applyService("web", 5, web -> {})
                        .runUntilStable()
                        .countTasksByImage("web"))
                .isEqualTo("broken:5 v1:5");
        assertThat(deployImage("v3").countTasksByImage("web")).isEqualTo("v3:5");
    }

    @Test
    void changingImageAndDesiredCountTogetherStartsNoOutdatedTasks() {
        simulation
                .addNodes("a1 b1 c1")
                .applyService("web", 2, web -> {})
                .runUntilStable()
                .writes
                .clear();
        simulation.applyService("web", 6, web -> web.image = "v2").runUntilStable();
        assertThat(simulation.writes)
                .filteredOn(Action.CreatePod.class::isInstance)
                .hasSize(6);
    }

    @ParameterizedTest
    @CsvSource({"100,200,8192", "50,100,8192", "100,200,4096"})
    void drainCompletesDuringStalledRollout(int minimumHealthyPercent, int maximumPercent, int memoryMib) {
        simulation
                .addNodes(newNode("a1").memoryMib(memoryMib), newNode("b1").memoryMib(memoryMib))
                .applyService("web", 4, web -> web.withDeploymentLimits(minimumHealthyPercent, maximumPercent))
                .runUntilStable();
        deployImage("broken").cordonNode("a1").runUntilStable();
        assertThat(simulation.countTasksByNode("web")).doesNotContain("a1");
        assertThat(simulation.listTasks("web"))
                .filteredOn(pod -> pod.isReady())
                .hasSize(4 * minimumHealthyPercent / 100);
    }

    @Test
    void circuitBreakerRollbackPersistsUntilRevisionChanges() {
        simulation
                .addNodes("a1 b1")
                .applyService("web", 4, web -> web.withDeploymentLimits(50, 100).circuitBreaker = web.rollback = true)
                .runUntilStable();
        assertThat(deployImage("broken").countTasksByImage("web")).isEqualTo("v1:4");
        assertThat(simulation.getLastPlan("web").getDeployment().state())
                .isEqualTo(DeploymentState.RolloutState.ROLLED_BACK);
        assertThat(simulation
                        .restartOperator()
                        .applyService("web", 5, web -> {})
                        .runUntilStable()
                        .countTasksByImage("web"))
                .isEqualTo("v1:5");
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v2:5");
    }

    @Test
    void insufficientCapacityDoesNotTripCircuitBreaker() {
        simulation
                .addNodes("a1")
                .applyService("web", 4, web -> web.circuitBreaker = web.rollback = true)
                .runUntilStable();
        assertThat(deployImage("v2").getLastPlan("web").getDeployment().state())
                .isEqualTo(DeploymentState.RolloutState.IN_PROGRESS);
        assertThat(simulation.addNodes("a2").runUntilStable().countTasksByImage("web"))
                .isEqualTo("v2:4");
    }

    @Test
    void rolloutStopsTasksFirstWhenQuotaPreventsSurge() {
        simulation
                .addNodes("a1 b1 c1")
                .setPodQuota(4)
                .applyService("web", 4, web -> web.minimumHealthyPercent = 75)
                .runUntilStable();
        assertThat(deployImage("v2").countTasksByImage("web")).isEqualTo("v2:4");
    }

    @Test
    void tasksOnLostNodeAreReplacedExceptDuringLargeScaleDisruption() {
        simulation.addNodes("a1 a2 a3 a4 a5").applyService("web", 5, web -> {}).runUntilStable();
        simulation.updateNode("a1", node -> node.notReadySince(simulation.clock.instant()));
        assertThat(simulation.runForSeconds(10).countTasksByNode("web")).contains("a1");
        assertThat(simulation.runForSeconds(15).countTasksByNode("web")).isEqualTo("a2:2 a3:1 a4:1 a5:1");
        Stream.of("a3", "a4")
                .forEach(name -> simulation.updateNode(name, node -> node.notReadySince(simulation.clock.instant())));
        assertThat(simulation.runUntilStable().countTasksByNode("web")).isEqualTo("a2:2 a3:1 a4:1 a5:1");
        assertThat(simulation.getNoticeText("web")).contains("Large-scale disruption: 3 of 5 nodes are not Ready");
    }

    @Test
    void podAffinitySatisfiedOnlyByOutdatedTasksDoesNotBlockRollout() {
        simulation
                .addNodes(
                        NodeFixture.newNode("a1").memoryMib(2048),
                        NodeFixture.newNode("b1").memoryMib(8192))
                .applyService("web", 3, web -> web.withStrategies(new Strategy.SpreadByInstance()).memoryMib = 2048)
                .runUntilStable();
        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:1 b1:2");

        simulation
                .updateService("web", web -> {
                    web.image = "v2";
                    web.zoneAffinity = true;
                })
                .runUntilStable();

        assertThat(simulation.countTasksByImage("web")).isEqualTo("v2:3");
    }

    @Test
    void podStuckInTerminationDoesNotBlockRollout() {
        simulation
                .addNodes(newNode("a1").memoryMib(1024), newNode("b1").memoryMib(1024))
                .applyService("web", 2, web -> web.withDeploymentLimits(0, 200).zoneAntiAffinity = true)
                .runUntilStable();
        simulation
                .updateNode("b1", node -> node.notReadySince(simulation.clock.instant()))
                .runForSeconds(1);
        simulation.listTasks("web").stream()
                .filter(task -> task.node().equals("b1"))
                .forEach(simulation::deletePod);
        simulation.updateService("web", web -> web.desiredCount = 1).runUntilStable();

        simulation
                .addNodes("a2")
                .updateService("web", web -> web.memoryMib = 2048)
                .runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("a2:1");
    }

    @Test
    void blockedRolloutSelectsSameRandomNodesInEveryPlan() {
        simulation
                .addNodes(newNode("a1").memoryMib(8192), newNode("b1").memoryMib(2048))
                .applyService("web", 3, web -> web.withDeploymentLimits(100, 100))
                .runUntilStable();
        simulation
                .updateService("web", web -> web.withStrategies(new Strategy.RandomStrategy()).zoneAffinity = true)
                .runUntilStable();
        int initialWriteCount = simulation.writes.size();

        for (int iteration = 0; iteration < 20; iteration++) {
            simulation.updateService("web", web -> {}).runForSeconds(1);
        }

        assertThat(simulation.getNoticeText("web")).contains("Unable to replace tasks");
        assertThat(simulation.writes).hasSize(initialWriteCount);
    }
}
