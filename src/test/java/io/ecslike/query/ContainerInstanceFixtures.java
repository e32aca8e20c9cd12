package io.ecslike.query;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.Resources;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Container instances for expression tests. */
final class ContainerInstanceFixtures {
    private record StubContainerInstance(NodeProperties node, Set<String> groups, int runningTasksCount)
            implements ContainerInstance {}

    private ContainerInstanceFixtures() {}

    /** Ready, with id i-0abc and kubelet 1.34.2, registered at noon on 18 June 2026; one task for each group. */
    static ContainerInstance of(Map<String, String> labels, String... groups) {
        var node = new NodeProperties(
                "n1",
                labels,
                List.of(),
                Resources.NONE,
                110,
                "i-0abc",
                "v1.34.2-eks-1a2b",
                Instant.parse("2026-06-18T12:00:00Z"),
                null,
                AttributeResolver.isSpot(labels),
                NodeProperties.DrainState.NONE);
        return new StubContainerInstance(node, Set.of(groups), groups.length);
    }
}
