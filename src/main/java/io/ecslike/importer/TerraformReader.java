package io.ecslike.importer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Splitter;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.InputException;
import io.ecslike.documents.Placeholders;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the ECS resources in the output of {@code terraform show -json} for a state or a plan. */
final class TerraformReader {
    private static final Map<String, EcsResource.Kind> KINDS = Map.of(
            "aws_ecs_service", EcsResource.Kind.SERVICE,
            "aws_ecs_task_definition", EcsResource.Kind.TASK_DEFINITION,
            "aws_lb_target_group", EcsResource.Kind.TARGET_GROUP,
            "aws_alb_target_group", EcsResource.Kind.TARGET_GROUP);

    private static final String CONTAINER_DEFINITIONS_KEY = "container_definitions";

    private final Document document;
    private final EcsResourceCollector collector;
    private final Set<String> ignoredTypes = new TreeSet<>();

    TerraformReader(Document document, EcsResourceCollector collector) {
        this.document = document;
        this.collector = collector;
    }

    void readResources() {
        if (document.getJson().has("lineage")) {
            throw new InputException(
                    document.locateField(""),
                    "this is a raw state file; import the output of 'terraform show -json' instead");
        }
        String valuesKey = document.getJson().has("planned_values") ? "planned_values" : "values";
        readModule(document.getJson().path(valuesKey).path("root_module"), valuesKey + ".root_module");
        if (!ignoredTypes.isEmpty()) {
            collector.addNote(
                    ImportNote.Kind.DROPPED,
                    document.locateField(valuesKey),
                    "resources of other types: " + String.join(", ", ignoredTypes));
        }
    }

    private void readModule(JsonNode module, String path) {
        String address = module.path("address").asText("");
        for (int i = 0; i < module.path("resources").size(); i++) {
            readResource(module.path("resources").path(i), address, path + ".resources[" + i + "].values");
        }
        for (int i = 0; i < module.path("child_modules").size(); i++) {
            readModule(module.path("child_modules").path(i), path + ".child_modules[" + i + "]");
        }
    }

    private void readResource(JsonNode resource, String moduleAddress, String path) {
        String type = resource.path("type").asText();
        EcsResource.Kind kind = KINDS.get(type);
        boolean isDataSource = resource.path("mode").asText().equals("data");
        if (kind == null
                || (isDataSource && kind != EcsResource.Kind.TARGET_GROUP)
                || !(resource.path("values").deepCopy() instanceof ObjectNode values)) {
            ignoredTypes.add((isDataSource ? "data." : "") + type);
            return;
        }
        String name = resource.path("name").asText();
        String index = resource.has("index") ? "[" + resource.path("index") + "]" : "";
        insertPlaceholders(values, findExpressions(moduleAddress, type + "." + name), index);
        if (kind == EcsResource.Kind.TASK_DEFINITION) {
            values.set(
                    CONTAINER_DEFINITIONS_KEY,
                    parseContainerDefinitions(
                            values.path(CONTAINER_DEFINITIONS_KEY), path + "." + CONTAINER_DEFINITIONS_KEY));
        }
        // A reference through each.key or count.index names the resource without its index.
        List<String> references = Stream.of(
                        index + ".arn",
                        index + ".id",
                        index + ".family",
                        index + ".arn_without_revision",
                        index,
                        ".arn")
                .map(suffix -> Placeholders.formatPlaceholder(type + "." + name + suffix))
                .toList();
        collector.add(new EcsResource(
                kind, new TrackedField(document, path, values), List.of(document, moduleAddress), name, references));
    }

    private JsonNode parseContainerDefinitions(JsonNode encoded, String path) {
        if (!encoded.asText().stripLeading().startsWith("[")) {
            throw new InputException(
                    document.locateField(path),
                    "the containers are known only after apply; import the state instead of the plan");
        }
        try {
            return DocumentReader.parseDocuments(CONTAINER_DEFINITIONS_KEY, encoded.asText())
                    .getFirst()
                    .getJson();
        } catch (InputException e) {
            throw new InputException(document.locateField(path), e.getMessages().getFirst());
        }
    }

    /** Returns the resource's expressions from a plan's configuration. A state has no configuration. */
    private JsonNode findExpressions(String moduleAddress, String address) {
        JsonNode configuration = document.getJson().path("configuration").path("root_module");
        for (String moduleCall : Splitter.onPattern("(^|\\.)module\\.")
                .omitEmptyStrings()
                .split(moduleAddress.replaceAll("\\[[^\\[\\]]*]", ""))) {
            configuration = configuration.path("module_calls").path(moduleCall).path("module");
        }
        return configuration
                .path("resources")
                .valueStream()
                .filter(resource -> resource.path("address").asText().equals(address))
                .map(resource -> resource.path("expressions"))
                .findFirst()
                .orElse(JsonNodeFactory.instance.missingNode());
    }

    /** A plan omits values that are known only after apply. Inserts a placeholder that names the reference for each. */
    private static void insertPlaceholders(ObjectNode values, JsonNode expressions, String index) {
        for (Map.Entry<String, JsonNode> entry : expressions.properties()) {
            JsonNode expression = entry.getValue();
            JsonNode value = values.path(entry.getKey());
            if (expression.has("references") && value.isMissingNode()) {
                String reference = expression.path("references").path(0).asText();
                boolean sameIndex = expression
                        .path("references")
                        .valueStream()
                        .anyMatch(name -> name.asText().matches("each\\.key|count\\.index"));
                values.set(
                        entry.getKey(),
                        TextNode.valueOf(Placeholders.formatPlaceholder(sameIndex ? reference + index : reference)));
            } else if (expression.isArray() && expression.size() == 1 && value.path(0) instanceof ObjectNode block) {
                // Handles single blocks only: repeated blocks are sets, so their order can differ between values and
                // configuration.
                insertPlaceholders(block, expression.path(0), index);
            }
        }
    }
}
