package io.ecslike.placement;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.TopologySpread;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Filters nodes by a template's hard topology spread constraints, with kube-scheduler's semantics. kube-scheduler
 * cannot enforce them: for a pod that is pinned to a node it considers only one domain, so the skew is never exceeded.
 */
final class TopologySpreadFilter {
    private final PodRequirements requirements;
    private final List<DomainCounts> countsByConstraint = new ArrayList<>();

    private final class DomainCounts {
        final TopologySpread spread;
        final int selfMatchCount;
        final Map<String, Integer> podCountsByDomain = new HashMap<>();
        int minimumCount;

        DomainCounts(TopologySpread spread) {
            this.spread = spread;
            selfMatchCount = spread.podSelector().matches(requirements.labels()) ? 1 : 0;
        }

        /** Returns whether {@code minimumCount} changed. */
        boolean updateMinimumCount() {
            int previousMinimum = minimumCount;
            minimumCount =
                    podCountsByDomain.size() < spread.minDomains() ? 0 : Collections.min(podCountsByDomain.values());
            return minimumCount != previousMinimum;
        }
    }

    /** {@code matchesNodeAffinity} is true for the nodes that the pod's node affinity would select. */
    TopologySpreadFilter(
            PodRequirements requirements,
            ClusterState clusterState,
            Predicate<NodeProperties> matchesNodeAffinity,
            Predicate<PodInfo> isExcluded) {
        this.requirements = requirements;
        for (TopologySpread spread : requirements.topologySpreads()) {
            DomainCounts counts = new DomainCounts(spread);
            for (NodeInfo nodeInfo : clusterState.listNodeInfos()) {
                NodeProperties node = nodeInfo.getNode();
                if (!hasAllTopologyKeys(node)
                        || (spread.honoursAffinity() && !matchesNodeAffinity.test(node))
                        || (spread.honoursTaints() && requirements.findUntoleratedTaint(node) != null)) {
                    continue;
                }
                long podCount = nodeInfo.getPods().stream()
                        .filter(pod -> pod.isActive()
                                && !pod.isPinRejected()
                                && !isExcluded.test(pod)
                                && pod.namespace().equals(requirements.namespace())
                                && spread.podSelector().matches(pod.labels()))
                        .count();
                counts.podCountsByDomain.merge(node.labels().get(spread.topologyKey()), (int) podCount, Integer::sum);
            }
            counts.updateMinimumCount();
            countsByConstraint.add(counts);
        }
    }

    /** Counts a placed task. Returns whether previously rejected nodes may now be feasible. */
    boolean addTask(NodeProperties node) {
        boolean minimumCountChanged = false;
        for (DomainCounts counts : countsByConstraint) {
            counts.podCountsByDomain.merge(
                    node.labels().get(counts.spread.topologyKey()), counts.selfMatchCount, Integer::sum);
            minimumCountChanged |= counts.updateMinimumCount();
        }
        return minimumCountChanged;
    }

    @Nullable
    FilterFailure findFailure(NodeProperties node) {
        for (DomainCounts counts : countsByConstraint) {
            String domain = node.labels().get(counts.spread.topologyKey());
            if (domain == null
                    || counts.podCountsByDomain.getOrDefault(domain, 0) + counts.selfMatchCount - counts.minimumCount
                            > counts.spread.maxSkew()) {
                return new FilterFailure(FilterFailure.Reason.TOPOLOGY_SPREAD, counts.spread.topologyKey());
            }
        }
        return null;
    }

    private boolean hasAllTopologyKeys(NodeProperties node) {
        return requirements.topologySpreads().stream()
                .allMatch(spread -> node.labels().containsKey(spread.topologyKey()));
    }
}
