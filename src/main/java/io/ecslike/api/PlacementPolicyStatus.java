package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import java.util.List;

/** Reports whether a PlacementPolicy is valid. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PlacementPolicyStatus(
        @JsonPropertyDescription(
                "The metadata.generation that this status describes. It is -1 until the operator first reconciles the policy.")
        @Min(-1)
        @Max(ApiConstants.MAX_GENERATION)
        long observedGeneration,

        @JsonPropertyDescription(
                "The conditions of the policy. Ready reports whether the policy is valid, and its message names any invalid field.")
        @Size(max = 16)
        @UniqueBy("type")
        List<Condition> conditions) {

    public PlacementPolicyStatus {
        conditions = requireNonNullElse(conditions, List.of());
    }
}
