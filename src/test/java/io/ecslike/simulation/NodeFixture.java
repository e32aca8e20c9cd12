package io.ecslike.simulation;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.Resources;
import io.ecslike.model.Taint;
import io.ecslike.query.AttributeResolver;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Builds a test node. Defaults to 4 CPUs and 4 GiB; the zone is the first character of the name. */
public final class NodeFixture {
    private final String name;
    private final Map<String, String> labels = new HashMap<>();
    private List<Taint> taints = List.of();
    private Resources allocatable = Resources.of(4000, 4096 * Resources.MIB);
    private int maxPods = 110;
    private Instant notReadySince;
    private NodeProperties.DrainState drainState = NodeProperties.DrainState.NONE;

    private NodeFixture(String name) {
        this.name = name;
        labels.put(NodeProperties.HOSTNAME_LABEL, name);
        labels.put(NodeProperties.ZONE_LABEL, name.substring(0, 1));
        labels.put(NodeProperties.INSTANCE_TYPE_LABEL, "m5.large");
    }

    public static NodeFixture newNode(String name) {
        return new NodeFixture(name);
    }

    public String getName() {
        return name;
    }

    public NodeFixture size(long milliCpu, long mebibytes) {
        allocatable = Resources.of(milliCpu, mebibytes * Resources.MIB);
        return this;
    }

    public NodeFixture memoryMib(long mebibytes) {
        return size(allocatable.milliCpu(), mebibytes);
    }

    public NodeFixture gpus(long count) {
        allocatable = new Resources(allocatable.milliCpu(), allocatable.memoryBytes(), Map.of("nvidia.com/gpu", count));
        return this;
    }

    public NodeFixture maxPods(int count) {
        maxPods = count;
        return this;
    }

    /** A null {@code value} removes the label. */
    public NodeFixture label(String key, String value) {
        labels.compute(key, (_, oldValue) -> value);
        return this;
    }

    public NodeFixture spot(String instanceType) {
        return label(NodeProperties.INSTANCE_TYPE_LABEL, instanceType).label("karpenter.sh/capacity-type", "spot");
    }

    public NodeFixture tainted(String key) {
        taints = List.of(new Taint(key, "", "NoSchedule"));
        return this;
    }

    public NodeFixture notReadySince(Instant time) {
        notReadySince = time;
        return this;
    }

    public NodeFixture drainState(NodeProperties.DrainState state) {
        drainState = state;
        return this;
    }

    public NodeProperties build() {
        return new NodeProperties(
                name,
                Map.copyOf(labels),
                taints,
                allocatable,
                maxPods,
                "i-" + name,
                "v1.34.0",
                VirtualClock.START,
                notReadySince,
                AttributeResolver.isSpot(labels),
                drainState);
    }
}
