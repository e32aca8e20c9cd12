package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import org.jspecify.annotations.Nullable;

/** An unparsed ECS placement strategy. Keywords are case-insensitive because ECS tools use different cases. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@ValidationRule(
        value = "self.type.lowerAscii() in ['binpack', 'spread', 'random']",
        fieldPath = ".type",
        message = PlacementStrategy.TYPES)
@ValidationRule(
        value =
                "self.type.lowerAscii() != 'binpack' || has(self.field) && self.field.lowerAscii() in ['cpu', 'memory']",
        fieldPath = ".field",
        message = PlacementStrategy.BINPACK_FIELDS)
@ValidationRule(
        value =
                "self.type.lowerAscii() != 'spread' || has(self.field) && (self.field.lowerAscii() in ['instanceid', 'host'] || self.field.matches('"
                        + PlacementStrategy.ATTRIBUTE_FIELD + "'))",
        fieldPath = ".field",
        message = PlacementStrategy.SPREAD_FIELDS)
public record PlacementStrategy(
        @JsonPropertyDescription(
                "The type of strategy. binpack prefers the nodes with the least available CPU or memory, spread distributes tasks evenly across the values of field, and random selects any node.")
        @Required
        @Size(max = 16)
        String type,

        @JsonPropertyDescription(
                "The field that the strategy applies to. For binpack, use cpu or memory. For spread, use instanceId, host or attribute:NAME. It is ignored for random.")
        @Size(max = 330)
        @Nullable
        String field) {

    public static final String ATTRIBUTE_FIELD = "^attribute:[-A-Za-z0-9_./]+$";
    public static final String TYPES = "must be binpack, spread or random";
    public static final String BINPACK_FIELDS = "binpack needs the field cpu or memory";
    public static final String SPREAD_FIELDS =
            "spread needs the field instanceId, host or attribute:NAME, such as attribute:ecs.availability-zone";
    static final int MAX = 5;
}
