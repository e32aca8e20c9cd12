package io.ecslike.api;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** Generates the Markdown field reference from the CRDs. */
final class FieldReferenceGenerator {
    private final StringBuilder page = new StringBuilder();
    /** Maps an object schema's properties to the heading of its table, so that identical schemas share one table. */
    private final Map<JsonNode, String> headings = new HashMap<>();

    private final Deque<Map.Entry<String, JsonNode>> pendingTables = new ArrayDeque<>();

    private FieldReferenceGenerator() {}

    static String generateReference(List<? extends JsonNode> crds) {
        FieldReferenceGenerator generator = new FieldReferenceGenerator();
        generator.page.append(
                """
                # Field reference

                Every field of `%s/%s`, as `kubectl explain` shows it. This page and `crds/` are generated from
                the package `io.ecslike.api`:

                ```sh
                %s
                ```
                """.formatted(ApiConstants.GROUP, ApiConstants.VERSION, GeneratedFilesTest.REGENERATE_COMMAND));
        crds.forEach(generator::appendCrd);
        return generator.page.toString();
    }

    private void appendCrd(JsonNode crd) {
        String kind = crd.at("/spec/names/kind").asText();
        JsonNode schema = CrdSchemaGenerator.getSchema(crd);
        page.append("\n## %s\n\n%s Scope: %s.\n"
                .formatted(
                        kind,
                        schema.get("description").asText(),
                        crd.at("/spec/scope").asText()));
        for (String section : List.of("spec", "status")) {
            pendingTables.add(
                    Map.entry(kind + " " + section, schema.get("properties").get(section)));
            while (!pendingTables.isEmpty()) {
                Map.Entry<String, JsonNode> next = pendingTables.remove();
                appendTable(next.getKey(), next.getValue());
            }
        }
    }

    private void appendTable(String heading, JsonNode object) {
        page.append("\n### ")
                .append(heading)
                .append("\n\n| Field | Type | Limits | Description |\n|---|---|---|---|\n");
        for (Map.Entry<String, JsonNode> property : object.get("properties").properties()) {
            String name = property.getKey();
            JsonNode field = property.getValue();
            boolean required = object.path("required")
                    .valueStream()
                    .anyMatch(requiredField -> requiredField.asText().equals(name));
            page.append("| `%s` | %s | %s | %s |\n"
                    .formatted(
                            name,
                            formatType(heading + "." + name, field),
                            formatLimits(field, required),
                            field.get("description").asText()));
        }
    }

    private String formatType(String path, JsonNode field) {
        if (path.endsWith(".podTemplate")) return "PodTemplateSpec";
        if (field.has("items")) return "list of " + formatType(path, field.get("items"));
        if (field.has("additionalProperties")) return "map of " + formatType(path, field.get("additionalProperties"));
        if (field.has("enum")) {
            return field.get("enum")
                    .valueStream()
                    .map(value -> "`" + value.asText() + "`")
                    .collect(joining(", "));
        }
        if (!field.has("properties")) return field.path("type").asText("integer or string");
        if (headings.putIfAbsent(field.get("properties"), path) == null) pendingTables.add(Map.entry(path, field));
        String anchor = headings.get(field.get("properties"))
                .toLowerCase(Locale.ROOT)
                .replace(".", "")
                .replace(' ', '-');
        return "[object](#" + anchor + ")";
    }

    private static String formatLimits(JsonNode field, boolean required) {
        StringJoiner limits = new StringJoiner("; ");
        if (required) limits.add("required");
        if (field.has("default")) limits.add("default " + field.get("default").asText());
        if (field.has("maximum")) {
            limits.add(field.get("minimum") + " to " + field.get("maximum"));
        } else if (field.has("minimum")) {
            limits.add((field.path("exclusiveMinimum").asBoolean() ? "above " : "at least ") + field.get("minimum"));
        }
        for (String unit : List.of("Length", "Items", "Properties")) {
            if (!field.has("max" + unit)) continue;
            String rangePrefix = field.has("min" + unit) ? field.get("min" + unit) + " to " : "up to ";
            limits.add(rangePrefix + field.get("max" + unit) + (unit.equals("Length") ? " characters" : " items"));
        }
        if (field.has("x-kubernetes-list-map-keys")) {
            limits.add(field.get("x-kubernetes-list-map-keys")
                    .valueStream()
                    .map(JsonNode::asText)
                    .collect(joining("` and `", "unique by `", "`")));
        }
        return limits.toString();
    }
}
