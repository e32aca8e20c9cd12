package io.ecslike.importer;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.documents.Document;
import io.ecslike.documents.SourceLocation;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the ECS resources in a CloudFormation template, including one synthesized by the CDK. */
final class CloudFormationReader {
    private static final Map<String, EcsResource.Kind> KINDS = Map.of(
            "AWS::ECS::Service", EcsResource.Kind.SERVICE,
            "AWS::ECS::TaskDefinition", EcsResource.Kind.TASK_DEFINITION,
            "AWS::ElasticLoadBalancingV2::TargetGroup", EcsResource.Kind.TARGET_GROUP);

    private final Document template;
    private final EcsResourceCollector collector;
    private final IntrinsicFunctionEvaluator evaluator;

    CloudFormationReader(Document template, EcsResourceCollector collector) {
        this.template = template;
        this.collector = collector;
        this.evaluator = new IntrinsicFunctionEvaluator(template, collector);
    }

    void readResources() {
        Set<String> ignoredTypes = new TreeSet<>();
        for (Map.Entry<String, JsonNode> resource :
                template.getJson().path("Resources").properties()) {
            String type = resource.getValue().path("Type").asText(resource.getKey());
            EcsResource.Kind kind = KINDS.get(type);
            if (kind == null) {
                ignoredTypes.add(type);
            } else if (isCreated(resource.getKey(), resource.getValue())) {
                addResource(kind, resource.getKey(), resource.getValue());
            }
        }
        if (!ignoredTypes.isEmpty()) {
            collector.addNote(
                    ImportNote.Kind.DROPPED,
                    template.locateField("Resources"),
                    "resources of other types: " + String.join(", ", ignoredTypes));
        }
    }

    private boolean isCreated(String logicalId, JsonNode resource) {
        if (!resource.hasNonNull("Condition")) {
            return true;
        }
        String condition = resource.path("Condition").asText();
        Optional<Boolean> conditionValue = evaluator.evaluateCondition(condition);
        SourceLocation location = template.locateField("Resources." + logicalId);
        if (conditionValue.isEmpty()) {
            collector.addNote(
                    ImportNote.Kind.CHANGED,
                    location,
                    "imported, although its condition " + condition + " cannot be evaluated");
        } else if (!conditionValue.get()) {
            collector.addNote(ImportNote.Kind.DROPPED, location, "its condition " + condition + " is false");
        }
        return conditionValue.orElse(true);
    }

    private void addResource(EcsResource.Kind kind, String logicalId, JsonNode resource) {
        var fields = new TrackedField(
                template, "Resources." + logicalId + ".Properties", evaluator.evaluate(resource.path("Properties")));
        List<String> references = Stream.of(logicalId, logicalId + ".TaskDefinitionArn", logicalId + ".TargetGroupArn")
                .map(name -> evaluator.resolveReference(name).asText())
                .toList();
        // The CDK appends an 8-digit hash of the construct path to each logical ID.
        collector.add(
                new EcsResource(kind, fields, template, logicalId.replaceFirst("(?<=.)[0-9A-F]{8}$", ""), references));
    }
}
