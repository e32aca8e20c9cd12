package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Size;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The spot pool ranking and fallback state of a service. The operator restores the timestamps after a restart. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record SpotStatus(
        @JsonPropertyDescription("The spot pools in order of preference. Excluded pools are listed last.")
        @Size(max = ServiceStatus.MAX_ENTRIES)
        List<RankedPool> ranking,

        @JsonPropertyDescription(
                "The spot pools that are temporarily not requested because they failed to provide a node or had a node interrupted.")
        @Size(max = MAX_AVOIDED)
        List<AvoidedPool> avoided,

        @JsonPropertyDescription("The time since which tasks have been waiting for spot capacity, in RFC 3339 format.")
        @Size(max = 64)
        @Nullable
        String waitingSince,

        @JsonPropertyDescription(
                "Whether the waiting tasks replace tasks from interrupted spot nodes. Such tasks fall back to on-demand capacity immediately.")
        @Nullable
        Boolean interrupted,

        @JsonPropertyDescription(
                "The last time that spot capacity was interrupted or unavailable, in RFC 3339 format. Tasks move back to spot only after a cooldown period from this time.")
        @Size(max = 64)
        @Nullable
        String lastTroubleAt) {

    public static final int MAX_AVOIDED = 1000;

    public SpotStatus {
        ranking = requireNonNullElse(ranking, List.of());
        avoided = requireNonNullElse(avoided, List.of());
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record RankedPool(
            @JsonPropertyDescription("The instance type of the pool.") @Size(max = 63) @Nullable
            String instanceType,

            @JsonPropertyDescription("The Availability Zone of the pool. If absent, the entry applies to all zones.")
            @Size(max = 63)
            @Nullable
            String zone,

            @JsonPropertyDescription("The spot price per instance-hour, if known.") @Size(max = 64) @Nullable
            String price,

            @JsonPropertyDescription(
                    "The price multiplied by selectionFactor. The pool with the lowest score is preferred.")
            @Size(max = 64)
            @Nullable
            String score,

            @JsonPropertyDescription("The reason that the pool is excluded. It is absent if the pool is eligible.")
            @Size(max = 1024)
            @Nullable
            String out) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record AvoidedPool(
            @JsonPropertyDescription(
                    "The instance type of the pool. If absent, the entry applies to all instance types.")
            @Size(max = 63)
            @Nullable
            String instanceType,

            @JsonPropertyDescription("The Availability Zone of the pool. If absent, the entry applies to all zones.")
            @Size(max = 63)
            @Nullable
            String zone,

            @JsonPropertyDescription("The time after which the pool can be requested again, in RFC 3339 format.")
            @Size(max = 64)
            @Nullable
            String until) {}
}
