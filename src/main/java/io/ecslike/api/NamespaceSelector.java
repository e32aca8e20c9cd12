package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import java.util.Map;

/** A Kubernetes label selector with size limits and validation rules that the standard schema lacks. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record NamespaceSelector(
        @JsonPropertyDescription("The labels that a namespace must have to be selected.") @Size(max = 64)
        Map<String, String> matchLabels,

        @JsonPropertyDescription("The label selector requirements that a namespace must all satisfy to be selected.")
        @Size(max = 64)
        List<MatchExpression> matchExpressions) {

    public NamespaceSelector {
        matchLabels = requireNonNullElse(matchLabels, Map.of());
        matchExpressions = requireNonNullElse(matchExpressions, List.of());
    }

    public enum Operator {
        @JsonProperty("In")
        IN,
        @JsonProperty("NotIn")
        NOT_IN,
        @JsonProperty("Exists")
        EXISTS,
        @JsonProperty("DoesNotExist")
        DOES_NOT_EXIST
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    @ValidationRule(
            value = "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            fieldPath = ".values",
            message = MatchExpression.VALUES)
    public record MatchExpression(
            @JsonPropertyDescription("The label key that the requirement applies to.")
            @Required
            @Size(min = 1, max = 317)
            String key,

            @JsonPropertyDescription(
                    "The relationship between the label and values: In, NotIn, Exists or DoesNotExist.")
            @Required
            Operator operator,

            @JsonPropertyDescription(
                    "The label values to compare with. They are required for In and NotIn, and must be omitted for Exists and DoesNotExist.")
            @Size(max = 1000)
            List<String> values) {

        public static final String VALUES = "In and NotIn need values; Exists and DoesNotExist take none";

        public MatchExpression {
            values = requireNonNullElse(values, List.of());
        }
    }
}
