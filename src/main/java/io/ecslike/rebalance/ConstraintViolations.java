package io.ecslike.rebalance;

import io.ecslike.model.DisplayFormat;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.NodeFilter;
import io.ecslike.plan.Notice;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.policy.EffectiveRules;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tasks whose node violates the service's placement constraints or is outside its capacity strategy. */
final class ConstraintViolations {
    final List<PodInfo> violatingTasks = new ArrayList<>();

    private final PlanningContext<?> context;
    private final SortedMap<String, String> violationsByNode = new TreeMap<>();

    /**
     * All {@code candidates} must be on existing nodes. With distinctInstance, every task after the first on a node is
     * a violation.
     */
    ConstraintViolations(PlanningContext<?> context, Iterable<PodInfo> candidates) {
        this.context = context;
        Set<String> occupiedNodeNames = new HashSet<>();
        boolean distinctInstance = context.service().rules().constraints().distinctInstance();
        for (PodInfo task : candidates) {
            NodeProperties node = context.clusterState().getNodeInfoOf(task).getNode();
            String violation = findViolation(node, distinctInstance && !occupiedNodeNames.add(node.name()));
            if (violation != null) {
                violatingTasks.add(task);
                violationsByNode.put(node.name(), violation);
            }
        }
    }

    void reportNotice(PlanBuilder planBuilder) {
        if (violatingTasks.isEmpty()) return;
        String nodeName = violationsByNode.firstKey();
        planBuilder.addNotice(
                Notice.Kind.CONSTRAINTS_VIOLATED,
                "%s %s placement constraints (node %s: %s). Replacement is limited by minimumHealthyPercent=%d, maximumPercent=%d and moves.maxConcurrent=%d."
                        .formatted(
                                DisplayFormat.formatCount(violatingTasks.size(), "task"),
                                violatingTasks.size() == 1 ? "violates" : "violate",
                                nodeName,
                                violationsByNode.get(nodeName),
                                context.service().rules().deploymentLimits().minimumHealthyPercent(),
                                context.service().rules().deploymentLimits().maximumPercent(),
                                context.service().rules().moveBudget().maxConcurrent()));
    }

    private @Nullable String findViolation(NodeProperties node, boolean violatesDistinctInstance) {
        EffectiveRules rules = context.service().rules();
        FilterFailure failure = NodeFilter.findViolatedConstraint(rules.constraints(), rules.attributes(), node);
        if (failure != null) return failure.getMessage();
        if (context.capacityStrategy().getCapacityIndex(node) == CapacityClassifier.NO_CAPACITY_INDEX) {
            return context.capacityStrategy().getRejectionReason(node);
        }
        return violatesDistinctInstance ? "distinctInstance not met" : null;
    }
}
