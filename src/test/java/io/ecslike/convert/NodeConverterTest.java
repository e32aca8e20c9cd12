package io.ecslike.convert;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeProperties.DrainState;
import io.ecslike.model.Resources;
import io.ecslike.model.Taint;
import io.fabric8.kubernetes.api.model.Node;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeConverterTest {
    private static final String NODE_YAML = """
            metadata:
              name: ip-1
              creationTimestamp: "2026-01-01T00:00:00Z"
              labels: {karpenter.sh/capacity-type: spot, blank: null}
            spec:
              providerID: aws:///us-east-1a/i-0abc
              taints:
                - {key: gpu, value: "yes", effect: NoSchedule}
                - {key: soft, effect: PreferNoSchedule}
            status:
              capacity: {cpu: 4}
              allocatable: {cpu: 3920m, memory: 15Gi, pods: 58, hugepages-2Mi: "0", nvidia.com/gpu: 1}
              nodeInfo: {kubeletVersion: v1.34.1}
              conditions:
                - {type: MemoryPressure, status: "False"}
                - {type: Ready, status: "%s", lastHeartbeatTime: "%s", lastTransitionTime: "2026-01-02T00:00:00Z"}
            """;

    private static NodeProperties convertNode(String yaml) {
        return ObjectFixtures.convertWithBothDecoders(yaml, Node.class, NodeConverter::of);
    }

    @Test
    void convertsPlacementFieldsAndIgnoresHeartbeatTime() {
        NodeProperties expected = new NodeProperties(
                "ip-1",
                Map.of("karpenter.sh/capacity-type", "spot", "blank", ""),
                List.of(new Taint("gpu", "yes", "NoSchedule")),
                new Resources(3920, 15L << 30, Map.of("nvidia.com/gpu", 1L)),
                58,
                "i-0abc",
                "v1.34.1",
                Instant.parse("2026-01-01T00:00:00Z"),
                null,
                true,
                DrainState.NONE);
        assertThat(convertNode(NODE_YAML.formatted("True", "2026-01-03T00:00:00Z")))
                .isEqualTo(expected);
        assertThat(convertNode(NODE_YAML.formatted("True", "2026-01-04T00:00:00Z")))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"False", "Unknown"})
    void notReadySinceIsLastTransitionTime(String status) {
        NodeProperties node = convertNode(NODE_YAML.formatted(status, "2026-01-03T00:00:00Z"));
        assertThat(node.notReadySince()).isEqualTo("2026-01-02T00:00:00Z");
    }

    @Test
    void nodeWithoutStatusIsNotReadyAndHasNoAllocatable() {
        NodeProperties node = convertNode("metadata: {name: new, labels: null}\nspec: {taints: null}\nstatus: null");
        assertThat(node.isReady()).isFalse();
        assertThat(node.allocatable()).isEqualTo(Resources.NONE);
        assertThat(node.instanceId()).isEqualTo("new");
    }

    @Test
    void allocatableDefaultsToCapacity() {
        assertThat(convertNode("status: {capacity: {cpu: 2}}").allocatable()).isEqualTo(Resources.of(2000, 0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DRAINING     | spec: {unschedulable: true}
            DRAINING     | metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}
            DRAINING     | spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}
            DRAINING     | spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}
            DRAINING     | spec: {taints: [{key: aws-node-termination-handler/rebalance-recommendation, effect: NoSchedule}]}
            INTERRUPTED | spec: {unschedulable: true, taints: [{key: aws-node-termination-handler/spot-itn, effect: NoSchedule}]}
            INTERRUPTED | spec: {taints: [{key: cloud.google.com/impending-node-termination, effect: NoSchedule}]}
            NONE     | spec: {taints: [{key: DeletionCandidateOfClusterAutoscaler, effect: PreferNoSchedule}]}
            NONE     | spec: {taints: [{key: kubernetes.azure.com/scalesetpriority, value: spot, effect: NoSchedule}]}
            """)
    void derivesDrainStateFromTaintsCordonAndDeletion(DrainState expected, String yaml) {
        assertThat(convertNode(yaml).drainState()).isEqualTo(expected);
    }
}
