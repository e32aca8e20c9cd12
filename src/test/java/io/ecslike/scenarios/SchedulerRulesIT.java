package io.ecslike.scenarios;

import static io.ecslike.sandbox.SimulatedNode.node;
import static io.ecslike.scenarios.SpecFragments.BINPACK_MEMORY;
import static io.ecslike.scenarios.SpecFragments.ZONE_A;
import static io.ecslike.scenarios.SpecFragments.ZONE_B;
import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderDeploymentLimits;
import static io.ecslike.scenarios.SpecFragments.renderImmediateMovesPolicy;
import static io.ecslike.scenarios.SpecFragments.renderMemberOf;
import static io.ecslike.scenarios.SpecFragments.renderStrategy;
import static io.ecslike.scenarios.SpecFragments.renderTask;
import static io.ecslike.scenarios.SpecFragments.renderUnmanagedPod;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.sandbox.TestCluster;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the kube-scheduler and admission rules that the operator must respect because it binds pods itself. */
class SchedulerRulesIT {
    private static final String HOSTNAME_AFFINITY_TEMPLATE =
            "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}";

    private static final String PVC_POD_TEMPLATE =
            "podTemplate: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}";
    private static final String VOLUME_TEMPLATE = """
            apiVersion: v1
            kind: PersistentVolume
            metadata: {name: %1$s}
            spec:
              storageClassName: %2$s
              capacity: {storage: 1Gi}
              accessModes: [ReadWriteMany]
              local: {path: /data}
              nodeAffinity:
                required:
                  nodeSelectorTerms:
                    - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}]
            ---
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: data}
            spec: {accessModes: [ReadWriteMany], storageClassName: %2$s, resources: {requests: {storage: 1Gi}}}
            """;

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @AfterEach
    void assertNoKubeletRejections() {
        assertThat(cluster.listRejections()).isEmpty();
    }

    @Test
    void placementRespectsTaintsCordonsGpusAndPodLimits() {
        cluster.getNodeManager()
                .addNodes(
                        node("cordoned"),
                        node("down"),
                        node("gpu").gpus(2).taint("gpu", "yes", "NoSchedule"),
                        node("tiny").pods(2));
        cluster.getKubectl().run("cordon", "cordoned");
        cluster.getNodeManager().makeNotReady("down");
        cluster.applyService("web", renderCount(3)).awaitEvent("too many pods").awaitTasksByNode(Map.of("tiny", 2));
        cluster.applyService(
                        "train",
                        renderCount(3) + renderTask("memory: 64, resourceRequirements: [{type: GPU, value: '1'}]")
                                + "podTemplate: {spec: {tolerations: [{key: gpu, operator: Exists}]}}")
                .awaitEvent("insufficient nvidia.com/gpu")
                .awaitTasksByNode(Map.of("gpu", 2));
    }

    @Test
    void podAffinityIsEnforcedSymmetrically() {
        cluster.getNodeManager().addPerZone(3);
        cluster.getKubectl()
                .apply(renderUnmanagedPod("cache", "1Mi", "nodeName: a2")
                        + renderUnmanagedPod(
                                "anti-web",
                                "1Mi",
                                "nodeName: a1, affinity: {podAntiAffinity: "
                                        + HOSTNAME_AFFINITY_TEMPLATE.formatted("web") + "}"));
        assertThat(cluster.applyService("web", renderCount(2) + "podTemplate: {metadata: {labels: {app: web}}}")
                        .awaitReady()
                        .countTasksByNode())
                .containsOnlyKeys("a2", "a3");
        assertThat(cluster.applyService(
                                "near",
                                renderCount(2) + "podTemplate: {spec: {affinity: {podAffinity: "
                                        + HOSTNAME_AFFINITY_TEMPLATE.formatted("cache") + "}}}")
                        .awaitReady()
                        .countTasksByNode())
                .containsOnlyKeys("a2");
        assertThat(cluster.applyService(
                                "far",
                                renderCount(2) + "podTemplate: {spec: {affinity: {podAntiAffinity: "
                                        + HOSTNAME_AFFINITY_TEMPLATE.formatted("web") + "}}}")
                        .awaitReady()
                        .countTasksByNode())
                .containsOnlyKeys("a1");
    }

    @Test
    void boundVolumeRestrictsTasksToItsZone() {
        cluster.getNodeManager().addPerZone(1, 1);
        cluster.getKubectl().apply(VOLUME_TEMPLATE.formatted("disk", "''"));
        cluster.getKubectl().waitFor("jsonpath={.status.phase}=Bound", "pvc/data");
        var web = cluster.applyService("web", renderCount(2) + PVC_POD_TEMPLATE);
        assertThat(web.awaitReady().countTasksByNode()).isEqualTo(Map.of("b1", 2));
    }

    @Test
    void hardTopologySpreadOverridesBinpack() {
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService("web", renderCount(4) + renderStrategy(BINPACK_MEMORY) + """
                podTemplate:
                  spec:
                    topologySpreadConstraints:
                      - maxSkew: 1
                        topologyKey: topology.kubernetes.io/zone
                        whenUnsatisfiable: DoNotSchedule
                        labelSelector: {matchLabels: {ecslike.io/service: web}}
                """)
                .awaitReady();
        assertThat(web.countTasksByZone()).isEqualTo(Map.of(ZONE_A, 2, ZONE_B, 2));
        assertThat(web.setImage("app:2").awaitReady().countTasksByZone()).isEqualTo(Map.of(ZONE_A, 2, ZONE_B, 2));
    }

