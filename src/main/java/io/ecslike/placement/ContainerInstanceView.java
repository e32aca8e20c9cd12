package io.ecslike.placement;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.query.ContainerInstance;
import io.ecslike.state.NodeInfo;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Adapts a node to the query language. Task groups are limited to the service's namespace.
 *
 * @param excludedPodNames names of the service's tasks that are treated as removed
 * @param addedTaskCount the number of the service's tasks that are placed on the node but not yet in the cluster state
 */
public record ContainerInstanceView(
        NodeInfo nodeInfo, String namespace, String service, Set<String> excludedPodNames, int addedTaskCount)
        implements ContainerInstance {

    /** Creates a view without tasks, for expressions that read only node properties. */
    public static ContainerInstance of(NodeProperties node) {
        return new NodeOnlyView(node, Set.of(), 0);
    }

    private record NodeOnlyView(NodeProperties node, Set<String> groups, int runningTasksCount)
            implements ContainerInstance {}

    @Override
    public NodeProperties node() {
        return nodeInfo.getNode();
    }

    @Override
    public Set<String> groups() {
        Set<String> groups = new HashSet<>();
        if (addedTaskCount > 0) groups.add("service:" + service);
        streamTasks()
                .filter(pod -> pod.namespace().equals(namespace))
                .forEach(pod -> groups.add("service:" + pod.asTask().service()));
        return groups;
    }

    @Override
    public int runningTasksCount() {
        return addedTaskCount
                + (int) streamTasks()
                        .filter(pod -> pod.ownerKind() == PodInfo.OwnerKind.REPLICA)
                        .count();
    }

    private Stream<PodInfo> streamTasks() {
        return nodeInfo.getPods().stream()
                .filter(pod -> pod.task() != null && pod.isActive() && !pod.isPinRejected())
                .filter(pod -> !(excludedPodNames.contains(pod.name())
                        && pod.namespace().equals(namespace)));
    }
}
