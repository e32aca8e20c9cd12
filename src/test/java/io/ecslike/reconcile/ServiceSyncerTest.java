package io.ecslike.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.api.Condition;
import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.Simulation;
import io.ecslike.validation.InvalidSpecException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The loop's behaviour when its own requests and watches fail, as seen in the stored status. */
class ServiceSyncerTest {
    private final Simulation simulation = new Simulation(1).addNodes("a1 b1");

    @Test
    void rollbackIsPerformedWhileRevisionsCannotBeStored() {
        simulation.faults.deniesRevisionWrites = true;
        simulation
                .applyService("web", 4, web -> web.circuitBreaker = web.rollback = true)
                .runUntilStable();
        assertThat(findCondition("Ready").status()).isEqualTo("True");
        assertThat(findCondition("ReconcileError").reason()).isEqualTo("RevisionWriteFailed");
        assertThat(findCondition("ReconcileError").message()).contains("exceeded quota");

        simulation.updateService("web", web -> web.image = "broken").runUntilStable();

        assertThat(findCondition("Stalled").reason()).isEqualTo("RolledBack");
        assertThat(simulation.countTasksByImage("web")).isEqualTo("v1:4");
    }

    @Test
    void earlierRevisionIsStoredOnceWritesSucceedAndSurvivesRestart() {
        simulation.faults.deniesRevisionWrites = true;
        simulation
                .applyService("web", 4, web -> web.circuitBreaker = web.rollback = true)
                .runUntilStable();
        simulation.updateService("web", web -> web.image = "broken").runUntilStable();

        simulation.faults.clearFaults();
        simulation.runForSeconds(10);
        assertThat(findCondition("ReconcileError")).isNull();
        simulation
                .restartOperator()
                .deletePod(simulation.listTasks("web").getFirst())
                .runUntilStable();

        assertThat(simulation.countTasksByImage("web")).isEqualTo("v1:4");
    }

    @Test
    void rollbackTargetThatWasNeverStoredIsReportedAfterRestart() {
        simulation.faults.deniesRevisionWrites = true;
        simulation
                .applyService("web", 4, web -> web.circuitBreaker = web.rollback = true)
                .runUntilStable();
        simulation.updateService("web", web -> web.image = "broken").runUntilStable();

        simulation.restartOperator().runUntilStable();

        assertThat(findCondition("Stalled").reason()).isEqualTo("RevisionNotFound");
        assertThat(simulation.countTasksByImage("web")).isEqualTo("v1:4");
    }

