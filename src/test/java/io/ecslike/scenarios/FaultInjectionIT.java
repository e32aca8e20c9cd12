package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderDeploymentLimits;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.sandbox.BackgroundProcess;
import io.ecslike.sandbox.TestCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Verifies that no injected fault stops a healthy task or creates a duplicate task. */
class FaultInjectionIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator(Map.of("ECSLIKE_LEASE_SECONDS", "6"));

    private static FaultInjectionProxy restartBehindProxy() {
        FaultInjectionProxy proxy = cluster.closeAfterTest(new FaultInjectionProxy(cluster.getSandbox()));
        cluster.getOperator()
                .restart(Map.of(
                        "KUBECONFIG",
                        proxy.writeKubeconfig(
                                cluster.getOperator().getInstallation().getKubeconfig()),
                        "ECSLIKE_LEASE_SECONDS",
                        "600"));
        return proxy;
    }

    @Test
    void restartDuringScaleOutCreatesNoDuplicateTasks() {
        cluster.getNodeManager().addNodes(10, node -> node.pods(20));
        var web = cluster.applyService("web", renderCount(0) + renderTask("memory: 64"))
                .awaitReady();
        var recorder = web.startRecording();
        cluster.getClient()
                .raw(
                        "/apis/ecslike.io/v1alpha1/namespaces/" + cluster.getNamespace() + "/ecslikeservices/web/scale",
                        "PUT",
                        Map.of(
                                "apiVersion",
                                "autoscaling/v1",
                                "kind",
                                "Scale",
                                "metadata",
                                Map.of("name", "web"),
                                "spec",
                                Map.of("replicas", 200)));
        await("the scale-out has started")
                .pollInterval(Duration.ofMillis(5))
                .until(() -> !web.listPods().isEmpty());
        cluster.getOperator().restart();
        assertThat(web.awaitReady().countTasksByNode().values()).containsOnly(20);
        assertThat(recorder.getMaxBoundCount()).isEqualTo(200);
        assertThat(cluster.listRejections()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void standbyCompletesRolloutAfterLeaderIsKilledOrPaused(boolean killLeader) {
        cluster.getNodeManager().addNodes(4, node -> node.memory("2Gi"));
        var web = cluster.applyService("web", renderCount(12) + renderDeploymentLimits(100, 125))
                .awaitReady();
        BackgroundProcess leader = cluster.getOperator().getCurrentProcess();
        cluster.getOperator().startReplica();
        var recorder = web.startRecording();
        web.setImage("slow");
        await("the rollout has started").until(() -> web.countTasksByImage().containsKey("slow"));
        if (killLeader) leader.kill();
        else leader.pause();

        await("the standby continues the rollout")
                .until(() -> web.countTasksByImage().get("slow") > 3);
        if (!killLeader) leader.resume();
        assertThat(web.awaitReady().countTasksByImage()).isEqualTo(Map.of("slow", 12));
        assertThat(recorder.getMinReadyCount()).isEqualTo(12);
        assertThat(recorder.getMaxBoundCount()).isEqualTo(15);
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void apiServerOutageReplacesNoTasks() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(4)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        cluster.getSandbox().stopApiServer();
        Uninterruptibles.sleepUninterruptibly(Duration.ofMinutes(1));
        cluster.getSandbox().startApiServer();
        // Restart the controllers: their reconnect backoff would last several minutes into the next test.
        cluster.getSandbox().startControllers();
        assertThat(web.scale(5).awaitTasksByNode(Map.of("a1", 3, "a2", 2)).getTaskUids())
                .containsAll(initialTaskUids);
    }

    @Test
    void deploymentLimitsHoldWithRejectedWritesAndDroppedResponses() {
        FaultInjectionProxy proxy = restartBehindProxy();
        cluster.getNodeManager().addNodes(3, node -> node.memory("3Gi"));
        proxy.faultRate = 0.2;
        var web = cluster.applyService("web", renderCount(9) + renderDeploymentLimits(100, 150))
                .awaitReady();
        var recorder = web.startRecording();
        assertThat(web.setImage("app:2").awaitReady().countTasksByImage()).isEqualTo(Map.of("app:2", 9));
        assertThat(proxy.faultCount).hasValueGreaterThan(3);
        assertThat(recorder.getMinReadyCount()).isEqualTo(9);
        assertThat(recorder.getMaxBoundCount()).isLessThanOrEqualTo(13);
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void statusIsUpdatedAfterDroppedPatchResponse() {
        FaultInjectionProxy proxy = restartBehindProxy();
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).awaitReady();
        cluster.awaitIdle();

        proxy.dropStatusResponses = true;
        cluster.getKubectl().run("cordon", "a1");
        web.awaitStatus(status -> assertThat(status.get("pendingCount").asInt()).isOne());
        cluster.getKubectl().run("uncordon", "a1");

        web.awaitStatus(status -> assertThat(status.get("pendingCount").asInt()).isZero());
    }

    @Test
    void relistAfterExpiredWatchDetectsMissedChanges() throws IOException {
        FaultInjectionProxy proxy = restartBehindProxy();
        cluster.getNodeManager().addPerZone(3);
        var web = cluster.applyService("web", renderCount(3)).awaitReady();
        var unaffectedTask = web.listTasks().getFirst();
        proxy.setDisconnected(true);
        cluster.getClient()
                .pods()
                .resource(web.listTasks().get(1))
                .withGracePeriod(0)
                .delete();
        cluster.getNodeManager().removeNode("a3");
        // A restarted API server has an empty watch cache, so the watch cannot resume.
        cluster.getSandbox().stopApiServer();
        cluster.getSandbox().startApiServer();
        proxy.setDisconnected(false);
        assertThat(web.awaitTasksByNode(Map.of("a1", 2, "a2", 1)).getTaskUids())
                .contains(unaffectedTask.getMetadata().getUid());
    }
}
