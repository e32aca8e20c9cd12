package io.ecslike.operator.leader;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.OperatorInstallation;
import io.ecslike.sandbox.OperatorInstallation.OperatorProcess;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs real operator processes with the chart's RBAC permissions. */
class LeadershipIT {
    private static final Map<String, String> LONG_LEASE_ENVIRONMENT = Map.of("ECSLIKE_LEASE_SECONDS", "600");

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator(Map.of("ECSLIKE_LEASE_SECONDS", "10"));

    @Test
    void leadershipFailsOverAfterProcessPauseOutageAndKill() {
        OperatorProcess firstReplica = cluster.getOperator().restart();
        awaitLeader(firstReplica);
        OperatorProcess secondReplica = cluster.getOperator().startReplica();
        assertThat(isLeader(secondReplica)).isFalse();
        WebhookClientConfig initialClientConfig = awaitWebhook();
        String secretResourceVersion = getSecretResourceVersion();

        firstReplica.process().pause();
        awaitLeader(secondReplica);
        firstReplica.process().resume();
        assertThat(isLeader(firstReplica))
                .as("leader metric immediately after the process resumes")
                .isFalse();
        await("the previous leader is a ready standby")
                .until(() -> hasLogged(firstReplica, "No longer leading") && isReady(firstReplica));
        await("the webhook URL points to the new leader")
                .until(() -> !awaitWebhook().getUrl().equals(initialClientConfig.getUrl()));
        assertThat(awaitWebhook().getCaBundle()).isEqualTo(initialClientConfig.getCaBundle());
        assertThat(getSecretResourceVersion()).isEqualTo(secretResourceVersion);

        cluster.getSandbox().stopApiServer();
        await("the leader's lease expires").until(() -> !isLeader(secondReplica));
        assertThat(getResponseBody(secondReplica, "/q/health/live")).isPresent();
        cluster.getSandbox().startApiServer();
        await("one replica leads again").until(() -> isLeader(firstReplica) != isLeader(secondReplica));

        boolean firstIsLeader = isLeader(firstReplica);
        (firstIsLeader ? firstReplica : secondReplica).process().kill();
        awaitLeader(firstIsLeader ? secondReplica : firstReplica);
    }

    @Test
    void terminatedLeaderReleasesLease() {
        OperatorProcess leader = cluster.getOperator().restart(LONG_LEASE_ENVIRONMENT);
        awaitLeader(leader);

        leader.process().terminate();

        awaitLeader(cluster.getOperator().startReplica(Map.of("ECSLIKE_WEBHOOK_URL", "")));
    }

    @Test
    void apiServerTrustsWebhookAndFailsOpenWhenItIsUnavailable() {
        OperatorProcess leader = cluster.getOperator().restart();
        awaitLeader(leader);
        cluster.getNodeManager().addPerZone(1);
        cluster.getKubectl().run("run", "unmanaged", "--image=app:1");
        cluster.getKubectl().waitFor("condition=Ready", "pod/unmanaged");

        await("an eviction is reviewed").until(() -> {
            cluster.getKubectl().run("drain", "a1", "--force", "--dry-run=server");
            return cluster.getOperator()
                    .fetchMetrics()
                    .matches("(?s).*ecslike_evictions_total\\{answer=\"allowed\",?} [1-9].*");
        });
        leader.process().kill();

        assertThat(cluster.getKubectl().run("drain", "a1", "--force")).contains("pod/unmanaged evicted");
    }

    private static WebhookClientConfig awaitWebhook() {
        var configuration = cluster.getClient()
                .admissionRegistration()
                .v1()
                .validatingWebhookConfigurations()
                .withName("ecslike-evictions");
        return await("the webhook is registered")
                .until(configuration::get, Objects::nonNull)
                .getWebhooks()
                .getFirst()
                .getClientConfig();
    }

    private static String getSecretResourceVersion() {
        return cluster.getClient()
                .secrets()
                .inNamespace(OperatorInstallation.NAMESPACE)
                .withName("ecslike-webhook")
                .get()
                .getMetadata()
                .getResourceVersion();
    }

    private static void awaitLeader(OperatorProcess replica) {
        await("the replica leads").until(() -> isLeader(replica));
    }

    private static boolean isLeader(OperatorProcess replica) {
        return getResponseBody(replica, "/q/metrics").orElseThrow().contains("\necslike_leader 1");
    }

    private static boolean isReady(OperatorProcess replica) {
        return getResponseBody(replica, "/q/health/ready").isPresent();
    }

    private static boolean hasLogged(OperatorProcess replica, String text) {
        return replica.process().readLog().stream().anyMatch(line -> line.contains(text));
    }

    private static Optional<String> getResponseBody(OperatorProcess replica, String path) {
        return cluster.getOperator().getInstallation().fetchBody(replica, path);
    }
}
