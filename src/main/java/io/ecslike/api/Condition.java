package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;

/** A status condition in the standard Kubernetes format. */
public record Condition(
        @JsonPropertyDescription("The type of the condition, such as Ready.") @Required @Size(min = 1, max = 316)
        String type,

        @JsonPropertyDescription("The status of the condition: True, False or Unknown.")
        @Required
        @Size(max = 7)
        @Pattern("^(True|False|Unknown)$")
        String status,

        @JsonPropertyDescription("A machine-readable CamelCase reason for the status.") @Required @Size(max = 1024)
        String reason,

        @JsonPropertyDescription("A human-readable explanation of the status.") @Required @Size(max = 32_768)
        String message,

        @JsonPropertyDescription("The time of the last status change, in RFC 3339 format.") @Required @Size(max = 64)
        String lastTransitionTime,

        @JsonPropertyDescription("The metadata.generation that the condition was computed from.")
        @Min(0)
        @Max(ApiConstants.MAX_GENERATION)
        long observedGeneration) {}
