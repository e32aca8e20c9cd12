package io.ecslike.planner;

import static io.ecslike.simulation.NodeFixture.newNode;
import static io.ecslike.simulation.ServiceFixture.binpackMemory;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.Strategy;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.Expression;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.Simulation;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScalingTest {
    private final Simulation simulation = new Simulation(1);

    @Test
    void zoneSpreadScalesInEvenlyRegardlessOfZoneSize() {
        simulation
                .addNodes("a1 a2 a3 a4 a5 a6 b1 b2 b3 b4 c1 c2")
                .applyService("web", 36, web -> web.memoryMib = 256)
                .runUntilStable();
        assertThat(simulation.countTasksByZone("web")).isEqualTo("a:12 b:12 c:12");
        assertThat(simulation.applyService("web", 9, web -> {}).runUntilStable().countTasksByZone("web"))
                .isEqualTo("a:3 b:3 c:3");
    }

    @Test
    void binpackScalesInByEmptyingNodes() {
        simulation
                .addNodes("a1 a2 a3 a4 a5")
                .applyService("web", 20, web -> web.withStrategies(binpackMemory()))
                .runUntilStable();
        assertThat(simulation
                        .applyService("web", 10, web -> {})
                        .runUntilStable()
                        .countTasksByNode("web"))
                .isEqualTo("a1:4 a2:4 a3:2");
    }

    @Test
    void fullNodeSkewsSpreadWithoutBlockingPlacement() {
        simulation
                .addNodes("n1 n2 n3")
                .addForeignPod("n3", 4096)
                .applyService("web", 6, web -> web.withStrategies(new Strategy.SpreadByInstance()));
        assertThat(simulation.runUntilStable().countTasksByNode("web")).isEqualTo("n1:3 n2:3");
    }

    @Test
    void scaleInBreaksTiesByStoppingNewestTask() {
        simulation.addNodes("n1").applyService("web", 2, web -> {}).runUntilStable();
        List<String> originalUids =
                simulation.listTasks("web").stream().map(PodInfo::uid).toList();
        simulation
                .applyService("web", 3, web -> {})
                .runUntilStable()
                .applyService("web", 2, web -> {})
                .runUntilStable();
        assertThat(simulation.listTasks("web")).extracting(PodInfo::uid).isEqualTo(originalUids);
    }

    @Test
    void waitingPodIsBoundWhenCapacityBecomesAvailable() {
        simulation
                .addNodes(newNode("a1").memoryMib(1024))
                .applyService("web", 2, web -> {})
                .runUntilStable();
        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:1 waiting:1");
        assertThat(simulation.getNoticeText("web"))
                .contains("Unable to place 1 task. 0/1 nodes fit: 1 insufficient memory.");
        List<String> originalUids =
                simulation.listTasks("web").stream().map(PodInfo::uid).toList();
        assertThat(simulation.addNodes("b1").runForSeconds(1).countTasksByNode("web"))
                .isEqualTo("a1:1 b1:1");
        assertThat(simulation.listTasks("web")).extracting(PodInfo::uid).isEqualTo(originalUids);
        assertThat(simulation.listTasks("web"))
                .allMatch(pod -> pod.asTask().flags().isEmpty());
    }

    @Test
    void scaleInSkipsProtectedTasks() {
        simulation.addNodes("a1").applyService("web", 4, web -> {}).runUntilStable();
        simulation
                .protectTask(simulation.listTasks("web").get(2), 100)
                .protectTask(simulation.listTasks("web").get(3), 100);
        simulation.applyService("web", 1, web -> {}).runForSeconds(50);
        assertThat(simulation.listTasks("web"))
                .hasSize(2)
                .allMatch(pod -> pod.asTask().flags().contains(TaskInfo.MetadataFlag.PROTECTED));
        assertThat(simulation.getNoticeText("web")).contains("2 tasks protected by ecslike.io/protected-until");
        assertThat(simulation.runForSeconds(60).listTasks("web"))
                .hasSize(1)
                .allMatch(pod -> pod.asTask().flags().isEmpty());
    }

    @Test
    void strategyChangeRestartsNoTasks() {
        simulation
                .addNodes("a1 b1")
                .applyService("web", 4, web -> {})
                .runUntilStable()
                .writes
                .clear();
        assertThat(simulation
                        .updateService("web", web -> web.withStrategies(binpackMemory()))
                        .runUntilStable()
                        .restartOperator()
                        .runUntilStable()
                        .writes)
                .isEmpty();
    }

    @Test
    void capacityProvidersAllocateByBaseAndWeightWithoutFallback() {
        simulation.addNodes(
                newNode("a1").memoryMib(16_384).label("pool", "a"),
                newNode("b1").label("pool", "b"));
        simulation.applyService(
                "web",
                10,
                web -> web.providers = List.of(
                        new EffectiveRules.ResolvedCapacityProvider("a", Expression.parse("attribute:pool == a"), 2, 1),
                        new EffectiveRules.ResolvedCapacityProvider(
                                "b", Expression.parse("attribute:pool == b"), 0, 3)));
        assertThat(simulation.runUntilStable().countTasksByNode("web")).isEqualTo("a1:4 b1:4 waiting:2");
        assertThat(simulation.getNoticeText("web")).contains("1 not b capacity");
        assertThat(simulation.applyService("web", 5, web -> {}).runUntilStable().countTasksByNode("web"))
                .isEqualTo("a1:3 b1:2");
    }

    @Test
    void simultaneousTerminationsOnNodeCountAsOneFailure() {
        simulation
                .addNodes(NodeFixture.newNode("a1").memoryMib(16_384))
                .applyService("web", 12, web -> {})
                .runUntilStable();

        simulation.listTasks("web").forEach(simulation::killPod);

        assertThat(simulation.runForSeconds(10).countTasksByNode("web")).isEqualTo("a1:12");
    }
}
