package io.ecslike.placement;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.ecslike.model.AffinityTerm;
import io.ecslike.model.BindingState;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.placement.FilterFailure.Reason;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Filters nodes by the required pod affinity and anti-affinity of the task and of existing pods, with kube-scheduler's
 * semantics.
 */
final class InterPodAffinityFilter {
    private final PodRequirements requirements;
    private final ClusterState clusterState;
    private final SetMultimap<String, String> affinityDomains = HashMultimap.create();
    private final SetMultimap<String, String> antiAffinityDomains = HashMultimap.create();
    private final SetMultimap<String, String> existingAntiAffinityDomains = HashMultimap.create();
    private final boolean matchesOwnAffinity;

    InterPodAffinityFilter(PodRequirements requirements, ClusterState clusterState, Predicate<PodInfo> isExcluded) {
        this.requirements = requirements;
        this.clusterState = clusterState;
        matchesOwnAffinity = matchesAllAffinityTerms(requirements.namespace(), requirements.labels());
        clusterState.forEachAntiAffinity((term, podsWithTerm) -> {
            if (!matchesTerm(term, requirements.namespace(), requirements.labels())) return;
            for (PodInfo podWithTerm : podsWithTerm) {
                NodeInfo nodeInfo = clusterState.findNodeInfo(podWithTerm.node());
                if (nodeInfo != null && !isExcluded.test(podWithTerm)) {
                    addDomain(existingAntiAffinityDomains, term, nodeInfo.getNode());
                }
            }
        });
        if (requirements.affinity().isEmpty() && requirements.antiAffinity().isEmpty()) return;
        for (NodeInfo nodeInfo : clusterState.listNodeInfos()) {
            for (PodInfo pod : nodeInfo.getPods()) {
                if (isExcluded.test(pod) || pod.isPinRejected()) continue;
                // The DaemonSet controller pins a pod without checking that it fits, so the pod may never be bound.
                boolean isUnboundDaemonPod = pod.ownerKind() == PodInfo.OwnerKind.DAEMON
                        && pod.task() != null
                        && pod.getBinding() != BindingState.BOUND;
                if (!isUnboundDaemonPod) updateAffinityDomains(pod.namespace(), pod.labels(), nodeInfo.getNode());
                updateAntiAffinityDomains(pod.namespace(), pod.labels(), nodeInfo.getNode());
            }
        }
    }

    boolean hasActiveTerms() {
        return !requirements.affinity().isEmpty()
                || !antiAffinityDomains.isEmpty()
                || !existingAntiAffinityDomains.isEmpty();
    }

    void addTask(NodeProperties node) {
        updateAffinityDomains(requirements.namespace(), requirements.labels(), node);
        updateAntiAffinityDomains(requirements.namespace(), requirements.labels(), node);
    }

    @Nullable
    FilterFailure findFailure(NodeProperties node) {
        // As in kube-scheduler, the first pod that matches its own affinity terms may use any domain.
        boolean isFirstPod = matchesOwnAffinity && affinityDomains.isEmpty();
        for (AffinityTerm term : requirements.affinity()) {
            String domain = node.labels().get(term.topologyKey());
            if (domain == null || !(isFirstPod || affinityDomains.containsEntry(term.topologyKey(), domain))) {
                return Reason.POD_AFFINITY.toFailure();
            }
        }
        if (containsNode(antiAffinityDomains, node)) return Reason.POD_ANTI_AFFINITY.toFailure();
        return containsNode(existingAntiAffinityDomains, node) ? Reason.OTHERS_ANTI_AFFINITY.toFailure() : null;
    }

    private void updateAffinityDomains(String namespace, Map<String, String> labels, NodeProperties node) {
        if (matchesAllAffinityTerms(namespace, labels)) {
            requirements.affinity().forEach(term -> addDomain(affinityDomains, term, node));
        }
    }

    private void updateAntiAffinityDomains(String namespace, Map<String, String> labels, NodeProperties node) {
        for (AffinityTerm term : requirements.antiAffinity()) {
            if (matchesTerm(term, namespace, labels)) addDomain(antiAffinityDomains, term, node);
        }
    }

    private boolean matchesAllAffinityTerms(String namespace, Map<String, String> labels) {
        for (AffinityTerm term : requirements.affinity()) {
            if (!matchesTerm(term, namespace, labels)) return false;
        }
        return !requirements.affinity().isEmpty();
    }

    private boolean matchesTerm(AffinityTerm term, String namespace, Map<String, String> labels) {
        return term.matchesPod(namespace, clusterState.getNamespaceLabels(namespace), labels);
    }

    private static void addDomain(SetMultimap<String, String> domains, AffinityTerm term, NodeProperties node) {
        String domain = node.labels().get(term.topologyKey());
        if (domain != null) domains.put(term.topologyKey(), domain);
    }

    private static boolean containsNode(SetMultimap<String, String> domains, NodeProperties node) {
        if (domains.isEmpty()) return false;
        for (String topologyKey : domains.keySet()) {
            if (domains.containsEntry(topologyKey, node.labels().get(topologyKey))) return true;
        }
        return false;
    }
}
