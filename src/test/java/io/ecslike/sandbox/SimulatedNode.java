package io.ecslike.sandbox;

import com.google.common.hash.Hashing;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.TaintBuilder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds a node with EKS labels. Defaults: on-demand m5.xlarge in us-east-1a, with 4 CPUs and 16 GiB. */
public final class SimulatedNode {
    public static final String ZONE_LABEL = "topology.kubernetes.io/zone";
    static final String SIMULATED_LABEL = "sandbox.ecslike.io/simulated";
    private static final String CAPACITY_TYPE_LABEL = "eks.amazonaws.com/capacityType";

    private final String name;
    private final Map<String, String> labels = new HashMap<>();
    private final Map<String, Quantity> capacity = new HashMap<>();
    private final List<Taint> taints = new ArrayList<>();

    private SimulatedNode(String name) {
        this.name = name;
    }

    public static SimulatedNode node(String name) {
        var node = new SimulatedNode(name);
        // Set the beta labels here; otherwise the node lifecycle controller patches them in, one node at a time.
        for (String prefix : List.of("", "beta.")) {
            node.label(prefix + "kubernetes.io/os", "linux").label(prefix + "kubernetes.io/arch", "amd64");
        }
        return node.label(SIMULATED_LABEL, "true")
                .label("kubernetes.io/hostname", name)
                .label(CAPACITY_TYPE_LABEL, "ON_DEMAND")
                .zone("us-east-1a")
                .instanceType("m5.xlarge")
                .cpu("4")
                .memory("16Gi")
                .pods(110)
                .resource("ephemeral-storage", "100Gi");
    }

    /** Takes a full name, such as {@code us-east-1b}. */
    public SimulatedNode zone(String zone) {
        return label(ZONE_LABEL, zone).label("topology.kubernetes.io/region", zone.replaceFirst("(?<=\\d)[a-z]$", ""));
    }

    /** Sets only the label, not the capacity. */
    public SimulatedNode instanceType(String instanceType) {
        return label("node.kubernetes.io/instance-type", instanceType);
    }

    public SimulatedNode spot() {
        return label(CAPACITY_TYPE_LABEL, "SPOT");
    }

    public SimulatedNode cpu(String quantity) {
        return resource("cpu", quantity);
    }

    public SimulatedNode memory(String quantity) {
        return resource("memory", quantity);
    }

    public SimulatedNode pods(int count) {
        return resource("pods", Integer.toString(count));
    }

    public SimulatedNode gpus(int count) {
        return resource("nvidia.com/gpu", Integer.toString(count));
    }

    public SimulatedNode resource(String resource, String quantity) {
        capacity.put(resource, new Quantity(quantity));
        return this;
    }

    public SimulatedNode label(String key, String value) {
        labels.put(key, value);
        return this;
    }

    public SimulatedNode taint(String key, String value, String effect) {
        taints.add(new TaintBuilder()
                .withKey(key)
                .withValue(value)
                .withEffect(effect)
                .build());
        return this;
    }

    public boolean matchesTerm(NodeSelectorTerm term) {
        return KubeletAdmission.matchesTerm(build(), term);
    }

    public Node build() {
        String instanceId = Hashing.sha256()
                .hashString(name, StandardCharsets.UTF_8)
                .toString()
                .substring(0, 17);
        return new NodeBuilder()
                .withNewMetadata()
                .withName(name)
                .withLabels(labels)
                .endMetadata()
                .withNewSpec()
                .withProviderID("aws:///" + labels.get(ZONE_LABEL) + "/i-" + instanceId)
                .withTaints(taints)
                .endSpec()
                .withNewStatus()
                .withCapacity(capacity)
                .withAllocatable(capacity)
                .withConditions(SimulatedNodeManager.buildReadyCondition("True"))
                .endStatus()
                .build();
    }
}
