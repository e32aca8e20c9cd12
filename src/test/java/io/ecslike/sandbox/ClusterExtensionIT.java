package io.ecslike.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the assumptions of the scenario tests: the operator has limited permissions, and each test starts clean. */
class ClusterExtensionIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void operatorHasLimitedPermissions() {
        var operatorKubectl =
                new Kubectl(cluster.getOperator().getInstallation().getKubeconfig());

        assertThat(operatorKubectl
                        .tryRun("auth", "can-i", "create", "pods", "--all-namespaces")
                        .stdout())
                .isEqualTo("yes\n");
        assertThat(operatorKubectl
                        .tryRun("auth", "can-i", "list", "secrets", "--all-namespaces")
                        .stdout())
                .isEqualTo("no\n");
        AwaitilityDefaults.await("the operator requests the lease")
                .untilAsserted(
                        () -> assertThat(cluster.getSandbox().getAuditLog().readRequests())
                                .anyMatch(request -> request.resource().equals("leases")));
    }

    @RepeatedTest(2)
    void clusterIsResetBetweenTests() {
        assertThat(cluster.getKubectl().run("get", "nodes,pods,ecs,placementpolicies,spotmarkets", "--all-namespaces"))
                .isEmpty();
        assertThat(cluster.getOperator().fetchMetrics()).contains("jvm_");

        cluster.getNodeManager().addNodes(SandboxMain.createDemoNodes());
        cluster.getKubectl()
                .apply("{apiVersion: ecslike.io/v1alpha1, kind: PlacementPolicy, metadata: {name: stale}, spec: {}}");
        TestService web = cluster.applyService("web", "desiredCount: 2")
                .scale(3)
                .setImage("app:2")
                .patch("minReadySeconds: 1");
        assertThat(web.getResource().at("/metadata/generation").asInt()).isEqualTo(4);
        cluster.getOperator().getCurrentProcess().pause();
    }
}
