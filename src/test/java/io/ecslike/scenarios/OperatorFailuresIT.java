package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.OperatorInstallation;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import io.fabric8.kubernetes.api.model.rbac.ClusterRole;
import io.fabric8.kubernetes.api.model.rbac.PolicyRule;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Verifies that the operator reports its own failures, and keeps protecting tasks during them and under load. */
class OperatorFailuresIT {
    private static final String EVICTION_DENIAL = "stops once its replacement is healthy";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void newServicesGetStatusAndEvictionProtectionDuringABurst() {
        cluster.getNodeManager().addPerZone(1);
        var createdCount = new AtomicInteger();
        int burstSize = 500;
        try (ScheduledExecutorService burst = Executors.newSingleThreadScheduledExecutor()) {
            var creation = burst.scheduleAtFixedRate(
                    () -> {
                        if (createdCount.get() == burstSize) return;
                        String manifest = TestCluster.renderManifest("idle" + createdCount.get(), renderCount(0));
                        cluster.getClient()
                                .resource(manifest.replace("---", ""))
                                .inNamespace(cluster.getNamespace())
                                .create();
                        createdCount.incrementAndGet();
                    },
                    0,
                    50,
                    TimeUnit.MILLISECONDS);
            await("30 services exist").until(() -> createdCount.get() >= 30);

            var web = cluster.applyService("web", renderCount(1)).awaitReady();
            for (int index = 0; index < 30; index++) {
                cluster.getService("idle" + index).awaitCondition("Ready", true);
            }

            assertThat(web.evictFirstTask().stderr()).contains(EVICTION_DENIAL);
            assertThat(createdCount).as("services created so far").hasValueLessThan(burstSize);
            assertThat(creation.isDone()).as("a create failed").isFalse();
        }
    }

    @Test
    void revisionQuotaIsReportedAndDoesNotPreventRollback() {
        cluster.getNodeManager().addPerZone(1);
        applyZeroQuota("count/controllerrevisions.apps");
        var web = cluster.applyService(
                "web",
                renderCount(1) + "deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}");

        assertThat(web.awaitCondition("ReconcileError", true))
                .contains("exceeded quota", "count/controllerrevisions.apps");
        String goodRevision =
                web.awaitReady().getStatus().at("/rollout/revision").asText();
        web.awaitEvent("RevisionWriteFailed");
        awaitErrorMetric("RevisionWriteFailed");
        assertThat(web.setImage("crash").awaitCondition("Stalled", true))
                .contains("Revision " + goodRevision + " runs");
        await("the last good revision runs").until(() -> web.countTasksByImage().equals(Map.of("app:1", 1)));

        cluster.getKubectl().run("delete", "quota", "zero");
        web.awaitCondition("ReconcileError", false);
        assertThat(cluster.getKubectl().run("get", "controllerrevisions", "--output=name"))
                .contains(goodRevision);
    }

    @Test
    void daemonSetQuotaStallsTheServiceUntilItIsLifted() {
        cluster.getNodeManager().addPerZone(1);
        applyZeroQuota("count/daemonsets.apps");
        var agent = cluster.applyService("agent", "schedulingStrategy: DAEMON\nminReadySeconds: 0");

        assertThat(agent.awaitCondition("Stalled", true)).contains("exceeded quota", "count/daemonsets.apps");

        cluster.getKubectl().run("delete", "quota", "zero");
        agent.awaitTasksByNode(Map.of("a1", 1)).awaitReady().awaitCondition("ReconcileError", false);
    }

    @Test
    void failedStatusWriteIsCountedLoggedWithoutStackTraceAndRetried() throws Exception {
        TestService web;
        try (var _ = revokePermissions("ecslike-tasks", "ecslikeservices/status")) {
            web = cluster.applyService("web", renderCount(0));
            awaitErrorMetric("StatusWriteFailed");
        }

        web.awaitReady();
        assertThat(cluster.getOperator().readLog())
                .contains("/web failed and will be retried: Cannot write the status")
                .doesNotContain("ApiException");
    }

