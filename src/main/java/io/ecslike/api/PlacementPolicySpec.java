package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The defaults and requirements of a PlacementPolicy, and the namespaces that they apply to. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PlacementPolicySpec(
        @JsonPropertyDescription(
                "A label selector for the namespaces whose services this policy applies to. Defaults to all namespaces.")
        @Nullable
        NamespaceSelector namespaceSelector,

        @JsonPropertyDescription(
                "The precedence of this policy when several policies set the same field. The highest priority applies, and ties are resolved by policy name in ascending order. Defaults to 0.")
        @Min(Integer.MIN_VALUE)
        @Max(Integer.MAX_VALUE)
        @Nullable
        Integer priority,

        @JsonPropertyDescription(
                "The default values for REPLICA services that omit these fields. A field set on the service replaces the policy's entire field; the two are not merged.")
        @Nullable
        Defaults defaults,

        @JsonPropertyDescription(
                "The placement constraints added to every service in the selected namespaces. A service cannot override them.")
        @Size(max = PlacementConstraint.MAX)
        List<PlacementConstraint> requiredConstraints,

        @JsonPropertyDescription(
                "A map from ECS attribute name to the key of the node label that holds its value. Any other custom attribute is read from the node label of the same name.")
        @Size(max = 100)
        Map<String, String> attributes,

        @JsonPropertyDescription("The named groups of nodes that services can refer to in capacityProviderStrategy.")
        @Size(max = 100)
        @UniqueBy("name")
        List<CapacityProvider> capacityProviders,

        @JsonPropertyDescription(
                "The limits on moves, shared by all namespaces that this policy selects. A move replaces a running task with a new task on another node.")
        @Nullable
        MoveBudgetSpec moves) {

    public PlacementPolicySpec {
        requiredConstraints = requireNonNullElse(requiredConstraints, List.of());
        attributes = requireNonNullElse(attributes, Map.of());
        capacityProviders = requireNonNullElse(capacityProviders, List.of());
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record Defaults(
            @JsonPropertyDescription("The default for a service's placementStrategy.")
            @Size(max = PlacementStrategy.MAX)
            List<PlacementStrategy> placementStrategy,

            @JsonPropertyDescription("The default for a service's deploymentConfiguration.") @Nullable
            DeploymentConfiguration deploymentConfiguration,

            @JsonPropertyDescription("The default for a service's availabilityZoneRebalancing.") @Nullable
            EnabledState availabilityZoneRebalancing,

            @JsonPropertyDescription("The default for a service's strategyRebalancing.") @Nullable
            EnabledState strategyRebalancing,

            @JsonPropertyDescription(
                    "The default spot configuration for services that have no capacityProviderStrategy.")
            @Nullable
            SpotSpec spot) {

        public Defaults {
            placementStrategy = requireNonNullElse(placementStrategy, List.of());
        }
    }

    public record CapacityProvider(
            @JsonPropertyDescription(
                    "The name that services use in capacityProviderStrategy. It must consist of letters, digits, hyphens, underscores and dots.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.LABEL_VALUE)
            String name,

            @JsonPropertyDescription(
                    "The ECS cluster query language expression that selects the nodes of this capacity provider.")
            @Required
            @Size(min = 1, max = 2000)
            String expression) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record MoveBudgetSpec(
            @JsonPropertyDescription(
                    "The maximum number of moves in progress at the same time. A value of 0 pauses moves. Defaults to 5.")
            @Min(0)
            @Max(10_000)
            @Nullable
            Integer maxConcurrent,

            @JsonPropertyDescription(
                    "The minimum number of seconds that a task must run before it can be moved. Defaults to 300.")
            @Min(0)
            @Max(2_592_000)
            @Nullable
            Integer minTaskAgeSeconds) {}
}
