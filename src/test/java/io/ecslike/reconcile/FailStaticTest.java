package io.ecslike.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.api.Condition;
import io.ecslike.api.ServiceStatus;
import io.ecslike.model.PodInfo;
import io.ecslike.simulation.Simulation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An invalid spec or a missing status leaves a service's tasks replaced and protected as before. */
class FailStaticTest {
    private static final String INVALID_EXPRESSION = "stack == prod";

    private final Simulation simulation = new Simulation(1).addNodes("a1 b1 b2");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lostTaskIsReplacedUnderLastValidRulesAtDeployedRevision(boolean restart) {
        simulation
                .applyService("web", 2, web -> {
                    web.memberOf = "attribute:ecs.availability-zone == b";
                    web.distinctInstance = true;
                })
                .runUntilStable();
        simulation
                .updateService("web", web -> {
                    web.memberOf = INVALID_EXPRESSION;
                    web.distinctInstance = false;
                    web.image = "v2";
                    web.desiredCount = 3;
                })
                .runForSeconds(1);
        if (restart) simulation.restartOperator();

        simulation.deletePod(simulation.listTasks("web").getFirst()).runUntilStable();

        assertThat(simulation.countTasksByNode("web")).isEqualTo("b1:1 b2:1 waiting:1");
        assertThat(simulation.countTasksByImage("web")).doesNotContain("v2");
        Condition stalled =
                ConditionFactory.findCondition(simulation.getStatus("web").conditions(), "Stalled");
        assertThat(stalled.reason()).isEqualTo("InvalidSpec");
        assertThat(stalled.message()).contains("placementConstraints", "status.rules");

        simulation.updateService("web", web -> web.memberOf = "").runUntilStable();
        assertThat(simulation.countTasksByImage("web")).isEqualTo("v2:3");
    }

    @Test
    void invalidSpecDoesNotEvadeNewRequiredConstraint() {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        simulation
                .updateService("web", web -> web.memberOf = INVALID_EXPRESSION)
                .runForSeconds(1);

        simulation.requireMemberOf("attribute:ecs.availability-zone == b").runUntilStable();
        assertThat(simulation.countTasksByZone("web")).isEqualTo("b:2");

        simulation
                .requireMemberOf(INVALID_EXPRESSION)
                .applyService("web", 4, web -> {})
                .runUntilStable();
        assertThat(simulation.countTasksByZone("web")).isEqualTo("b:4");
    }

    @Test
    void serviceThatWasNeverValidStartsNoTask() {
        simulation
                .applyService("web", 2, web -> web.memberOf = INVALID_EXPRESSION)
                .runForSeconds(60);

        assertThat(simulation.listTasks("web")).isEmpty();
        assertThat(simulation.getStatus("web").rules()).isNull();
    }

    @Test
    void clearedStatusIsWrittenAgain() {
        simulation.applyService("web", 2, web -> {}).runUntilStable();
        ServiceStatus original = simulation.getStatus("web");

        assertThat(simulation.clearStatus("web").runForSeconds(1).getStatus("web"))
                .isEqualTo(original);
    }

    @Test
    void evictionIsDeniedWhileStatusIsMissing() {
        simulation.applyService("web", 1, web -> {}).runUntilStable();
        PodInfo task = simulation.listTasks("web").getFirst();
        simulation.faults.deniesStatusWrites = true;

        simulation.clearStatus("web").evictPod(task);

        assertThat(simulation.listTasks("web")).extracting(PodInfo::uid).contains(task.uid());
        assertThat(simulation.runForSeconds(60).listTasks("web"))
                .extracting(PodInfo::uid)
                .hasSize(1)
                .doesNotContain(task.uid());
    }
}