    @Test
    void deniedDaemonSetWriteStallsServiceUntilItSucceeds() {
        simulation.faults.deniesDaemonSetWrites = true;
        simulation.applyService("web", 1, web -> web.daemon = true).runForSeconds(5);
        assertThat(findCondition("Stalled").reason()).isEqualTo("DaemonSetWriteFailed");
        assertThat(findCondition("Stalled").message()).contains("exceeded quota");

        simulation.faults.clearFaults();

        assertThat(simulation.runForSeconds(20).countTasksByNode("web")).isEqualTo("a1:1 b1:1");
        assertThat(findCondition("Ready").status()).isEqualTo("True");
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 429, 500})
    void failedPodDeleteIsReported(int code) {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        simulation.faults.podDeleteError = new ApiResult(code, "failed calling webhook");

        simulation.applyService("web", 1, web -> {}).runForSeconds(5);

        assertThat(findCondition("ReconcileError").reason()).isEqualTo("PodWriteFailed");
    }

    @Test
    void rollbackWaitsForItsStatusWrite() {
        simulation
                .applyService("web", 4, web -> web.circuitBreaker = web.rollback = true)
                .runUntilStable();
        simulation.updateService("web", web -> web.image = "broken").runForSeconds(1);
        simulation.faults.deniesStatusWrites = true;

        assertThat(simulation.runForSeconds(120).countTasksByImage("web")).contains("broken");

        simulation.faults.clearFaults();
        assertThat(simulation.runUntilStable().countTasksByImage("web")).isEqualTo("v1:4");
    }

    @Test
    void circuitBreakerCountsExitsWhileStatusWritesFail() {
        simulation
                .applyService("web", 1, web -> {
                    web.circuitBreaker = true;
                    web.minReadySeconds = 500;
                })
                .runForSeconds(5);
        simulation.faults.deniesStatusWrites = true;
        simulation.exitPod(simulation.listTasks("web").getFirst()).runForSeconds(60);
        simulation.exitPod(simulation.listTasks("web").getFirst()).runForSeconds(60);

        simulation.faults.clearFaults();
        simulation.exitPod(simulation.listTasks("web").getFirst()).runForSeconds(5);

        assertThat(findCondition("Stalled").reason()).isEqualTo("CircuitBreakerTripped");
    }

    @Test
    void pruningFailureIsNotReportedAsUnstoredRevision() {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        simulation.faults.deniesRevisionPruning = true;

        simulation.updateService("web", web -> web.image = "v2").runUntilStable();
        assertThat(findCondition("ReconcileError").message()).contains("prune").doesNotContain("roll back");

        simulation.faults.clearFaults();
        simulation.runForSeconds(10);
        assertThat(findCondition("ReconcileError")).isNull();
    }

    @Test
    void serviceWhosePlansAreDiscardedDoesNotBlockOtherMoves() {
        String zoneC = "attribute:ecs.availability-zone == c";
        simulation
                .applyService("web", 1, web -> web.withDeploymentLimits(0, 100))
                .applyService("api", 1, api -> api.image = "v2")
                .runUntilStable();
        simulation.updateService("web", web -> web.memberOf = zoneC).runForSeconds(30);
        simulation.faults.dryRunExceptionsByImage.put(
                "v1", new ApiException("read the volume", new ApiResult(403, "forbidden")));
        simulation.addNodes("c1").runForSeconds(30);
        assertThat(findCondition("ReconcileError").reason()).isEqualTo("ReadFailed");

        simulation.updateService("api", api -> api.memberOf = zoneC).runForSeconds(60);

        assertThat(simulation.countTasksByNode("api")).isEqualTo("c1:1");
    }

    @Test
    void admittedPodThatCannotBeConvertedStallsService() {
        simulation.applyService("web", 2, web -> {}).runUntilStable().runForSeconds(30);
        simulation.faults.dryRunExceptionsByImage.put(
                "v1", new InvalidSpecException("spec.podTemplate", "unsupported field"));

        simulation.deletePod(simulation.listTasks("web").getFirst()).runForSeconds(5);
        assertThat(findCondition("Stalled").message()).contains("unsupported field");

        simulation.faults.clearFaults();
        assertThat(simulation.runForSeconds(60).listTasks("web")).hasSize(2);
    }

    @Test
    void unexpectedExceptionIsReportedAndRethrown() {
        simulation.applyService("web", 2, web -> {}).runUntilStable().runForSeconds(30);
        simulation.faults.dryRunExceptionsByImage.put("v1", new IllegalStateException("a defect"));
        simulation.deletePod(simulation.listTasks("web").getFirst());

        assertThatThrownBy(() -> simulation.runForSeconds(5)).hasMessageContaining("a defect");

        assertThat(findCondition("ReconcileError").reason()).isEqualTo("UnexpectedError");
        assertThat(findCondition("ReconcileError").message()).contains("a defect");
    }

    @Test
    void watchFailureSuspendsPlanningAndIsReportedAfterGracePeriod() {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        simulation.faults.watchFailure =
                new WatchHealth.WatchFailure("daemonsets", simulation.clock.instant(), "forbidden");

        simulation.applyService("web", 3, web -> {}).runForSeconds(10);
        assertThat(findCondition("ReconcileError")).isNull();
        simulation.runForSeconds(10);
        assertThat(findCondition("ReconcileError").message()).contains("daemonsets", "forbidden");
        assertThat(simulation.getStatus("web").observedGeneration()).isEqualTo(1);
        assertThat(simulation.getStatus("web").rules())
                .as("the eviction webhook's input")
                .isNotNull();
        assertThat(simulation.listTasks("web")).hasSize(2);

        simulation.faults.clearFaults();
        assertThat(simulation.runForSeconds(10).listTasks("web")).hasSize(3);
        assertThat(findCondition("ReconcileError")).isNull();
    }

    @Test
    void rejectedTemplateKeepsDeployedRevisionRunning() {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        simulation.faults.rejectedImage = "v2";

        simulation.updateService("web", web -> web.image = "v2").runForSeconds(1);
        simulation.deletePod(simulation.listTasks("web").getFirst()).runUntilStable();
        assertThat(findCondition("Stalled").reason()).isEqualTo("TemplateRefused");
        assertThat(simulation.countTasksByImage("web")).isEqualTo("v1:2");

        simulation.faults.clearFaults();
        assertThat(simulation.runForSeconds(60).countTasksByImage("web")).isEqualTo("v2:2");
    }

    @Test
    void waitingTasksAreBoundByTheirAdmittedRequestsWhileDryRunsFail() {
        simulation.faults.injectedMebibytes = 64;
        simulation.applyService("web", 8, web -> {}).runUntilStable();
        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:3 b1:3 waiting:2");

        simulation.setPodQuota(8).restartOperator().runForSeconds(5);
        simulation.addNodes(NodeFixture.newNode("c1").memoryMib(2048)).runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:3 b1:3 c1:1 waiting:1");
    }

    @Test
    void admittedRequestsAreUsedEvenIfFirstPlanBindsEveryWaitingTask() {
        simulation.faults.injectedMebibytes = 64;
        simulation.applyService("web", 8, web -> {}).runUntilStable();

        simulation.setPodQuota(8).addNodes(NodeFixture.newNode("c1").memoryMib(2048));
        simulation.restartOperator().runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("a1:3 b1:3 c1:1 waiting:1");
    }

    @Test
    void evictionIsDeniedUntilReplacementIsHealthy() {
        simulation.applyService("web", 1, web -> web.minReadySeconds = 20).runUntilStable();
        PodInfo task = simulation.listTasks("web").getFirst();

        assertThat(simulation.evictPod(task).runForSeconds(15).listTasks("web")).hasSize(2);

        assertThat(simulation.runForSeconds(15).listTasks("web"))
                .extracting(PodInfo::uid)
                .hasSize(1)
                .doesNotContain(task.uid());
    }

    @Test
    void everyServiceOfBurstHasStatusAfterItsFirstReconcile() {
        for (int index = 0; index < 30; index++) {
            simulation.applyService("s" + index, 1, service -> service.memoryMib = 64);
        }

        simulation.runForSeconds(1);

        for (int index = 0; index < 30; index++) {
            assertThat(simulation.getStatus("s" + index).rules()).isNotNull();
        }
    }

    private Condition findCondition(String type) {
        return ConditionFactory.findCondition(simulation.getStatus("web").conditions(), type);
    }
}
