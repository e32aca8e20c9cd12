package io.ecslike.plan;

import static java.util.stream.Collectors.joining;

import com.google.common.hash.Hashing;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.Constraints;
import io.ecslike.query.AffinityTranslation;
import io.ecslike.spot.SpotPool;
import io.ecslike.state.ClusterState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates a service's placement constraints and capacity strategy to node affinity, because node autoscalers read
 * only the pod spec.
 */
public final class AutoscalerAffinityBuilder {
    /** Limits pod size: the conjunction of two selectors has the product of their term counts. */
    private static final int MAX_SELECTOR_TERMS = 64;

    private static final NodeSelector UNSATISFIABLE_SELECTOR =
            NodeSelector.allOf(Requirement.ofValue(MetadataKeys.PREFIX + "no-acceptable-pool", "true"));

    private final Workload service;
    private final CapacityStrategy capacityStrategy;
    private final ClusterState clusterState;
    private final Supplier<Set<String>> instanceTypes;
    private final Map<Integer, NodeSelector> affinityByCapacityIndex = new HashMap<>();
    private final Map<String, TaskInfo.CapacityRequest> requestsByName = new HashMap<>();
    private @Nullable ConstraintAffinity newNodeAffinity;

    /**
     * The placement constraints as a node selector.
     *
     * @param inexactExpressions the memberOf expressions that {@code selector} approximates or omits
     */
    public record ConstraintAffinity(NodeSelector selector, List<String> inexactExpressions) {}

    AutoscalerAffinityBuilder(
            Workload service,
            CapacityStrategy capacityStrategy,
            ClusterState clusterState,
            Supplier<Set<String>> instanceTypes) {
        this.service = service;
        this.capacityStrategy = capacityStrategy;
        this.clusterState = clusterState;
        this.instanceTypes = instanceTypes;
    }

    /** Translates the constraints, expanding patterns over the label values of the existing nodes. */
    public ConstraintAffinity translateConstraints() {
        return translateConstraints(clusterState::getLabelValues);
    }

    /**
     * Returns the affinity for a task placed on {@code node}, or {@code NodeSelector.ANY} if the node does not match
     * it, because the kubelet would reject the pod.
     */
    NodeSelector buildAffinityForNode(NodeProperties node) {
        NodeSelector affinity = affinityByCapacityIndex.computeIfAbsent(
                capacityStrategy.getCapacityIndex(node),
                capacityIndex -> translateConstraints()
                        .selector()
                        .and(capacityStrategy.buildNodeSelector(capacityIndex, clusterState::getLabelValues)));
        return affinity.matches(node) ? affinity : NodeSelector.ANY;
    }

    public TaskInfo.CapacityRequest getCapacityRequest(int capacityIndex) {
        return getOrCreateRequest(
                capacityStrategy.getCapacityName(capacityIndex),
                () -> capacityStrategy.buildNodeSelector(capacityIndex, this::getPossibleLabelValues));
    }

    TaskInfo.CapacityRequest getCapacityRequest(SpotPool pool) {
        return getOrCreateRequest(formatRequestName(pool), () -> {
            List<Requirement> poolRequirements = new ArrayList<>();
            if (!pool.instanceType().isEmpty()) {
                poolRequirements.add(Requirement.ofValue(NodeProperties.INSTANCE_TYPE_LABEL, pool.instanceType()));
            }
            if (!pool.zone().isEmpty()) {
                poolRequirements.add(Requirement.ofValue(NodeProperties.ZONE_LABEL, pool.zone()));
            }
            return AffinityTranslation.buildCapacityTypeSelector(true, clusterState::getLabelValues)
                    .and(new NodeSelector(List.of(poolRequirements)));
        });
    }

    /** Returns a request that no autoscaler can satisfy, for a spot-only task that has no acceptable pool. */
    TaskInfo.CapacityRequest getUnsatisfiableRequest() {
        return getOrCreateRequest("no acceptable pool", () -> UNSATISFIABLE_SELECTOR);
    }

    static boolean isRequestingPool(PodInfo waitingPod, SpotPool pool) {
        TaskInfo.CapacityRequest capacityRequest = waitingPod.asTask().capacityRequest();
        return capacityRequest != null && capacityRequest.key().startsWith(formatRequestName(pool) + "#");
    }

