package io.ecslike.cli.plan;

import io.ecslike.model.WorkloadId;
import io.ecslike.plan.ActionReason;
import java.util.List;
import java.util.SortedMap;

/**
 * A service's task counts by node, before and after the simulation.
 *
 * @param unplacedCount the number of desired tasks with no feasible node
 * @param hasMisplacedTasks whether some tasks violate placement constraints and have no feasible destination
 * @param notes the messages that the service's status will contain
 */
public record ServiceResult(
        WorkloadId service,
        SortedMap<String, Integer> initialTasksByNode,
        SortedMap<String, Integer> finalTasksByNode,
        Changes started,
        Changes stopped,
        int unplacedCount,
        boolean hasMisplacedTasks,
        List<String> notes) {

    public record Changes(SortedMap<String, Integer> byNode, SortedMap<ActionReason, Integer> byReason) {}

    public boolean hasChanges() {
        return !started.byNode.isEmpty() || !stopped.byNode.isEmpty();
    }

    public boolean isUnsatisfied() {
        return unplacedCount > 0 || hasMisplacedTasks;
    }
}
