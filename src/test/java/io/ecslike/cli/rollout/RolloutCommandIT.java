package io.ecslike.cli.rollout;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.TestCluster;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RolloutCommandIT {
    private static final String WEB_SPEC = "desiredCount: 2\nminReadySeconds: 0\n";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void restartReplacesAllTasksAndStatusWaitsForCompletion() {
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService("web", WEB_SPEC).setImage("slow:1").awaitReady();
        Set<String> originalUids = web.getTaskUids();

        cluster.runCli("rollout", "restart", "web").assertSuccess();
        String out = cluster.runCli("rollout", "status", "ecs/web").assertSuccess();

        assertThat(out).contains("is rolled out");
        assertThat(web.getTaskUids()).hasSize(2).doesNotContainAnyElementsOf(originalUids);
    }

    @Test
    void statusFailsAfterRollback() {
        cluster.getNodeManager().addPerZone(1);
        cluster.applyService(
                        "web",
                        WEB_SPEC
                                + "deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}")
                .awaitReady()
                .setImage("crash:1");

        ProcessResult status = cluster.runCli("rollout", "status", "web");

        assertThat(status.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(status.stderr()).contains("has stalled (RolledBack)");
    }

    @Test
    void statusFailsOnTimeoutOrProgressDeadline() {
        cluster.getNodeManager().addPerZone(1);
        cluster.applyService("web", WEB_SPEC)
                .awaitReady()
                .patch("{desiredCount: 17, progressDeadlineSeconds: 1}")
                .awaitCondition("Ready", false);

        ProcessResult timedOut = cluster.runCli("rollout", "status", "web", "--timeout=1s");
        ProcessResult deadlineExceeded = cluster.runCli("rollout", "status", "web");

        assertThat(List.of(timedOut.exitCode(), deadlineExceeded.exitCode())).containsOnly(ExitCode.UNSATISFIED);
        assertThat(timedOut.stderr()).contains("not rolled out after 1s");
        assertThat(deadlineExceeded.stderr()).contains("no progress", "insufficient CPU");
    }

    @ParameterizedTest
    @CsvSource({
        "status none,no service named none",
        "restart none,no service named none",
        "status web --timeout=soon,is not a duration",
        "restart a/b,not a valid service name"
    })
    void usageErrorsAreReported(String commandLine, String expectedMessage) {
        CliResult result = CliResult.of(("rollout " + commandLine + " --kubeconfig="
                        + cluster.getKubectl().kubeconfig())
                .split(" ", -1));

        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.err()).contains(expectedMessage);
    }
}