    /**
     * Whether a new node in {@code pool} could satisfy the placement constraints and the pod's node and volume
     * selectors.
     */
    boolean isPoolCompatible(SpotPool pool, PodRequirements requirements) {
        return Stream.of(getNewNodeAffinity().selector(), requirements.nodeSelector(), requirements.volumeSelector())
                .allMatch(selector -> selector.terms().stream()
                        .anyMatch(term -> term.stream().allMatch(requirement -> isPoolCompatible(pool, requirement))));
    }

    private static boolean isPoolCompatible(SpotPool pool, Requirement requirement) {
        String value = switch (requirement.key()) {
            case NodeProperties.INSTANCE_TYPE_LABEL -> pool.instanceType();
            case NodeProperties.ZONE_LABEL -> pool.zone();
            default -> "";
        };
        return value.isEmpty() || requirement.matches(value);
    }

    private static String formatRequestName(SpotPool pool) {
        return "spot " + pool.getLabel();
    }

    /**
     * The request key hashes the selector and distinctInstance. Both are immutable on a pod, so a change requires a new
     * waiting pod.
     */
    private TaskInfo.CapacityRequest getOrCreateRequest(String name, Supplier<NodeSelector> capacitySelector) {
        return requestsByName.computeIfAbsent(name, _ -> {
            NodeSelector selector = getNewNodeAffinity().selector().and(capacitySelector.get());
            String hashInput = serializeTerms(selector) + " "
                    + service.rules().constraints().distinctInstance();
            return new TaskInfo.CapacityRequest(
                    name + "#" + Hashing.murmur3_32_fixed().hashUnencodedChars(hashInput), selector);
        });
    }

    /** Hashed into the asks-for annotation: any change to this format recreates every waiting pod on upgrade. */
    private static String serializeTerms(NodeSelector selector) {
        return selector.terms().stream()
                .map(term -> term.stream()
                        .map(AutoscalerAffinityBuilder::serializeRequirement)
                        .collect(joining(", ", "[", "]")))
                .collect(joining(", ", "[", "]"));
    }

    private static String serializeRequirement(Requirement requirement) {
        String operator = switch (requirement.operator()) {
            case IN -> "IN";
            case NOT_IN -> "NOT_IN";
            case EXISTS -> "EXISTS";
            case DOES_NOT_EXIST -> "DOES_NOT_EXIST";
            case GT -> "GT";
            case LT -> "LT";
        };
        return "Requirement[key=%s, operator=%s, values=[%s]]"
                .formatted(requirement.key(), operator, String.join(", ", requirement.values()));
    }

    private ConstraintAffinity getNewNodeAffinity() {
        if (newNodeAffinity == null) newNodeAffinity = translateConstraints(this::getPossibleLabelValues);
        return newNodeAffinity;
    }

    private ConstraintAffinity translateConstraints(Function<String, Set<String>> knownLabelValues) {
        NodeSelector selector = NodeSelector.ANY;
        List<String> inexactExpressions = new ArrayList<>();
        for (Constraints.MemberOf memberOf : service.rules().constraints().memberOf()) {
            AffinityTranslation translation = AffinityTranslation.of(
                    memberOf.expression(), service.rules().attributes(), knownLabelValues);
            boolean withinTermLimit =
                    selector.terms().size() * translation.selector().terms().size() <= MAX_SELECTOR_TERMS;
            if (withinTermLimit) selector = selector.and(translation.selector());
            if (!withinTermLimit || !translation.exact()) {
                inexactExpressions.add(memberOf.expression().getText());
            }
        }
        return new ConstraintAffinity(selector, inexactExpressions);
    }

    /**
     * Returns the values of {@code label} on existing nodes, plus the instance types or zones that only a new node
     * could have.
     */
    private Set<String> getPossibleLabelValues(String label) {
        Set<String> values = clusterState.getLabelValues(label);
        if (label.equals(NodeProperties.INSTANCE_TYPE_LABEL)) {
            values.addAll(instanceTypes.get());
            if (capacityStrategy instanceof CapacityStrategy.SpotCapacity spot) {
                spot.rules().types().forEach(type -> values.add(type.name()));
            }
        } else if (label.equals(NodeProperties.ZONE_LABEL) && service instanceof ReplicaService replicaService) {
            replicaService.spotPrices().quotes().keySet().forEach(pool -> values.add(pool.zone()));
            values.remove("");
        }
        return values;
    }
}
