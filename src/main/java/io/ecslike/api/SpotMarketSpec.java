package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The price source of a SpotMarket. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(value = "has(self.prices) != has(self.ec2)", message = SpotMarketSpec.ONE_SOURCE)
public record SpotMarketSpec(
        @JsonPropertyDescription("A static list of spot prices. Set exactly one of prices and ec2.")
        @Size(min = 1, max = SpotMarketSpec.MAX_PRICES)
        @UniqueBy({"instanceType", "zone"})
        @Nullable
        List<Price> prices,

        @JsonPropertyDescription(
                "The settings for polling the EC2 spot price history for the instance types that services use. Set exactly one of prices and ec2.")
        @Nullable
        Ec2 ec2) {

    public static final int MAX_PRICES = 10_000;
    public static final String ONE_SOURCE = "set exactly one of prices and ec2";

    public record Price(
            @JsonPropertyDescription("The instance type, such as m5.large.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.LABEL_VALUE)
            String instanceType,

            @JsonPropertyDescription("The Availability Zone, such as us-east-1a.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.LABEL_VALUE)
            String zone,

            @JsonPropertyDescription("The spot price per instance-hour.") @Required @Min(value = 0, inclusive = false)
            BigDecimal price) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record Ec2(
            @JsonPropertyDescription("The AWS region, such as us-east-1.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.DNS_LABEL)
            String region,

            @JsonPropertyDescription("The number of seconds between price fetches. Defaults to 300.")
            @Min(1)
            @Max(86_400)
            @Nullable
            Integer refreshSeconds) {

        public Duration refreshInterval() {
            return Duration.ofSeconds(requireNonNullElse(refreshSeconds, 300));
        }
    }
}
