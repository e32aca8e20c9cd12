package io.ecslike.plan;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Requirement;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.ContainerInstanceView;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.AffinityTranslation;
import io.ecslike.query.AttributeResolver;
import io.ecslike.spot.CapacityAllocation;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotRules;
import io.ecslike.state.ClusterState;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How a service's tasks are divided among capacity: spot and on-demand, its capacity providers, or all nodes as one
 * group.
 */
public sealed interface CapacityStrategy extends CapacityClassifier {
    static CapacityStrategy of(Workload service) {
        EffectiveRules rules = service.rules();
        SpotRules spotRules = rules.spot();
        if (spotRules != null && spotRules.enabled() && service instanceof ReplicaService replicaService) {
            return new SpotCapacity(
                    spotRules,
                    PoolRanking.of(spotRules, replicaService.spotPrices()),
                    CapacityAllocation.of(spotRules));
        }
        if (rules.providers().isEmpty()) return new UnpartitionedCapacity(spotRules != null);
        return new ProviderCapacity(
                rules.providers(),
                rules.attributes(),
                CapacityAllocation.of(rules.providers().stream()
                        .map(provider -> new CapacityAllocation.BaseAndWeight(provider.base(), provider.weight()))
                        .toList()));
    }

    CapacityAllocation allocation();

    String getCapacityName(int capacityIndex);

    /** Returns a selector for the nodes that belong to {@code capacityIndex}. */
    NodeSelector buildNodeSelector(int capacityIndex, Function<String, Set<String>> knownLabelValues);

    @Override
    default boolean isRanked() {
        return false;
    }

    @Override
    default int getRank(NodeProperties node) {
        return 0;
    }

    /** Returns the task count for each capacity index. All {@code tasks} must be on existing nodes. */
    default int[] countTasksByCapacity(Collection<PodInfo> tasks, ClusterState clusterState) {
        int[] taskCounts = new int[allocation().size()];
        for (PodInfo task : tasks) {
            int capacityIndex =
                    getCapacityIndex(clusterState.getNodeInfoOf(task).getNode());
            if (capacityIndex != NO_CAPACITY_INDEX) taskCounts[capacityIndex]++;
        }
        return taskCounts;
    }

    record UnpartitionedCapacity(boolean excludesSpot) implements CapacityStrategy {
        private static final CapacityAllocation SINGLE_CAPACITY_ALLOCATION =
                CapacityAllocation.of(List.of(new CapacityAllocation.BaseAndWeight(0, 1)));

        @Override
        public CapacityAllocation allocation() {
            return SINGLE_CAPACITY_ALLOCATION;
        }

        @Override
        public String getCapacityName(int capacityIndex) {
            return excludesSpot ? "on-demand" : "any";
        }

        @Override
        public int getCapacityIndex(NodeProperties node) {
            return excludesSpot && node.spot() ? NO_CAPACITY_INDEX : 0;
        }

        @Override
        public @Nullable String getRejectionReason(NodeProperties node) {
            return getCapacityIndex(node) == NO_CAPACITY_INDEX ? "spot, which is disabled" : null;
        }

        @Override
        public NodeSelector buildNodeSelector(int capacityIndex, Function<String, Set<String>> knownLabelValues) {
            return excludesSpot
                    ? AffinityTranslation.buildCapacityTypeSelector(false, knownLabelValues)
                    : NodeSelector.ANY;
        }
    }

    record SpotCapacity(SpotRules rules, PoolRanking ranking, CapacityAllocation allocation)
            implements CapacityStrategy {
        @Override
        public String getCapacityName(int capacityIndex) {
            return capacityIndex == CapacityAllocation.SPOT ? "spot" : "on-demand";
        }

        @Override
        public int getCapacityIndex(NodeProperties node) {
            if (!node.spot()) return CapacityAllocation.ON_DEMAND;
            return ranking.isUnlisted(SpotPool.of(node)) ? NO_CAPACITY_INDEX : CapacityAllocation.SPOT;
        }

        @Override
        public @Nullable String getRejectionReason(NodeProperties node) {
            if (getCapacityIndex(node) == NO_CAPACITY_INDEX) return "spot type not listed";
            return getRank(node) == PoolRanking.EXCLUDED_RANK ? "spot price not within maxPrice" : null;
        }

        @Override
        public boolean isRanked() {
            return true;
        }

        @Override
        public int getRank(NodeProperties node) {
            return node.spot() ? ranking.getRank(SpotPool.of(node)) : 0;
        }

        @Override
        public NodeSelector buildNodeSelector(int capacityIndex, Function<String, Set<String>> knownLabelValues) {
            NodeSelector capacityTypeSelector = AffinityTranslation.buildCapacityTypeSelector(
                    capacityIndex == CapacityAllocation.SPOT, knownLabelValues);
            if (capacityIndex != CapacityAllocation.SPOT || rules.types().isEmpty()) return capacityTypeSelector;
            List<String> instanceTypes =
                    rules.types().stream().map(SpotRules.InstanceTypeRule::name).toList();
            return capacityTypeSelector.and(NodeSelector.allOf(
                    new Requirement(NodeProperties.INSTANCE_TYPE_LABEL, Requirement.Operator.IN, instanceTypes)));
        }
    }

    /** Capacity divided among capacity providers. A node that matches several providers belongs to the first. */
    record ProviderCapacity(
            List<EffectiveRules.ResolvedCapacityProvider> providers,
            AttributeResolver attributes,
            CapacityAllocation allocation)
            implements CapacityStrategy {
        @Override
        public String getCapacityName(int capacityIndex) {
            return providers.get(capacityIndex).name();
        }

        @Override
        public int getCapacityIndex(NodeProperties node) {
            for (int capacityIndex = 0; capacityIndex < providers.size(); capacityIndex++) {
                if (providers.get(capacityIndex).nodeExpression().matches(ContainerInstanceView.of(node), attributes)) {
                    return capacityIndex;
                }
            }
            return NO_CAPACITY_INDEX;
        }

        @Override
        public @Nullable String getRejectionReason(NodeProperties node) {
            return getCapacityIndex(node) == NO_CAPACITY_INDEX ? "in none of the capacity providers" : null;
        }

        @Override
        public NodeSelector buildNodeSelector(int capacityIndex, Function<String, Set<String>> knownLabelValues) {
            return AffinityTranslation.of(providers.get(capacityIndex).nodeExpression(), attributes, knownLabelValues)
                    .selector();
        }
    }
}
