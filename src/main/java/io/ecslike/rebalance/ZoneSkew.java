package io.ecslike.rebalance;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.NodeFilter;
import io.ecslike.placement.PlacementRequest;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.AttributeResolver;
import io.ecslike.state.NodeInfo;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Measures a service's imbalance over the zones in which it has a task or an eligible node. */
public final class ZoneSkew {
    private ZoneSkew() {}

    /**
     * Returns the difference between the highest and lowest task count per zone, or 0 if zone rebalancing is disabled.
     * If a zone has no eligible node, adds a queueing hint for its first one.
     */
    public static int measureSkew(
            PlanningContext<?> context,
            PlanBuilder planBuilder,
            RevisionTemplate template,
            List<PodInfo> currentTasks) {
        EffectiveRules rules = context.service().rules();
        if (!rules.zoneRebalancing() || currentTasks.isEmpty()) return 0;
        String zoneLabel = rules.attributes().getLabelKey(AttributeResolver.AVAILABILITY_ZONE);
        Multiset<String> taskCountsByZone = HashMultiset.create();
        for (PodInfo task : currentTasks) {
            taskCountsByZone.add(getZone(context.clusterState().getNodeInfoOf(task), zoneLabel));
        }
        var taskCounts = taskCountsByZone.entrySet().stream()
                .mapToInt(Multiset.Entry::getCount)
                .summaryStatistics();

        Set<String> emptyZones = Set.copyOf(
                Sets.difference(context.clusterState().getLabelValues(zoneLabel), taskCountsByZone.elementSet()));
        if (!emptyZones.isEmpty()) {
            PlacementRequest request = context.createPlacementRequest(template);
            Predicate<NodeInfo> isEligibleInEmptyZone = nodeInfo ->
                    emptyZones.contains(getZone(nodeInfo, zoneLabel)) && isEligible(request, nodeInfo.getNode());
            if (context.clusterState().listNodeInfos().stream().anyMatch(isEligibleInEmptyZone)) {
                return taskCounts.getMax();
            }
            if (taskCounts.getMax() > 1) planBuilder.addQueueingHint(isEligibleInEmptyZone);
        }
        return taskCounts.getMax() - taskCounts.getMin();
    }

    /** Ignores readiness, cordons and free capacity: a zone that is down or full still counts. */
    private static boolean isEligible(PlacementRequest request, NodeProperties node) {
        PodRequirements requirements = request.requirements();
        // Kubernetes taints a node that is not Ready or is cordoned.
        boolean unavailable = !node.isReady() || node.isDraining();
        return requirements.nodeSelector().matches(node)
                && requirements.volumeSelector().matches(node)
                && (unavailable || requirements.findUntoleratedTaint(node) == null)
                && request.capacityClassifier().getCapacityIndex(node) != CapacityClassifier.NO_CAPACITY_INDEX
                && NodeFilter.findViolatedConstraint(request.constraints(), request.attributes(), node) == null;
    }

    private static String getZone(NodeInfo nodeInfo, String zoneLabel) {
        return nodeInfo.getNode().labels().getOrDefault(zoneLabel, "");
    }
}
