package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The current prices of a SpotMarket. They are retained across failed fetches and operator restarts. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record SpotMarketStatus(
        @JsonPropertyDescription(
                "The metadata.generation that this status describes. It is -1 until the operator first reconciles the market.")
        @Min(-1)
        @Max(ApiConstants.MAX_GENERATION)
        long observedGeneration,

        @JsonPropertyDescription("The spot prices that the operator currently uses.")
        @Size(max = SpotMarketSpec.MAX_PRICES)
        List<Price> prices,

        @JsonPropertyDescription("The time of the last successful price fetch, in RFC 3339 format.")
        @Size(max = 64)
        @Nullable
        String lastFetchTime,

        @JsonPropertyDescription(
                "The conditions of the market. Ready reports whether the prices are current, and its message explains any failure.")
        @Size(max = 16)
        @UniqueBy("type")
        List<Condition> conditions) {

    public SpotMarketStatus {
        prices = requireNonNullElse(prices, List.of());
        conditions = requireNonNullElse(conditions, List.of());
    }

    public record Price(
            @JsonPropertyDescription("The instance type that the price applies to.") @Required @Size(max = 63)
            String instanceType,

            @JsonPropertyDescription("The Availability Zone that the price applies to.") @Required @Size(max = 63)
            String zone,

            @JsonPropertyDescription("The spot price per instance-hour.") @Required @Min(0)
            BigDecimal price,

            @JsonPropertyDescription("The time at which the price changed to this value, in RFC 3339 format.")
            @Required
            @Size(max = 64)
            String since) {}
}
