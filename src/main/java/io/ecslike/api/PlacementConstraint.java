package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import org.jspecify.annotations.Nullable;

/** An unparsed ECS placement constraint. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@ValidationRule(
        value = "self.type.lowerAscii() in ['distinctinstance', 'memberof']",
        fieldPath = ".type",
        message = PlacementConstraint.TYPES)
@ValidationRule(
        value = "self.type.lowerAscii() != 'memberof' || has(self.expression) && size(self.expression) > 0",
        fieldPath = ".expression",
        message = PlacementConstraint.NEEDS_EXPRESSION)
@ValidationRule(
        value = "self.type.lowerAscii() != 'distinctinstance' || !has(self.expression) || size(self.expression) == 0",
        fieldPath = ".expression",
        message = PlacementConstraint.NO_EXPRESSION)
public record PlacementConstraint(
        @JsonPropertyDescription(
                "The type of constraint. distinctInstance allows at most one task of the service per node. memberOf allows only nodes that match expression.")
        @Required
        @Size(max = 16)
        String type,

        @JsonPropertyDescription(
                "The ECS cluster query language expression that a node must match. It applies only to memberOf.")
        @Size(max = 2000)
        @Nullable
        String expression) {

    public static final int MAX = 10;
    public static final String TYPES = "must be distinctInstance or memberOf";
    public static final String NEEDS_EXPRESSION = "memberOf needs an expression";
    public static final String NO_EXPRESSION = "distinctInstance takes no expression";
}