    @Test
    void persistentWatchFailureIsReportedAndEndsTheTermButEvictionsAreStillDenied() throws Exception {
        FaultInjectionProxy proxy = cluster.closeAfterTest(new FaultInjectionProxy(cluster.getSandbox()));
        OperatorInstallation installation = cluster.getOperator().getInstallation();
        // The watch failure timeout is six lease durations.
        var replica = cluster.getOperator()
                .restart(Map.of(
                        "KUBECONFIG",
                        proxy.writeKubeconfig(installation.getKubeconfig()),
                        "ECSLIKE_LEASE_SECONDS",
                        "5"));
        BooleanSupplier isReady =
                () -> installation.fetchBody(replica, "/q/health/ready").isPresent();
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();

        try (var _ = revokePermissions("ecslike-cluster", "daemonsets")) {
            try (var _ = revokePermissions("ecslike-tasks", "ecslikeservices")) {
                // RBAC is checked only when a watch opens.
                proxy.setDisconnected(false);
                assertThat(web.awaitCondition("ReconcileError", true))
                        .contains("is down, so no task is placed or stopped");
                awaitMetrics(
                        renderWatchHealth("daemonsets", 0),
                        renderWatchHealth("ecslikeservices", 0),
                        renderWatchHealth("pods", 1));
            }
            await("the term ends")
                    .until(() -> cluster.getOperator().readLog().contains("does not lead until it recovers"));
            awaitMetrics("ecslike_leader 0.0", renderWatchHealth("daemonsets", 0), renderWatchHealth("pods", 1));

            assertThat(isReady.getAsBoolean())
                    .as("the webhook's only endpoint is ready")
                    .isTrue();
            assertThat(web.evictFirstTask().stderr()).contains(EVICTION_DENIAL);
            setLeaseHolder("another-replica");
            await("the replica is not ready").until(() -> !isReady.getAsBoolean());
            setLeaseHolder("");
        }

        awaitMetrics("ecslike_leader 1.0", renderWatchHealth("daemonsets", 1), renderWatchHealth("ecslikeservices", 1));
        web.awaitCondition("ReconcileError", false);
        await("the evicted task is replaced").until(() -> Collections.disjoint(web.getTaskUids(), initialTaskUids));
        assertThat(isReady.getAsBoolean()).isTrue();
    }

    @Test
    void replicaThatCannotWatchServicesAtStartupKeepsRunningAndRecovers() throws Exception {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).awaitReady();

        try (var _ = revokePermissions("ecslike-tasks", "ecslikeservices")) {
            cluster.getOperator().restart(Map.of("ECSLIKE_LEASE_SECONDS", "5"));
            awaitMetrics(renderWatchHealth("ecslikeservices", 0));
            await("the term ends").until(() -> cluster.getOperator().readLog().contains("No longer leading"));
        }

        web.scale(2);
        assertThat(web.awaitReady().listTasks()).hasSize(2);
    }

    private static void applyZeroQuota(String resource) {
        cluster.getKubectl().run("create", "quota", "zero", "--hard=" + resource + "=0");
        cluster.getKubectl().waitFor("jsonpath={.status.used}", "quota/zero");
    }

    /** Removes the rules for {@code resource} from one of the chart's ClusterRoles, until the result is closed. */
    private static AutoCloseable revokePermissions(String roleName, String resource) {
        Resource<ClusterRole> role = cluster.getClient().rbac().clusterRoles().withName(roleName);
        List<PolicyRule> rules = role.get().getRules();
        role.edit(current -> current.edit()
                .withRules(rules.stream()
                        .filter(rule -> !rule.getResources().contains(resource))
                        .toList())
                .build());
        return () -> role.edit(current -> current.edit().withRules(rules).build());
    }

    private static void setLeaseHolder(String identity) {
        cluster.getKubectl()
                .run(
                        "patch",
                        "lease/ecslike",
                        "--namespace=" + OperatorInstallation.NAMESPACE,
                        "--type=merge",
                        "--patch=spec: {holderIdentity: '" + identity + "', leaseDurationSeconds: 600}");
    }

    private static String renderWatchHealth(String resource, int value) {
        return "ecslike_watch_healthy{resource=\"" + resource + "\"} " + value + ".0";
    }

    private static void awaitMetrics(String... samples) {
        await("the metrics")
                .untilAsserted(
                        () -> assertThat(cluster.getOperator().fetchMetrics()).contains(samples));
    }

    private static void awaitErrorMetric(String reason) {
        await("a reconcile error is counted")
                .untilAsserted(() -> assertThat(cluster.getOperator().fetchMetrics())
                        .containsPattern("ecslike_reconcile_errors_total\\{reason=\"" + reason + "\"} [1-9]"));
    }
}
