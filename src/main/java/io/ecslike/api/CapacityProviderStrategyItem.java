package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** One item of a capacity provider strategy. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record CapacityProviderStrategyItem(
        @JsonPropertyDescription(
                "The name of a capacity provider defined in a PlacementPolicy, or else the name of a Karpenter, EKS, GKE or AKS node pool.")
        @Required
        @Size(max = 63)
        @Pattern(ApiConstants.LABEL_VALUE)
        String capacityProvider,

        @JsonPropertyDescription(
                "The minimum number of tasks to run on this provider before weights apply. Only one provider may have a base. Defaults to 0.")
        @Min(0)
        @Max(100_000)
        @Nullable
        Integer base,

        @JsonPropertyDescription(
                "The relative share of tasks that this provider receives after the base is satisfied. Defaults to 0. If only one provider is listed, it receives all tasks.")
        @Min(0)
        @Max(1000)
        @Nullable
        Integer weight) {

    public static final String ONE_BASE = "only one provider may have a base";
    public static final String SOME_WEIGHT = "at least one provider needs a weight above 0";
}
