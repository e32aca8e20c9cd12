package io.ecslike.convert;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.model.Requirement.Operator;
import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Verifies template defaulting and generated node affinity against a real API server. */
class PodRequirementsConverterIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Sandbox.Option.NO_KUBELETS);

    private static final Map<String, String> LABELS = Map.of("app", "web");

    private static PodSpec dryRunPod(PodSpec spec) {
        var pod = new PodBuilder()
                .withNewMetadata()
                .withName("p")
                .withLabels(LABELS)
                .endMetadata()
                .withSpec(spec)
                .build();
        return cluster.getClient()
                .pods()
                .inNamespace(cluster.getNamespace())
                .resource(pod)
                .dryRun()
                .create()
                .getSpec();
    }

    @Test
    void templateAndAdmittedPodHaveEqualRequirements() {
        for (String yaml : List.of(
                "containers: [{APP, resources: {limits: {cpu: 1500u, memory: 0.1Gi, nvidia.com/gpu: 1}}}]",
                "containers: [{APP, resources: {requests: {memory: 100Ei, cpu: '1e30'}}}]",
                "{hostNetwork: true, containers: [{APP, ports: [{containerPort: 80}]}]}",
                "{resources: {limits: {cpu: 4, memory: 1Gi}}, containers: [{APP, resources: {limits: {cpu: 1}}}]}",
                "{resources: {limits: {memory: 1Gi, hugepages-2Mi: 8Mi}},"
                        + " containers: [{APP, resources: {limits: {memory: 1Mi, hugepages-2Mi: 2Mi}}}]}",
                "{containers: [{APP}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                        + " [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}]}}}")) {
            PodSpec template = ObjectFixtures.parsePodSpec(yaml.replace("APP", "name: app, image: app"));
            PodSpec pod = dryRunPod(template);
            pod.setTolerations(List.of());
            assertThat(PodRequirementsConverter.of("shop", LABELS, template, VolumeLookup.NONE))
                    .as(yaml)
                    .isEqualTo(PodRequirementsConverter.of("shop", LABELS, pod, VolumeLookup.NONE));
        }
    }

    @Test
    void admittedNodeAffinityMatchesSameNodesAsSelector() {
        List<NodeProperties> nodes = List.of(
                ObjectFixtures.createNode("a", "size: 8"),
                ObjectFixtures.createNode("b", "size: 2"),
                ObjectFixtures.createNode("c", ""));
        for (NodeSelector selector : List.of(
                NodeSelector.NONE,
                NodeSelector.allOf(new Requirement(Requirement.NODE_NAME, Operator.IN, List.of("a", "b"))),
                NodeSelector.allOf(new Requirement(Requirement.NODE_NAME, Operator.NOT_IN, List.of("a", "b"))),
                NodeSelector.allOf(
                        new Requirement("size", Operator.GT, List.of("4")),
                        new Requirement("x", Operator.NOT_IN, List.of())))) {
            PodSpec spec = ObjectFixtures.parsePodSpec("containers: [{name: app, image: app}]");
            SelectorConverter.addRequiredNodeAffinity(spec, selector);
            assertThat(nodes.stream().filter(SelectorConverter.toNodeSelector(dryRunPod(spec))::matches))
                    .containsExactlyElementsOf(
                            nodes.stream().filter(selector::matches).toList());
        }
    }
}