    @Test
    void lateBindingVolumeIsDelegatedToKubeSchedulerWhichCanRejectNode() {
        cluster.getNodeManager().addPerZone(1, 1);
        cluster.getKubectl().apply("""
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late},
                 provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
                """);
        cluster.getKubectl().apply(VOLUME_TEMPLATE.formatted("late", "late"));
        var web = cluster.applyService("web", renderCount(1) + PVC_POD_TEMPLATE).awaitReady();
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("b1", 1));
        assertThat(web.listTasks().getFirst().getSpec().getSchedulerName()).isEqualTo("default-scheduler");
    }

    @Test
    void taskWaitsForEphemeralVolume() {
        cluster.getNodeManager().addPerZone(0, 1);
        var web = cluster.applyService("web", renderCount(1) + """
                podTemplate:
                  spec:
                    volumes:
                      - name: scratch
                        ephemeral:
                          volumeClaimTemplate:
                            spec: {storageClassName: scratch, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
                """).awaitEvent("kube-scheduler cannot bind a task yet");
        String waitingPodUid = web.listWaitingPods().getFirst().getMetadata().getUid();
        cluster.getKubectl()
                .apply(VOLUME_TEMPLATE.formatted("scratch", "scratch").split("---")[0]);
        assertThat(web.awaitReady().getTaskUids()).containsExactly(waitingPodUid);
    }

    @Test
    void limitRangeDefaultRequestsAreCounted() {
        cluster.getNodeManager().addPerZone(2);
        cluster.getKubectl()
                .apply(
                        "{apiVersion: v1, kind: LimitRange, metadata: {name: cpu}, spec: {limits: [{type: Container, defaultRequest: {cpu: 2}}]}}");
        assertThat(cluster.applyService(
                                "web", renderCount(3) + renderStrategy(BINPACK_MEMORY) + renderTask("memory: 64"))
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("a1", 2, "a2", 1));
    }

    @Test
    void injectedSidecarRequestsAreAddedToTaskLevelResources() {
        cluster.getNodeManager().addPerZone(2);
        cluster.closeAfterTest(new SidecarInjector(cluster));
        var web = cluster.applyService(
                        "web",
                        renderCount(3) + renderStrategy(BINPACK_MEMORY)
                                + "taskDefinition: {cpu: 1024, memory: 512, containerDefinitions: [{name: app, image: 'app:1'}]}")
                .awaitReady();
        assertThat(web.countTasksByNode()).isEqualTo(Map.of("a1", 2, "a2", 1));
        assertThat(web.listTasks())
                .allMatch(pod -> pod.getSpec().getContainers().size() == 2);
    }

    @Test
    void resourceQuotaLimitsScaleOutAndRollout() {
        cluster.getNodeManager().addPerZone(2);
        String quotaTemplate =
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: %d}}}";
        cluster.getKubectl().apply(quotaTemplate.formatted(2));
        cluster.getKubectl().waitFor("jsonpath={.status.hard.pods}=2", "quota/pods");
        var web = cluster.applyService("web", renderCount(4) + renderDeploymentLimits(50, 200))
                .awaitEvent("exceeded quota");
        cluster.getKubectl().apply(quotaTemplate.formatted(4));
        var recorder = web.awaitReady().startRecording();

        assertThat(web.setImage("app:2").awaitReady().countTasksByImage()).isEqualTo(Map.of("app:2", 4));
        assertThat(recorder.getMinReadyCount()).isGreaterThanOrEqualTo(2);
    }

    @Test
    void podSecurityRejectionOfTemplateStopsNoTask() {
        cluster.getNodeManager().addPerZone(1);
        cluster.getKubectl()
                .run("label", "namespace", cluster.getNamespace(), "pod-security.kubernetes.io/enforce=baseline");
        var web = cluster.applyService("web", renderCount(2) + renderDeploymentLimits(0, 100))
                .awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        assertThat(web.patch(renderTask("memory: 64, privileged: true")).awaitCondition("Stalled", true))
                .contains("violates PodSecurity");
        assertThat(web.getTaskUids()).isEqualTo(initialTaskUids);
        assertThat(web.scale(3).awaitTasksByNode(Map.of("a1", 3)).getTaskUids()).containsAll(initialTaskUids);
    }

    @Test
    void constraintViolationStopsNoTaskIfReplacementWouldBeRejected() {
        cluster.getKubectl().apply(renderImmediateMovesPolicy());
        cluster.getNodeManager().addPerZone(1, 1);
        var web = cluster.applyService(
                        "web",
                        renderCount(2)
                                + renderDeploymentLimits(0, 100)
                                + renderTask("memory: 64, privileged: true")
                                + renderMemberOf("attribute:retiring !exists"))
                .awaitReady();
        Set<String> initialTaskUids = web.getTaskUids();
        cluster.getKubectl()
                .run("label", "namespace", cluster.getNamespace(), "pod-security.kubernetes.io/enforce=baseline");
        // A restart clears the cached dry-run results.
        cluster.getOperator().restart();

        cluster.getKubectl().run("label", "node", "a1", "retiring=true");

        assertThat(web.awaitCondition("Stalled", true)).contains("violates PodSecurity");
        assertThat(web.getTaskUids()).isEqualTo(initialTaskUids);
    }
}
