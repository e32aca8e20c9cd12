package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** The state of the latest deployment. The operator restores it after a restart. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record RolloutStatus(
        @JsonPropertyDescription("The hash of the revision that this deployment rolls out.") @Required @Size(max = 63)
        String revision,

        @JsonPropertyDescription(
                "The state of the deployment. FAILED means that the circuit breaker was triggered. ROLLED_BACK means that it was triggered and lastGoodRevision runs until the task definition or pod template changes.")
        @Required
        State state,

        @JsonPropertyDescription(
                "The most recent revision that reached a steady state, with all desired tasks healthy.")
        @Size(max = 63)
        @Nullable
        String lastGoodRevision,

        @JsonPropertyDescription("The time at which the deployment started, in RFC 3339 format.")
        @Required
        @Size(max = 64)
        String startedAt,

        @JsonPropertyDescription(
                "The last time that the number of healthy tasks of this revision increased, in RFC 3339 format.")
        @Required
        @Size(max = 64)
        String progressAt,

        @JsonPropertyDescription(
                "The highest number of healthy tasks of this revision observed while the deployment is in progress.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int reachedCount,

        @JsonPropertyDescription(
                "The number of tasks of older revisions that were stopped before their replacements were available.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int stoppedEarlyCount,

        @JsonPropertyDescription(
                "The number of tasks of this revision that exited on their own, excluding tasks that a node rejected or evicted.")
        @Min(0)
        @Max(Integer.MAX_VALUE)
        int endedCount,

        @JsonPropertyDescription("The reason that the deployment failed.") @Size(max = 4096) @Nullable
        String cause) {

    public enum State {
        IN_PROGRESS,
        COMPLETED,
        FAILED,
        ROLLED_BACK
    }
}
