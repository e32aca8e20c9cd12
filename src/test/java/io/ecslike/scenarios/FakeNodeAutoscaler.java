package io.ecslike.scenarios;

import static java.util.stream.Collectors.toMap;

import io.ecslike.sandbox.InformerEventAdapter;
import io.ecslike.sandbox.PodPredicates;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A fake of the behaviour common to Karpenter and cluster-autoscaler: it handles only unbound pods with the
 * Unschedulable condition, ignores pods that select a host name, and reads only the first required node affinity term.
 */
final class FakeNodeAutoscaler implements AutoCloseable {
    /** The node labels for which each pod requires exactly one value, in the order of the pods. */
    final List<Map<String, String>> requestedLabels = new CopyOnWriteArrayList<>();

    private final SharedIndexInformer<Pod> informer;
    private final Set<String> handledPodUids = new HashSet<>();
    private final TestCluster cluster;
    private final List<SimulatedNode> availableNodes;

    /** Launches each of {@code availableNodes} at most once. */
    FakeNodeAutoscaler(TestCluster cluster, SimulatedNode... availableNodes) {
        this.cluster = cluster;
        this.availableNodes = new ArrayList<>(List.of(availableNodes));
        informer = cluster.getClient()
                .pods()
                .inNamespace(cluster.getNamespace())
                .inform(new InformerEventAdapter<>(this::handlePod, deletedPod -> {}));
    }

    private void handlePod(Pod pod) {
        boolean unschedulable = pod.getSpec().getNodeName() == null
                && PodPredicates.findCondition(pod, "PodScheduled")
                        .filter(condition -> "Unschedulable".equals(condition.getReason()))
                        .isPresent();
        if (!unschedulable || !handledPodUids.add(pod.getMetadata().getUid())) return;
        NodeSelectorTerm term = pod.getSpec()
                .getAffinity()
                .getNodeAffinity()
                .getRequiredDuringSchedulingIgnoredDuringExecution()
                .getNodeSelectorTerms()
                .getFirst();
        if (!term.getMatchFields().isEmpty()
                || term.getMatchExpressions().stream()
                        .anyMatch(requirement -> requirement.getKey().equals("kubernetes.io/hostname"))) {
            return;
        }
        requestedLabels.add(term.getMatchExpressions().stream()
                .filter(requirement -> requirement.getOperator().equals("In")
                        && requirement.getValues().size() == 1)
                .collect(toMap(
                        NodeSelectorRequirement::getKey,
                        requirement -> requirement.getValues().getFirst())));
        availableNodes.stream()
                .filter(node -> node.matchesTerm(term))
                .findFirst()
                .ifPresent(node -> {
                    availableNodes.remove(node);
                    cluster.getNodeManager().addNodes(node);
                });
    }

    /** Returns one entry per pod, such as "c5 us-east-1a", or "any" if the pod requires no instance type. */
    List<String> listRequestedPools() {
        return requestedLabels.stream()
                .map(labels -> labels.containsKey("node.kubernetes.io/instance-type")
                        ? labels.get("node.kubernetes.io/instance-type") + " " + labels.get(SimulatedNode.ZONE_LABEL)
                        : "any")
                .toList();
    }

    @Override
    public void close() {
        informer.close();
    }
}
