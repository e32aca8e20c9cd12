package io.ecslike.model;

import java.util.HashMap;
import java.util.Map;

/**
 * Resource quantities that a node offers or a pod reserves.
 *
 * @param scalarResources ephemeral storage, huge pages and extended resources, by their Kubernetes name
 */
public record Resources(long milliCpu, long memoryBytes, Map<String, Long> scalarResources) {
    public static final long MIB = 1L << 20;
    public static final Resources NONE = new Resources(0, 0, Map.of());

    public Resources {
        scalarResources = Map.copyOf(scalarResources);
    }

    public static Resources of(long milliCpu, long memoryBytes) {
        return new Resources(milliCpu, memoryBytes, Map.of());
    }

    /** Returns 0 if the resource {@code name} is not listed. */
    public long getScalarResource(String name) {
        return scalarResources.getOrDefault(name, 0L);
    }

    public Resources plus(Resources addend) {
        return plus(addend, 1);
    }

    public Resources plus(Resources addend, int multiplier) {
        Map<String, Long> sum = scalarResources;
        if (!addend.scalarResources.isEmpty()) {
            sum = new HashMap<>(scalarResources);
            for (var entry : addend.scalarResources.entrySet()) {
                sum.merge(entry.getKey(), entry.getValue() * multiplier, Long::sum);
            }
        }
        return new Resources(
                milliCpu + addend.milliCpu * multiplier, memoryBytes + addend.memoryBytes * multiplier, sum);
    }

    public Resources minus(Resources subtrahend) {
        return plus(subtrahend, -1);
    }

    /** As on a kubelet, a request of zero fits even an overcommitted node. */
    public static boolean exceeds(long request, long available) {
        return request > 0 && request > available;
    }

    public boolean fitsIn(Resources available) {
        if (exceeds(milliCpu, available.milliCpu) || exceeds(memoryBytes, available.memoryBytes)) return false;
        if (scalarResources.isEmpty()) return true;
        for (var entry : scalarResources.entrySet()) {
            if (exceeds(entry.getValue(), available.getScalarResource(entry.getKey()))) return false;
        }
        return true;
    }
}
