package io.ecslike.cli.snapshot;

import io.ecslike.convert.NodeConverter;
import io.ecslike.convert.PodConverter;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** A cluster's nodes and pods, as the compact records that placement uses. */
final class NodeAndPodStore {
    final Map<String, NodeProperties> nodes = new HashMap<>();
    final Map<String, PodInfo> pods = new LinkedHashMap<>();
    final Map<String, Long> memoryLimits = new HashMap<>();

    /** The nodes without a UID, which are written by hand and have not joined the cluster. */
    final Set<String> newNodeNames = new HashSet<>();

    void addObject(Node object) {
        NodeProperties node = NodeConverter.of(object);
        nodes.put(node.name(), node);
        if (object.getMetadata().getUid() == null) newNodeNames.add(node.name());
    }

    void addObject(Pod object) {
        PodInfo pod = PodConverter.of(object);
        if (pod == null) return;
        pods.put(pod.getKey(), pod);
        if (object.getSpec() != null) {
            memoryLimits.put(pod.getKey(), PodRequirementsConverter.computeMemoryLimit(object.getSpec()));
        }
    }

    /** Returns the UID of each service that has tasks in this store, by service key. */
    Map<String, String> getTaskOwnerUids() {
        Map<String, String> ownerUids = new HashMap<>();
        for (PodInfo pod : pods.values()) {
            if (pod.ownerKind() == PodInfo.OwnerKind.REPLICA && pod.isActive()) {
                ownerUids.put(PodInfo.buildKey(pod.namespace(), pod.asTask().service()), pod.ownerUid());
            }
        }
        return ownerUids;
    }
}
