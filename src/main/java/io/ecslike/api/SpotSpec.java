package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The spot configuration of a service, before defaults are applied. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SpotSpec(
        @JsonPropertyDescription(
                "Whether the service uses spot capacity. If false, tasks are not placed on spot nodes, regardless of the PlacementPolicy's default. Defaults to true.")
        @Nullable
        Boolean enabled,

        @JsonPropertyDescription(
                "The name of the SpotMarket that supplies prices. Defaults to the SpotMarket named default.")
        @Size(min = 1, max = 253)
        @Nullable
        String market,

        @JsonPropertyDescription(
                "The spot instance types that tasks may run on. The type with the lowest price multiplied by selectionFactor is preferred. Omit the list to allow any type.")
        @Size(min = 1, max = 100)
        @UniqueBy("name")
        @Nullable
        List<InstanceType> instanceTypes,

        @JsonPropertyDescription("The number of tasks that always run on on-demand capacity. Defaults to 0.")
        @Min(0)
        @Max(10_000)
        @Nullable
        Integer onDemandBase,

        @JsonPropertyDescription(
                "The percentage of the tasks beyond onDemandBase that run on on-demand capacity. Defaults to 0.")
        @Min(0)
        @Max(100)
        @Nullable
        Integer onDemandPercentage,

        @JsonPropertyDescription(
                "The behaviour when no spot capacity is available. ON_DEMAND places tasks on on-demand nodes, and WAIT leaves them pending. Defaults to ON_DEMAND.")
        @Nullable
        Fallback fallback,

        @JsonPropertyDescription(
                "The number of seconds that a task waits for spot capacity before it uses free capacity on on-demand nodes. Defaults to 120.")
        @Min(0)
        @Max(86_400)
        @Nullable
        Integer fallbackAfterSeconds,

        @JsonPropertyDescription(
                "The number of seconds that a task waits for a new node in one spot pool (an instance type in a zone) before it requests the next pool. Defaults to 180.")
        @Min(1)
        @Max(86_400)
        @Nullable
        Integer poolTimeoutSeconds) {

    public enum Fallback {
        ON_DEMAND,
        WAIT
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record InstanceType(
            @JsonPropertyDescription("The instance type, such as m5.large.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.LABEL_VALUE)
            String name,

            @JsonPropertyDescription(
                    "The multiplier applied to the price when instance types are ranked. A value below 1 favours this type. Defaults to 1.")
            @Min(value = 0, inclusive = false)
            @Nullable
            BigDecimal selectionFactor,

            @JsonPropertyDescription(
                    "The maximum hourly price for this type, compared before selectionFactor is applied. By default there is no limit.")
            @Min(value = 0, inclusive = false)
            @Nullable
            BigDecimal maxPrice) {}
}
