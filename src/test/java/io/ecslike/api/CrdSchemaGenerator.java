package io.ecslike.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crdv2.generator.CRDGenerator;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;

/** Generates the CRDs from Fabric8's schema and adds the properties that its annotations cannot express. */
final class CrdSchemaGenerator {
    static final List<Class<? extends CustomResource<?, ?>>> KINDS =
            List.of(EcsLikeService.class, SpotMarket.class, PlacementPolicy.class);
    static final YAMLMapper YAML = YAMLMapper.builder()
            .enable(YAMLGenerator.Feature.MINIMIZE_QUOTES, YAMLGenerator.Feature.ALWAYS_QUOTE_NUMBERS_AS_STRINGS)
            .disable(YAMLGenerator.Feature.SPLIT_LINES)
            .build();
    /** The Linux limit on the length of one command-line argument (MAX_ARG_STRLEN). */
    private static final int MAX_ITEM_LENGTH = 131_072;

    private CrdSchemaGenerator() {}

    static ObjectNode generateCrd(Class<? extends CustomResource<?, ?>> kind) throws IOException {
        ObjectNode crd = generateFromAnnotations(kind);
        ObjectNode version = (ObjectNode) crd.at("/spec/versions/0");
        // Fabric8 sorts columns by their path; keep the order in which they are declared.
        ArrayNode columns = version.putArray("additionalPrinterColumns");
        for (AdditionalPrinterColumn column : kind.getAnnotationsByType(AdditionalPrinterColumn.class)) {
            columns.addObject()
                    .put("name", column.name())
                    .put("type", column.type().getValue())
                    .put("jsonPath", column.jsonPath());
        }

        ObjectNode schema = getSchema(crd);
        schema.putArray("required").add("spec");
        Type[] specAndStatusTypes = ((ParameterizedType) kind.getGenericSuperclass()).getActualTypeArguments();
        completeSchema(
                schema.withObject("/properties/spec").put("description", "The desired state of the resource."),
                specAndStatusTypes[0]);
        ObjectNode status = schema.withObject("/properties/status")
                .put("description", "The state of the resource most recently observed by the operator.");
        completeSchema(status, specAndStatusTypes[1]);
        // Flux treats an object with no status as healthy.
        status.putObject("default").put("observedGeneration", -1);
        return crd;
    }

    static ObjectNode getSchema(JsonNode crd) {
        return (ObjectNode) crd.at("/spec/versions/0/schema/openAPIV3Schema");
    }

    private static ObjectNode generateFromAnnotations(Class<? extends HasMetadata> kind) throws IOException {
        ByteArrayOutputStream yaml = new ByteArrayOutputStream();
        new CRDGenerator()
                .customResourceClasses(kind)
                .withOutput(new CRDGenerator.AbstractCRDOutput<ByteArrayOutputStream>() {
                    @Override
                    protected ByteArrayOutputStream createStreamFor(String name) {
                        return yaml;
                    }

                    @Override
                    public URI crdURI(String name) {
                        return Path.of("crds", name).toUri();
                    }
                })
                .generate();
        return (ObjectNode) YAML.readTree(yaml.toByteArray());
    }

    private static void completeSchema(ObjectNode schema, Type type) {
        for (String bound : List.of("minimum", "maximum")) {
            if (schema.path(bound).canConvertToExactIntegral()) {
                schema.put(bound, schema.get(bound).longValue());
            }
        }
        // Fabric8 reads a record's rule from both its field and its accessor, and server-side apply rejects duplicate
        // rules.
        if (schema.get("x-kubernetes-validations") instanceof ArrayNode rules) {
            List<JsonNode> distinctRules = rules.valueStream().distinct().toList();
            rules.removeAll().addAll(distinctRules);
        }
        if (type instanceof ParameterizedType container) {
            Type[] arguments = container.getActualTypeArguments();
            ObjectNode items = (ObjectNode) schema.get(schema.has("items") ? "items" : "additionalProperties");
            Type itemType = arguments[arguments.length - 1];
            if (itemType == String.class) items.put("maxLength", MAX_ITEM_LENGTH);
            completeSchema(items, itemType);
        } else if (type instanceof Class<?> record && record.isRecord()) {
            for (RecordComponent field : record.getRecordComponents()) {
                ObjectNode property = (ObjectNode) schema.get("properties").get(field.getName());
                UniqueBy uniqueBy = field.getAccessor().getAnnotation(UniqueBy.class);
                if (uniqueBy != null) {
                    property.put("x-kubernetes-list-type", "map");
                    property.set("x-kubernetes-list-map-keys", YAML.valueToTree(uniqueBy.value()));
                }
                completeSchema(property, field.getGenericType());
            }
        }
    }
}
