package io.ecslike.spot;

import io.ecslike.model.NodeProperties;

/** One instance type in one zone. An empty type or zone matches any. */
public record SpotPool(String instanceType, String zone) {
    public static SpotPool of(NodeProperties node) {
        return new SpotPool(node.getInstanceType(), node.getZone());
    }

    public String getLabel() {
        return (instanceType.isEmpty() ? "any type" : instanceType) + (zone.isEmpty() ? "" : " in " + zone);
    }
}
