package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.model.annotation.SpecReplicas;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The desired state of a service. Fields that a policy can supply have no schema default. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@ValidationRule(
        value = "!has(self.spot) || !has(self.capacityProviderStrategy) || size(self.capacityProviderStrategy) == 0",
        fieldPath = ".spot",
        message = ServiceSpec.SPOT_OR_PROVIDERS)
@ValidationRule(
        value =
                "(has(self.placementConstraints) ? size(self.placementConstraints) : 0) + (has(self.taskDefinition.placementConstraints) ? size(self.taskDefinition.placementConstraints) : 0) <= "
                        + PlacementConstraint.MAX,
        fieldPath = ".placementConstraints",
        message = ServiceSpec.TOO_MANY_CONSTRAINTS)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR + "self.desiredCount == 1",
        fieldPath = ".desiredCount",
        message = ServiceSpec.NOT_FOR_DAEMON)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR + "!has(self.placementStrategy) || size(self.placementStrategy) == 0",
        fieldPath = ".placementStrategy",
        message = ServiceSpec.NOT_FOR_DAEMON)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR
                + "!has(self.capacityProviderStrategy) || size(self.capacityProviderStrategy) == 0",
        fieldPath = ".capacityProviderStrategy",
        message = ServiceSpec.NOT_FOR_DAEMON)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR + "!has(self.spot)",
        fieldPath = ".spot",
        message = ServiceSpec.NOT_FOR_DAEMON)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR + "self.?deploymentConfiguration.?maximumPercent.orValue(100) == 100",
        fieldPath = ".deploymentConfiguration.maximumPercent",
        message = ServiceSpec.DAEMON_MAXIMUM)
@ValidationRule(
        value = ServiceSpec.REPLICA_OR + "self.?deploymentConfiguration.?minimumHealthyPercent.orValue(0) < 100",
        fieldPath = ".deploymentConfiguration.minimumHealthyPercent",
        message = ServiceSpec.DAEMON_MINIMUM)
