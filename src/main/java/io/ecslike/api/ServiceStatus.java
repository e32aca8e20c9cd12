package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.model.annotation.LabelSelector;
import io.fabric8.kubernetes.model.annotation.StatusReplicas;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The observed state of a service, including the state that the operator restores after a restart. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ServiceStatus(
        @JsonPropertyDescription(
                "The metadata.generation that this status describes. It is -1 until the operator first reconciles the service.")
        @Min(-1)
        @Max(ApiConstants.MAX_GENERATION)
        long observedGeneration,

        @JsonPropertyDescription("The number of tasks that should be running.") @Min(0) @Max(Integer.MAX_VALUE)
        int desiredCount,

        @JsonPropertyDescription("The number of running tasks.") @Min(0) @Max(Integer.MAX_VALUE)
        int runningCount,

        @JsonPropertyDescription("The number of tasks that are starting or waiting for a node.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int pendingCount,

        @JsonPropertyDescription("The number of tasks that have been ready for at least minReadySeconds.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int healthyCount,

        @JsonPropertyDescription(
                "The number of pods that match selector. Autoscalers read it through the scale subresource.")
        @StatusReplicas
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int replicas,

        @JsonPropertyDescription(
                "The label selector for tasks that are assigned to a node. Autoscalers read it through the scale subresource.")
        @LabelSelector
        @Size(max = 1024)
        @Nullable
        String selector,

        @JsonPropertyDescription("The number of tasks in each Availability Zone.") @Size(max = MAX_ENTRIES)
        List<TaskCount> zones,

        @JsonPropertyDescription("The number of tasks on spot nodes and on on-demand nodes.") @Size(max = 2)
        List<TaskCount> capacityTypes,

        @JsonPropertyDescription("The revisions that currently have tasks, with the PRIMARY revision first.")
        @Size(max = MAX_ENTRIES)
        List<DeploymentStatus> deployments,

        @JsonPropertyDescription("The progress of the deployment of the revision in the spec.") @Nullable
        RolloutStatus rollout,

        @JsonPropertyDescription(
                "The effective placement and deployment rules, after policies and defaults are applied.")
        @Nullable
        RulesStatus rules,

        @JsonPropertyDescription(
                "The ranking of spot pools and the state of fallback to on-demand capacity. A spot pool is one instance type in one zone.")
        @Nullable
        SpotStatus spot,

        @JsonPropertyDescription(
                "The reasons that tasks are waiting or that the operator is not acting on them, in order of importance.")
        @Size(max = 16)
        List<Notice> notices,

        @JsonPropertyDescription(
                "The conditions of the service: Ready, Reconciling, Stalled and, for a service that uses spot, PricesKnown. Their messages explain why tasks are waiting.")
        @Size(max = 16)
        @UniqueBy("type")
        List<Condition> conditions) {

    /** Status lists are truncated to this length. */
    public static final int MAX_ENTRIES = 100;

    public ServiceStatus {
        zones = requireNonNullElse(zones, List.of());
        capacityTypes = requireNonNullElse(capacityTypes, List.of());
        deployments = requireNonNullElse(deployments, List.of());
        notices = requireNonNullElse(notices, List.of());
        conditions = requireNonNullElse(conditions, List.of());
    }

    /** Whether {@code after} lacks a part of {@code before} that the operator never removes. */
    public static boolean isCleared(@Nullable ServiceStatus before, @Nullable ServiceStatus after) {
        if (before == null) return false;
        return after == null
                || (before.rollout != null && after.rollout == null)
                || (before.rules != null && after.rules == null)
                || (!before.conditions.isEmpty() && after.conditions.isEmpty());
    }

    public record TaskCount(
            @JsonPropertyDescription("The name of the Availability Zone or capacity type.") @Size(max = 63)
            String name,

            @JsonPropertyDescription("The number of tasks in this zone or on this capacity type.")
            @Min(0)
            @Max(Integer.MAX_VALUE)
            int count) {}

    public record DeploymentStatus(
            @JsonPropertyDescription(
                    "The hash of the task definition and pod template. It matches the pod label ecslike.io/revision.")
            @Size(max = 63)
            String revision,

            @JsonPropertyDescription(
                    "The status of the revision: PRIMARY for the revision that all tasks should run, and ACTIVE for any other.")
            @Size(max = 16)
            String status,

            @JsonPropertyDescription("The number of running tasks of this revision.") @Min(0) @Max(Integer.MAX_VALUE)
            int runningCount,

            @JsonPropertyDescription("The number of tasks of this revision that are starting or waiting for a node.")
            @Min(0)
            @Max(Integer.MAX_VALUE)
            int pendingCount,

            @JsonPropertyDescription("The number of healthy tasks of this revision.") @Min(0) @Max(Integer.MAX_VALUE)
            int healthyCount) {}

    public record Notice(
            @JsonPropertyDescription("A machine-readable CamelCase reason for the notice.") @Size(max = 64)
            String reason,

            @JsonPropertyDescription("A human-readable explanation of the notice.") @Size(max = 4096)
            String message) {}
}
