package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import org.jspecify.annotations.Nullable;

/** The task count limits and circuit breaker settings that apply while tasks are replaced. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record DeploymentConfiguration(
        @JsonPropertyDescription(
                "The minimum number of tasks that must stay healthy while tasks are replaced, as a percentage of desiredCount, rounded up. Defaults to 100, or to 0 for a DAEMON service.")
        @Min(0)
        @Max(100)
        @Nullable
        Integer minimumHealthyPercent,

        @JsonPropertyDescription(
                "The maximum number of tasks that may run at the same time, as a percentage of desiredCount, rounded down. Defaults to 200, or to 100 for a DAEMON service.")
        @Min(100)
        @Max(10_000)
        @Nullable
        Integer maximumPercent,

        @JsonPropertyDescription(
                "The circuit breaker, which marks a deployment as failed when its tasks fail repeatedly.")
        @Nullable
        CircuitBreaker deploymentCircuitBreaker) {

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record CircuitBreaker(
            @JsonPropertyDescription("Whether repeated task failures mark the deployment as failed. Defaults to false.")
            @Nullable
            Boolean enable,

            @JsonPropertyDescription(
                    "Whether a failed deployment is rolled back to the last successful revision, which then runs until the spec changes. Defaults to false.")
            @Nullable
            Boolean rollback) {}
}
