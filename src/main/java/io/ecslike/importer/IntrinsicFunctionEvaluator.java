package io.ecslike.importer;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.documents.Placeholders;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Evaluates CloudFormation intrinsic functions from the template alone. A value that requires a deployed stack becomes
 * a placeholder, {@code ${Name}}.
 */
final class IntrinsicFunctionEvaluator {
    private static final Pattern FUNCTION = Pattern.compile("!\\w+|Fn::\\w+|Ref|Condition");
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^{}]*)}");
    private static final Splitter COMMA_SPLITTER = Splitter.on(',').trimResults();

    /** Limits the total output of functions, because nested functions can expand text exponentially. */
    private static final int MAX_OUTPUT_CHARACTERS = 4 << 20;

    private static final int MAX_CONDITION_DEPTH = 20;

    private final Document template;
    private final EcsResourceCollector collector;
    private final Map<String, JsonNode> conditions = new HashMap<>();
    private long outputCharacterCount;
    private int conditionDepth;

    IntrinsicFunctionEvaluator(Document template, EcsResourceCollector collector) {
        this.template = template;
        this.collector = collector;
    }

    JsonNode evaluate(JsonNode node) {
        if (node.isArray()) {
            ArrayNode array = JsonNodeFactory.instance.arrayNode();
            node.forEach(item -> array.add(evaluate(item)));
            return array;
        }
        if (!node.isObject()) {
            return node;
        }
        String singleKey = node.size() == 1 ? node.fieldNames().next() : "";
        if (FUNCTION.matcher(singleKey).matches()) {
            return trackOutputSize(evaluateFunction(singleKey.replaceFirst("^(!|Fn::)", ""), node.path(singleKey)));
        }
        ObjectNode object = JsonNodeFactory.instance.objectNode();
        node.properties().forEach(entry -> object.set(entry.getKey(), evaluate(entry.getValue())));
        return object;
    }

    private JsonNode evaluateFunction(String function, JsonNode rawArgument) {
        if (function.equals("If")) {
            String name = rawArgument.path(0).asText();
            return evaluateCondition(name)
                    .map(conditionValue -> evaluate(rawArgument.path(conditionValue ? 1 : 2)))
                    .orElseGet(() -> createPlaceholder("If " + name));
        }
        JsonNode argument = evaluate(rawArgument);
        return switch (function) {
            case "Ref" -> resolveReference(argument.asText());
            case "GetAtt" ->
                resolveReference(
                        argument.isArray()
                                ? argument.path(0).asText() + "."
                                        + argument.path(1).asText()
                                : argument.asText());
            case "ImportValue" ->
                findParameter(argument.asText()).orElseGet(() -> createPlaceholder("ImportValue " + argument.asText()));
            case "Sub" -> evaluateSub(argument.isArray() ? argument.path(0) : argument, argument.path(1));
            case "Join" -> evaluateJoin(argument.path(0).asText(), argument.path(1));
            case "Split" -> evaluateSplit(argument.path(0).asText(), argument.path(1));
            case "Select" -> evaluateSelect(argument.path(0), argument.path(1));
            case "FindInMap" -> evaluateFindInMap(argument);
            case "ToJsonString" -> TextNode.valueOf(argument.toString());
            case "Condition" ->
                evaluateCondition(argument.asText())
                        .<JsonNode>map(BooleanNode::valueOf)
                        .orElseGet(() -> createPlaceholder(argument.asText()));
            case "Equals" ->
                isResolved(argument.path(0)) && isResolved(argument.path(1))
                        ? BooleanNode.valueOf(argument.path(0)
                                .asText()
                                .equals(argument.path(1).asText()))
                        : createPlaceholder(function);
            case "Not" ->
                argument.path(0).isBoolean()
                        ? BooleanNode.valueOf(!argument.path(0).asBoolean())
                        : createPlaceholder(function);
            case "And" -> evaluateLogicalOperator(argument, BooleanNode.FALSE);
            case "Or" -> evaluateLogicalOperator(argument, BooleanNode.TRUE);
            default -> createPlaceholder(function);
        };
    }

    /** Returns the value of the condition {@code name}, or empty if it depends on an unresolved value. */
    Optional<Boolean> evaluateCondition(String name) {
        if (!conditions.containsKey(name) && conditionDepth < MAX_CONDITION_DEPTH) {
            conditionDepth++;
            conditions.put(name, NullNode.instance); // a cyclic condition is unresolved
            conditions.put(name, evaluate(template.getJson().path("Conditions").path(name)));
            conditionDepth--;
        }
        return Optional.ofNullable(conditions.get(name))
                .filter(JsonNode::isBoolean)
                .map(JsonNode::asBoolean);
    }

    /** Resolves a reference to a parameter, a resource or a resource attribute. */
    JsonNode resolveReference(String name) {
        if (name.equals("AWS::NoValue")) {
            return NullNode.instance;
        }
        JsonNode parameter = template.getJson().path("Parameters").path(name);
        String type = parameter.path("Type").asText();
        JsonNode value = findParameter(name).orElseGet(() -> resolveDefault(name, parameter));
        boolean isList = type.contains("CommaDelimitedList") || type.contains("List<");
        return isList && isResolved(value) ? createArray(COMMA_SPLITTER.split(value.asText())) : value;
    }

    private JsonNode resolveDefault(String name, JsonNode parameter) {
        // The Default of a Parameter Store parameter is its key in the store, not its value.
        if (!parameter.hasNonNull("Default")
                || parameter.path("Type").asText().startsWith("AWS::SSM::Parameter::Value")) {
            return createPlaceholder(name);
        }
        collector.addNote(
                ImportNote.Kind.CHANGED,
                template.locateField("Parameters." + name),
                "its default is used; --parameter " + name + "=VALUE overrides it");
        return TextNode.valueOf(parameter.path("Default").asText());
    }

    private Optional<JsonNode> findParameter(String name) {
        return collector.findParameter(name).map(TextNode::valueOf);
    }

    private JsonNode evaluateSub(JsonNode text, JsonNode variables) {
        return TextNode.valueOf(VARIABLE.matcher(text.asText()).replaceAll(match -> {
            String name = match.group(1).strip();
            if (name.startsWith("!")) {
                return Matcher.quoteReplacement("${" + name.substring(1) + "}");
            }
            return Matcher.quoteReplacement(
                    trackOutputSize(variables.has(name) ? variables.path(name) : resolveReference(name))
                            .asText(""));
        }));
    }

    private JsonNode evaluateJoin(String separator, JsonNode parts) {
        if (!parts.isArray()) {
            return parts;
        }
        addToOutputSize((long) separator.length() * parts.size());
        return TextNode.valueOf(parts.valueStream()
                .filter(part -> !part.isNull())
                .map(JsonNode::asText)
                .collect(joining(separator)));
    }

    private JsonNode evaluateSplit(String separator, JsonNode text) {
        return isResolved(text) && !separator.isEmpty()
                ? createArray(Splitter.on(separator).split(text.asText()))
                : createPlaceholder("Split " + text.asText());
    }

    private static JsonNode evaluateSelect(JsonNode index, JsonNode list) {
        Integer parsedIndex = Ints.tryParse(index.asText());
        return parsedIndex != null && list.has(parsedIndex)
                ? list.get(parsedIndex)
                : createPlaceholder("Select " + index.asText() + " of " + list.asText());
    }

    private JsonNode evaluateFindInMap(JsonNode keys) {
        List<String> names = keys.valueStream().limit(3).map(JsonNode::asText).toList();
        JsonNode value = template.getJson().path("Mappings");
        for (String name : names) {
            value = value.path(name);
        }
        if (value.isMissingNode() && keys.valueStream().limit(3).allMatch(IntrinsicFunctionEvaluator::isResolved)) {
            value = keys.path(3).path("DefaultValue");
        }
        return value.isMissingNode() ? createPlaceholder("FindInMap " + String.join(" ", names)) : value;
    }

    /** One operand equal to {@code shortCircuitValue} determines the result, even if other operands are unresolved. */
    private static JsonNode evaluateLogicalOperator(JsonNode operands, BooleanNode shortCircuitValue) {
        if (operands.valueStream().anyMatch(shortCircuitValue::equals)) {
            return shortCircuitValue;
        }
        return operands.valueStream().allMatch(JsonNode::isBoolean)
                ? BooleanNode.valueOf(!shortCircuitValue.asBoolean())
                : createPlaceholder("condition");
    }

    private JsonNode createArray(Iterable<String> items) {
        ArrayNode array = JsonNodeFactory.instance.arrayNode();
        for (String item : items) {
            array.add(trackOutputSize(TextNode.valueOf(item)));
        }
        return array;
    }

    private static boolean isResolved(JsonNode value) {
        return value.isValueNode() && !value.asText().contains("${");
    }

    private static JsonNode createPlaceholder(String name) {
        return TextNode.valueOf(Placeholders.formatPlaceholder(name));
    }

    private JsonNode trackOutputSize(JsonNode value) {
        addToOutputSize(value.asText().length() + 16L);
        value.forEach(this::trackOutputSize);
        return value;
    }

    private void addToOutputSize(long characterCount) {
        outputCharacterCount += characterCount;
        if (outputCharacterCount > MAX_OUTPUT_CHARACTERS) {
            throw new InputException(
                    template.locateField("Resources"),
                    "intrinsic function output exceeds the limit of " + (MAX_OUTPUT_CHARACTERS >> 20) + " MiB");
        }
    }
}
