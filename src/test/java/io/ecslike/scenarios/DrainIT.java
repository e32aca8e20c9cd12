package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderMemberOf;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.TestCluster;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests node drains, node loss and daemon services. */
class DrainIT {
    private static final String DAEMON_SPEC = "schedulingStrategy: DAEMON\nminReadySeconds: 0\n";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void drainKeepsSingleTaskServiceAvailable() {
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService("web", renderCount(1)).setImage("slow").awaitReady();
        var recorder = web.startRecording();
        cluster.getKubectl().drain(web.listTasks().getFirst().getSpec().getNodeName());
        web.awaitReady();
        assertThat(recorder.getMinReadyCount()).isEqualTo(1);
        assertThat(recorder.getMaxBoundCount()).isEqualTo(2);
    }

    @Test
    void evictionIsDeniedUntilReplacementIsHealthyUnlessOperatorIsDown() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).setImage("slow").awaitReady();
        var recorder = web.startRecording();
        Set<String> initialTaskUids = web.getTaskUids();
        assertThat(web.evictFirstTask().stderr()).contains("stops once its replacement is healthy");
        await("the task is replaced").until(() -> Collections.disjoint(web.getTaskUids(), initialTaskUids));
        assertThat(recorder.getMinReadyCount()).isEqualTo(1);

        cluster.getOperator().getCurrentProcess().kill();
        assertThat(web.evictFirstTask().exitCode()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ToBeDeletedByClusterAutoscaler=1", "karpenter.sh/disrupted="})
    void autoscalerTaintMovesTasks(String taint) {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(4)).awaitReady();
        var recorder = web.startRecording();
        cluster.getKubectl().run("taint", "node", "a1", taint + ":NoSchedule");
        web.awaitTasksByNode(Map.of("a2", 4));
        assertThat(recorder.getMinReadyCount()).isEqualTo(4);
    }

    @Test
    void drainCompletesDuringStalledRollout() {
        cluster.getNodeManager().addPerZone(1, 1, 1);
        var web = cluster.applyService("web", renderCount(3)).awaitReady();
        var recorder = web.startRecording();
        web.setImage("broken").awaitTasksByNode(Map.of("a1", 2, "b1", 2, "c1", 2));
        cluster.getKubectl().drain("a1");
        assertThat(web.countTasksByImage()).containsEntry("app:1", 3);
        assertThat(recorder.getMinReadyCount()).isEqualTo(3);
        assertThat(recorder.getMaxBoundCount()).isEqualTo(6);
    }

    @Test
    void tasksOnUnreachableOrDeletedNodeAreReplaced() {
        cluster.getNodeManager().addPerZone(3);
        var web = cluster.applyService("web", renderCount(3)).awaitReady();
        cluster.getNodeManager().makeUnreachable("a1");
        cluster.getNodeManager().removeNode("a2");
        web.awaitTasksByNode(Map.of("a3", 3)).awaitEvent("because a node is lost");
    }

    @Test
    void largeScaleDisruptionSuspendsTaskReplacement() {
        cluster.getNodeManager().addPerZone(4);
        var web = cluster.applyService("web", renderCount(4)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        List.of("a1", "a2", "a3").forEach(cluster.getNodeManager()::makeUnreachable);
        assertThat(web.awaitEvent("NodeLossBrake").getTaskUids()).isEqualTo(initialTaskUids);
    }

    @Test
    void daemonRunsOnEachEligibleNodeAndRollsOut() {
        cluster.getNodeManager()
                .addNodes(node("a1").instanceType("t2.large"), node("a2").instanceType("t2.small"), node("a3"));
        var agent = cluster.applyService(
                        "agent",
                        DAEMON_SPEC + renderMemberOf("attribute:ecs.instance-type =~ t2.*")
                                + "deploymentConfiguration: {minimumHealthyPercent: 50}")
                .awaitTasksByNode(Map.of("a1", 1, "a2", 1))
                .awaitReady();
        Set<String> initialTaskUids = agent.getTaskUids();
        cluster.getNodeManager().addNodes(node("a4").instanceType("t2.nano"));
        assertThat(agent.awaitTasksByNode(Map.of("a1", 1, "a2", 1, "a4", 1))
                        .awaitReady()
                        .getTaskUids())
                .containsAll(initialTaskUids);

        var recorder = agent.startRecording();
        assertThat(agent.setImage("app:2").awaitReady().countTasksByImage()).isEqualTo(Map.of("app:2", 3));
        assertThat(recorder.getMinReadyCount()).isEqualTo(2);
        assertThat(agent.getStatus().get("runningCount").asInt()).isEqualTo(3);
        cluster.awaitIdle();
        agent.delete();
        await("the service's pods are deleted").until(() -> agent.listPods().isEmpty());
    }

    @Test
    void daemonWithRejectedTemplateStillAppliesConstraints() {
        cluster.getNodeManager().addNodes(node("a1").instanceType("t2.large"), node("a2"));
        var agent = cluster.applyService("agent", DAEMON_SPEC)
                .awaitTasksByNode(Map.of("a1", 1, "a2", 1))
                .awaitReady();

        agent.patch("podTemplate: {spec: {hostname: Not_A_Name}}\n"
                + renderMemberOf("attribute:ecs.instance-type =~ t2.*"));

        assertThat(agent.awaitCondition("Stalled", true)).contains("hostname");
        agent.awaitTasksByNode(Map.of("a1", 1));
    }

    @Test
    void daemonReservesCapacityOnNewNodeBeforeReplicaTasks() {
        var agent = cluster.applyService("agent", DAEMON_SPEC + renderTask("memory: 8192"))
                .awaitReady();
        var web = cluster.applyService("web", renderCount(4) + renderTask("memory: 4096"))
                .awaitEvent("NoRoom");
        cluster.getNodeManager().addPerZone(1);
        agent.awaitTasksByNode(Map.of("a1", 1)).awaitReady();
        web.awaitTasksByNode(Map.of("a1", 2));
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void drainMovesTaskToNodeWithRequiredDaemonAndKeepsDaemons() {
        cluster.getNodeManager()
                .addNodes(
                        node("n1").label("logs", "yes"), node("n2"), node("n3").label("logs", "yes"));
        var daemon = cluster.applyService("d", DAEMON_SPEC + renderMemberOf("attribute:logs exists"))
                .awaitTasksByNode(Map.of("n1", 1, "n3", 1))
                .awaitReady();
        Set<String> daemonUids = daemon.getTaskUids();
        var web = cluster.applyService("web", renderCount(1) + renderMemberOf("task:group == service:d"))
                .awaitTasksByNode(Map.of("n1", 1))
                .awaitReady();
        cluster.getKubectl().drain("n1");
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("n3", 1));
        assertThat(daemon.getTaskUids()).isEqualTo(daemonUids);
    }
}