public record ServiceSpec(
        @JsonPropertyDescription(
                "The number of tasks to keep running. Each task is one pod. kubectl scale and autoscalers update this field. Omit it for a DAEMON service.")
        @SpecReplicas
        @Default("1")
        @Min(0)
        @Max(10_000)
        @Nullable
        Integer desiredCount,

        @JsonPropertyDescription(
                "The scheduling strategy of the service. REPLICA runs desiredCount tasks. DAEMON runs one task on every node that satisfies the placement constraints. As in ECS, this field is immutable.")
        @Default("REPLICA")
        @ValidationRule(value = "self == oldSelf", message = "cannot be changed; create a new service")
        @Nullable
        SchedulingStrategy schedulingStrategy,

        @JsonPropertyDescription(
                "The ECS task definition that each task runs. Changing any of its fields except placementConstraints starts a deployment.")
        @Required
        TaskDefinition taskDefinition,

        @JsonPropertyDescription(
                "A PodTemplateSpec for Kubernetes settings that have no ECS equivalent. Containers, environment variables, volumes, volume mounts and ports are merged by key with those of the task definition. A value set in both is rejected. Changing this field starts a deployment.")
        @SchemaFrom(type = PodTemplateSpec.class)
        @Nullable
        JsonNode podTemplate,

        @JsonPropertyDescription(
                "The ordered strategies that select a node from the feasible nodes. Each strategy keeps the best nodes and the next one breaks ties. Scale-in uses the same strategies with the opposite preference. Defaults to the PlacementPolicy's value, or else to spread by zone and then by instance.")
        @Size(max = PlacementStrategy.MAX)
        List<PlacementStrategy> placementStrategy,

        @JsonPropertyDescription(
                "The constraints that a node must satisfy to run a task, in addition to those of the task definition and of any PlacementPolicy.")
        @Size(max = PlacementConstraint.MAX)
        List<PlacementConstraint> placementConstraints,

        @JsonPropertyDescription(
                "The limits on the number of healthy and running tasks while tasks are replaced, and the circuit breaker settings. Defaults to the PlacementPolicy's value.")
        @Nullable
        DeploymentConfiguration deploymentConfiguration,

        @JsonPropertyDescription(
                "The number of seconds after a container starts during which a failing healthCheck does not restart it. A change applies only to new tasks. Defaults to 0.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        @Nullable
        Integer healthCheckGracePeriodSeconds,

        @JsonPropertyDescription(
                "The number of seconds that a task must be ready before it counts as healthy. Defaults to 0, or to 40 for a task with no health check or readiness gate.")
        @Min(0)
        @Max(86_400)
        @Nullable
        Integer minReadySeconds,

        @JsonPropertyDescription(
                "The number of seconds that a deployment may make no progress before the service's Stalled condition becomes True. Defaults to 600.")
        @Min(1)
        @Max(Integer.MAX_VALUE)
        @Nullable
        Integer progressDeadlineSeconds,

        @JsonPropertyDescription(
                "Whether running tasks are moved to balance the service across Availability Zones. As in ECS, this requires a REPLICA service whose first placement strategy is spread by zone, with maximumPercent above 100 and no placement constraint on the zone. Defaults to the PlacementPolicy's value, or else to ENABLED.")
        @Nullable
        EnabledState availabilityZoneRebalancing,

        @JsonPropertyDescription(
                "Whether running tasks are also moved to better satisfy the other placement strategies and to use cheaper spot capacity. Defaults to the PlacementPolicy's value, or else to DISABLED.")
        @Nullable
        EnabledState strategyRebalancing,

        @JsonPropertyDescription(
                "The configuration for running tasks on spot capacity, ranked by price. It cannot be combined with capacityProviderStrategy. Defaults to the PlacementPolicy's value.")
        @Nullable
        SpotSpec spot,

        @JsonPropertyDescription(
                "The capacity providers to distribute tasks across, first by base and then by weight. It cannot be combined with spot.")
        @Size(max = 20)
        @UniqueBy("capacityProvider")
        @ValidationRule(
                value = "self.filter(p, has(p.base) && p.base > 0).size() <= 1",
                message = CapacityProviderStrategyItem.ONE_BASE)
        @ValidationRule(
                value = "size(self) < 2 || self.exists(p, has(p.weight) && p.weight > 0)",
                message = CapacityProviderStrategyItem.SOME_WEIGHT)
        List<CapacityProviderStrategyItem> capacityProviderStrategy) {

    public static final String SPOT_OR_PROVIDERS = "set either spot or capacityProviderStrategy, not both";
    public static final String TOO_MANY_CONSTRAINTS =
            "a service and its task definition may have 10 constraints between them";
    public static final String NOT_FOR_DAEMON =
            "leave this out of a DAEMON service, which runs one task on every node that meets its constraints";
    public static final String DAEMON_MAXIMUM = "must be 100 for a DAEMON service";
    public static final String DAEMON_MINIMUM =
            "must be below 100 for a DAEMON service, or no task could ever be replaced";
    static final String REPLICA_OR = "self.schedulingStrategy != 'DAEMON' || ";

    public enum SchedulingStrategy {
        REPLICA,
        DAEMON
    }

    public ServiceSpec {
        podTemplate = podTemplate == null || podTemplate.isNull() ? null : podTemplate;
        placementStrategy = requireNonNullElse(placementStrategy, List.of());
        placementConstraints = requireNonNullElse(placementConstraints, List.of());
        capacityProviderStrategy = requireNonNullElse(capacityProviderStrategy, List.of());
    }

    public int desiredCountOrDefault() {
        return requireNonNullElse(desiredCount, 1);
    }

    @JsonIgnore
    public boolean isDaemon() {
        return schedulingStrategy == SchedulingStrategy.DAEMON;
    }

    public Duration progressDeadline() {
        return Duration.ofSeconds(requireNonNullElse(progressDeadlineSeconds, 600));
    }

    public Duration gracePeriod() {
        return Duration.ofSeconds(requireNonNullElse(healthCheckGracePeriodSeconds, 0));
    }

    /**
     * Returns {@code minReadySeconds}, which defaults to 0 if the pod has a health check or readiness gate and to 40
     * otherwise.
     */
    public Duration resolveMinReadyDuration(boolean hasHealthCheck) {
        return Duration.ofSeconds(requireNonNullElse(minReadySeconds, hasHealthCheck ? 0 : 40));
    }
}
