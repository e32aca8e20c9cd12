package io.ecslike.scenarios;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.TestCluster;
import java.util.Collections;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests concurrent changes by users and other controllers. */
class ExternalChangesIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void allTasksStartWhenKubeSchedulerCompetesForCapacity() {
        cluster.getNodeManager().addNodes(12, node -> node.memory("4Gi"));
        String competingDeployment = """
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: competitor}
                spec:
                  replicas: 24
                  selector: {matchLabels: {app: competitor}}
                  template:
                    metadata: {labels: {app: competitor}}
                    spec:
                      schedulerName: most-allocated
                      containers: [{name: app, image: app, resources: {requests: {memory: 1Gi}}}]
                """;
        cluster.getKubectl()
                .apply(TestCluster.renderManifest(
                                "web", renderCount(24) + renderTask("memory: 1024") + renderStrategy(BINPACK_MEMORY))
                        + competingDeployment);
        cluster.getKubectl().run("rollout", "status", "deployment/competitor", "--timeout=90s");
        assertThat(cluster.getService("web").awaitReady().listPods()).hasSize(24);
    }

    @Test
    void failedOrDeletedTaskIsReplaced() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        var tasks = web.listTasks();
        cluster.getKubectl()
                .run(
                        "patch",
                        "pod",
                        tasks.getFirst().getMetadata().getName(),
                        "--subresource=status",
                        "-p",
                        "status: {phase: Failed, reason: Evicted}");
        cluster.getKubectl().run("delete", "pod", tasks.get(1).getMetadata().getName());
        await("both tasks are replaced")
                .until(() -> web.listPods().size() == 2
                        && Collections.disjoint(web.getTaskUids(), initialTaskUids)
                        && web.listTasks().size() == 2);
    }

    @Test
    void recreatedServiceDoesNotAdoptOldTasks() {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(3))
                .setImage("lingering")
                .awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        web.delete();
        cluster.applyService("web", renderCount(2)).awaitReady();
        assertThat(web.getTaskUids()).hasSize(2).doesNotContainAnyElementsOf(initialTaskUids);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ecslike.io/service-",
                "ecslike.io/service=other",
                "ecslike.io/revision=other",
                "ecslike.io/waiting=true"
            })
    void relabelledTaskKeepsRunningAndIsNotDuplicated(String labelChange) {
        cluster.getNodeManager().addPerZone(2);
        var web = cluster.applyService("web", renderCount(2)).awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        var originalLabels = web.listTasks().getFirst().getMetadata().getLabels();
        cluster.getKubectl()
                .run(
                        "label",
                        "--overwrite",
                        "pod",
                        web.listTasks().getFirst().getMetadata().getName(),
                        labelChange);
        await("the labels are restored")
                .until(() -> web.listTasks().stream()
                                .filter(pod -> pod.getMetadata().getLabels().equals(originalLabels))
                                .count()
                        == 2);
        assertThat(web.awaitReady().getTaskUids()).isEqualTo(initialTaskUids);
    }

    @Test
    void namespaceDeletionCompletesAndReleasesCapacity() {
        cluster.getNodeManager().addPerZone(1);
        String deletedNamespace = cluster.addNamespace();
        cluster.getSandbox()
                .getKubectl()
                .apply(TestCluster.renderManifest(
                        "big, namespace: " + deletedNamespace, renderCount(2) + renderTask("memory: 8192")));
        cluster.getService(deletedNamespace, "big").awaitReady();
        var web = cluster.applyService("web", renderCount(1)).awaitEvent("insufficient memory");
        assertThat(web.getStatus() + " " + web.listEvents()).doesNotContain(deletedNamespace, "big");
        cluster.getKubectl().run("delete", "namespace", deletedNamespace, "--timeout=60s");
        web.awaitReady();
    }

    @Test
    void podTemplateCannotSetServiceLabelOrNodeName() {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(1)).awaitReady();
        assertThat(cluster.applyService(
                                "sets-label",
                                renderCount(1) + "podTemplate: {metadata: {labels: {ecslike.io/service: web}}}")
                        .awaitCondition("Stalled", true))
                .contains("ecslike.io/service");
        assertThat(cluster.applyService("sets-node", renderCount(1) + "podTemplate: {spec: {nodeName: a1}}")
                        .awaitCondition("Stalled", true))
                .contains("nodeName");
        assertThat(web.listPods()).hasSize(1);
    }
}
