package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The effective rules of a service after its policies are applied. They stay in force while its spec or a policy is invalid. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record RulesStatus(
        @JsonPropertyDescription("The effective placement strategies, in evaluation order.") @Size(max = 5)
        List<String> placementStrategy,

        @JsonPropertyDescription(
                "The effective placement constraints. A constraint required by a PlacementPolicy includes the name of that policy.")
        @Size(max = ServiceStatus.MAX_ENTRIES)
        List<String> placementConstraints,

        @JsonPropertyDescription("The percentage of desiredCount that must stay healthy while tasks are replaced.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int minimumHealthyPercent,

        @JsonPropertyDescription("The percentage of desiredCount that may run at the same time.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int maximumPercent,

        @JsonPropertyDescription("The number of seconds that a task must be ready before it counts as healthy.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int minReadySeconds,

        @JsonPropertyDescription("Whether the deployment circuit breaker is enabled.")
        boolean circuitBreaker,

        @JsonPropertyDescription("Whether a deployment that triggers the circuit breaker is rolled back.")
        boolean rollback,

        @JsonPropertyDescription("Whether running tasks are moved to balance the service across Availability Zones.")
        boolean availabilityZoneRebalancing,

        @JsonPropertyDescription(
                "Whether running tasks are moved to better satisfy the placement strategies other than zone spread.")
        boolean strategyRebalancing,

        @JsonPropertyDescription(
                "The maximum number of moves in progress at the same time, across all namespaces that share this limit.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int maxConcurrentMoves,

        @JsonPropertyDescription("The minimum number of seconds that a task must run before it can be moved.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int minTaskAgeSeconds,

        @JsonPropertyDescription(
                "The fields whose values come from a PlacementPolicy. All other values come from the service's spec or from built-in defaults.")
        @Size(max = ServiceStatus.MAX_ENTRIES)
        List<RuleSource> sources,

        @JsonPropertyDescription("The effective spot configuration, with defaults applied.") @Nullable
        SpotSpec spot,

        @JsonPropertyDescription(
                "The capacity providers of the service's capacityProviderStrategy, with the nodes that each one selects.")
        @Size(max = ServiceStatus.MAX_ENTRIES)
        List<ResolvedProvider> capacityProviders,

        @JsonPropertyDescription(
                "A map from ECS attribute name to the key of the node label that a PlacementPolicy maps it to.")
        @Size(max = ServiceStatus.MAX_ENTRIES)
        Map<String, String> attributes,

        @JsonPropertyDescription(
                "Whether this object holds every effective rule. Only then can the operator place tasks by it after a restart, while the spec or a policy is invalid.")
        boolean complete) {

    public RulesStatus {
        placementStrategy = requireNonNullElse(placementStrategy, List.of());
        placementConstraints = requireNonNullElse(placementConstraints, List.of());
        sources = requireNonNullElse(sources, List.of());
        capacityProviders = requireNonNullElse(capacityProviders, List.of());
        attributes = requireNonNullElse(attributes, Map.of());
    }

    public record ResolvedProvider(
            @JsonPropertyDescription("The name of the capacity provider.") @Size(max = 255)
            String name,

            @JsonPropertyDescription("The ECS cluster query language expression that selects its nodes.")
            @Size(max = 4096)
            String expression,

            @JsonPropertyDescription("The minimum number of tasks that run on it.") @Min(0) @Max(Integer.MAX_VALUE)
            int base,

            @JsonPropertyDescription("Its relative share of the tasks beyond the base.") @Min(0) @Max(Integer.MAX_VALUE)
            int weight) {}

    public record RuleSource(
            @JsonPropertyDescription("The name of the field whose value comes from a policy.") @Size(max = 512)
            String field,

            @JsonPropertyDescription("The name of the PlacementPolicy that supplies the value.") @Size(max = 4096)
            String policy) {}
}
