package io.ecslike.simulation;

import static java.util.stream.Collectors.toSet;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.TopologySpread;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.ContainerInstanceView;
import io.ecslike.plan.Workload;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.ContainerInstance;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A simple, independent implementation of the placement filters, used as the test oracle for the planner's NodeFilter.
 */
record ReferenceFilter(
        Map<String, NodeProperties> nodes, List<PodInfo> pods, Workload service, PodRequirements requirements) {
    private record ReferenceInstance(NodeProperties node, Set<String> groups, int runningTasksCount)
            implements ContainerInstance {}

    /** Retains only the pods that reserve node capacity. */
    ReferenceFilter {
        pods = pods.stream()
                .filter(pod -> !pod.isTerminated() && pod.node() != null && nodes.containsKey(pod.node()))
                .toList();
    }

    static boolean matchesSelectorAndTaints(PodRequirements requirements, NodeProperties node) {
        return requirements.nodeSelector().matches(node) && toleratesTaints(requirements, node);
    }

    /** Returns whether {@code node} satisfies the memberOf constraints that apply for a task's entire lifetime. */
    static boolean satisfiesMemberOf(EffectiveRules rules, NodeProperties node) {
        return rules.constraints().memberOf().stream()
                .map(Constraints.MemberOf::expression)
                .allMatch(expression -> expression.isCheckedAtPlacementOnly()
                        || expression.matches(ContainerInstanceView.of(node), rules.attributes()));
    }

    /** Returns the first failing filter among those that no additional pod could satisfy, or null if all pass. */
    String findFailure(NodeProperties node) {
        if (node == null || !node.isReady() || node.isDraining()) return "is missing, not Ready or draining";
        if (!matchesSelectorAndTaints(requirements, node)) {
            return "does not match the template's node selector or tolerations";
        }
        if (!satisfiesMemberOf(service.rules(), node)) return "does not meet memberOf";
        if (!FakeCluster.canFitOnNode(PodInfo.Reservation.of(requirements), node, listPodsOnNode(node))) {
            return "has insufficient capacity";
        }
        if (service.rules().constraints().distinctInstance()
                && listPodsOnNode(node).stream().anyMatch(this::isServiceTask)) {
            return "does not meet distinctInstance";
        }
        for (PodInfo otherPod : pods) {
            if (requirements.antiAffinity().stream()
                            .anyMatch(term -> matchesTermInDomain(term, otherPod.labels(), otherPod, node))
                    || otherPod.reservation().antiAffinity().stream()
                            .anyMatch(term -> matchesTermInDomain(term, requirements.labels(), otherPod, node))) {
                return "does not meet an anti-affinity";
            }
        }
        return null;
    }

    /** Like {@link #findFailure}, for the filters whose result is valid only if every pod is known. */
    String findInterPodFailure(NodeProperties node) {
        List<PodInfo> tasks = listPodsOnNode(node).stream()
                .filter(pod -> pod.task() != null && pod.isActive())
                .toList();
        ReferenceInstance instance = new ReferenceInstance(
                node,
                tasks.stream().map(pod -> "service:" + pod.asTask().service()).collect(toSet()),
                (int) tasks.stream()
                        .filter(pod -> pod.ownerKind() == PodInfo.OwnerKind.REPLICA)
                        .count());
        for (Constraints.MemberOf memberOf : service.rules().constraints().memberOf()) {
            if (!memberOf.expression().matches(instance, service.rules().attributes())) return "does not meet memberOf";
        }
        List<PodInfo> boundPods = pods.stream()
                .filter(pod -> pod.ownerKind() != PodInfo.OwnerKind.DAEMON || FakeCluster.isBound(pod))
                .toList();
        for (AffinityTerm term : requirements.affinity()) {
            boolean isFirstMatchingPod = term.podSelector().matches(requirements.labels())
                    && boundPods.stream().noneMatch(pod -> term.podSelector().matches(pod.labels()));
            if (!isFirstMatchingPod
                    && boundPods.stream().noneMatch(pod -> matchesTermInDomain(term, pod.labels(), pod, node))) {
                return "does not meet a pod affinity";
            }
        }
        return requirements.topologySpreads().stream().allMatch(spread -> satisfiesSpread(spread, node))
                ? null
                : "does not meet a topology spread";
    }

    private boolean satisfiesSpread(TopologySpread spread, NodeProperties candidate) {
        // Spot rules and capacity providers restrict the topology domains, which this class does not reimplement.
        if (service.rules().findEnabledSpotRules() != null
                || !service.rules().providers().isEmpty()) {
            return true;
        }
        Map<String, Long> podCountByDomain = new HashMap<>();
        for (NodeProperties node : nodes.values()) {
            if (!requirements.nodeSelector().matches(node)
                    || !satisfiesMemberOf(service.rules(), node)
                    || isExcludedSpotNode(service.rules(), node)
                    || (spread.honoursTaints() && !toleratesTaints(requirements, node))) {
                continue;
            }
            long podCount = listPodsOnNode(node).stream()
                    .filter(pod -> pod.isActive() && spread.podSelector().matches(pod.labels()))
                    .count();
            podCountByDomain.merge(node.labels().get(spread.topologyKey()), podCount, Long::sum);
        }
        return podCountByDomain.get(candidate.labels().get(spread.topologyKey()))
                        + 1
                        - Collections.min(podCountByDomain.values())
                <= spread.maxSkew();
    }

    /** Explicitly disabled spot excludes spot nodes; absent spot rules do not. */
    static boolean isExcludedSpotNode(EffectiveRules rules, NodeProperties node) {
        return node.spot() && rules.spot() != null && rules.findEnabledSpotRules() == null;
    }

    private static boolean toleratesTaints(PodRequirements requirements, NodeProperties node) {
        return node.taints().stream()
                .allMatch(taint ->
                        requirements.tolerations().stream().anyMatch(toleration -> toleration.tolerates(taint)));
    }

    /**
     * Returns whether {@code term} selects {@code labels}, and {@code pod} is in the same topology domain as {@code
     * node}.
     */
    private boolean matchesTermInDomain(
            AffinityTerm term, Map<String, String> labels, PodInfo pod, NodeProperties node) {
        String topologyKey = term.topologyKey();
        return term.podSelector().matches(labels)
                && node.labels()
                        .get(topologyKey)
                        .equals(nodes.get(pod.node()).labels().get(topologyKey));
    }

    private boolean isServiceTask(PodInfo pod) {
        return pod.isActive()
                && pod.task() != null
                && pod.asTask().service().equals(service.id().name());
    }

    private List<PodInfo> listPodsOnNode(NodeProperties node) {
        return pods.stream().filter(pod -> pod.node().equals(node.name())).toList();
    }
}
