package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.intern;
import static io.ecslike.validation.NullSafeFields.internString;
import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeProperties.DrainState;
import io.ecslike.model.Taint;
import io.ecslike.query.AttributeResolver;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeCondition;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Converts a Kubernetes node to {@link NodeProperties}. */
public final class NodeConverter {
    private static final String PODS = "pods";
    private static final Set<String> HARD_EFFECTS = Set.of("NoSchedule", "NoExecute");

    private static final Set<String> INTERRUPTION_TAINTS =
            Set.of("aws-node-termination-handler/spot-itn", "cloud.google.com/impending-node-termination");

    /** These taints also mark normal scale-down and maintenance, so they do not indicate a spot interruption. */
    private static final Set<String> REMOVAL_TAINTS = Set.of(
            "node.kubernetes.io/unschedulable",
            "ToBeDeletedByClusterAutoscaler",
            "karpenter.sh/disrupted",
            "aws-node-termination-handler/rebalance-recommendation",
            "aws-node-termination-handler/scheduled-maintenance",
            "aws-node-termination-handler/asg-lifecycle-termination",
            "remediator.kubernetes.azure.com/unschedulable");

    private NodeConverter() {}

    /** A node without a Ready condition is treated as not ready. */
    public static NodeProperties of(Node node) {
        ObjectMeta metadata = requireNonNullElseGet(node.getMetadata(), ObjectMeta::new);
        NodeSpec spec = requireNonNullElseGet(node.getSpec(), NodeSpec::new);
        NodeStatus status = requireNonNullElseGet(node.getStatus(), NodeStatus::new);

        String name = internString(metadata.getName());
        Map<String, String> labels = NullSafeFields.internLabels(metadata.getLabels());
        List<Taint> taints = getHardTaints(spec);
        ResourceList allocatable = ResourceList.of(
                NullSafeFields.emptyMapIfNull(status.getAllocatable()).isEmpty()
                        ? status.getCapacity()
                        : status.getAllocatable());
        int maxPods = (int) Math.min(allocatable.getRoundedAmount(PODS), Integer.MAX_VALUE);
        Instant createdAt = NullSafeFields.parseTimestamp(metadata.getCreationTimestamp(), Instant.EPOCH);
        NodeCondition readyCondition = listNonNull(status.getConditions()).stream()
                .filter(condition -> "Ready".equals(condition.getType()))
                .findFirst()
                .orElseGet(NodeCondition::new);
        return new NodeProperties(
                name,
                labels,
                taints,
                intern(allocatable
                        .retainResources(resource -> !resource.equals(PODS))
                        .toResources()),
                maxPods,
                parseInstanceId(emptyIfNull(spec.getProviderID()), name),
                status.getNodeInfo() == null
                        ? ""
                        : internString(status.getNodeInfo().getKubeletVersion()),
                createdAt,
                "True".equalsIgnoreCase(readyCondition.getStatus())
                        ? null
                        : NullSafeFields.parseTimestamp(readyCondition.getLastTransitionTime(), createdAt),
                AttributeResolver.isSpot(labels),
                getDrainState(metadata, spec, taints));
    }

    private static List<Taint> getHardTaints(NodeSpec spec) {
        return intern(listNonNull(spec.getTaints()).stream()
                .filter(taint -> HARD_EFFECTS.contains(emptyIfNull(taint.getEffect())))
                .map(taint -> new Taint(emptyIfNull(taint.getKey()), emptyIfNull(taint.getValue()), taint.getEffect()))
                .toList());
    }

    private static String parseInstanceId(String providerId, String name) {
        String id = providerId.substring(providerId.lastIndexOf('/') + 1);
        return id.isEmpty() ? name : id;
    }

    private static DrainState getDrainState(ObjectMeta metadata, NodeSpec spec, List<Taint> hardTaints) {
        // The termination handler can be configured to use PreferNoSchedule, so an interruption taint counts with any
        // effect.
        if (listNonNull(spec.getTaints()).stream()
                .anyMatch(taint -> INTERRUPTION_TAINTS.contains(emptyIfNull(taint.getKey())))) {
            return DrainState.INTERRUPTED;
        }
        boolean draining = Boolean.TRUE.equals(spec.getUnschedulable())
                || metadata.getDeletionTimestamp() != null
                || hardTaints.stream().anyMatch(taint -> REMOVAL_TAINTS.contains(taint.key()));
        return draining ? DrainState.DRAINING : DrainState.NONE;
    }
}
