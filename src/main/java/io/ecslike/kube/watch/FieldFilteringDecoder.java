package io.ecslike.kube.watch;

import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeCondition;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.NodeSystemInfo;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.util.Map;
import java.util.Set;

/**
 * Decodes API server JSON efficiently by skipping the fields that placement does not use. Decoded pods, pod templates
 * and nodes are incomplete, so they must never be written back. Decode a dry-run response with the Fabric8 client
 * instead, because its volumes and probes are needed.
 */
public final class FieldFilteringDecoder {
    /** The fields to decode, by type. Unlisted types are decoded in full. */
    private static final Map<Class<?>, Set<String>> INCLUDED_FIELDS = Map.ofEntries(
            includeFields(
                    ObjectMeta.class,
                    "namespace name uid resourceVersion generation labels annotations ownerReferences finalizers"
                            + " creationTimestamp deletionTimestamp"),
            includeFields(
                    PodSpec.class,
                    "nodeName nodeSelector affinity tolerations hostNetwork containers initContainers resources overhead"),
            includeFields(Container.class, "name resources ports restartPolicy"),
            includeFields(ContainerPort.class, "containerPort hostPort hostIP protocol"),
            includeFields(
                    PodStatus.class,
                    "phase reason message nominatedNodeName conditions containerStatuses initContainerStatuses resources allocatedResources"),
            includeFields(PodCondition.class, "type status reason message lastTransitionTime"),
            includeFields(
                    ContainerStatus.class, "name ready restartCount state lastState resources allocatedResources"),
            includeFields(ContainerStateTerminated.class, "exitCode reason startedAt"),
            includeFields(NodeStatus.class, "allocatable capacity conditions nodeInfo"),
            includeFields(NodeCondition.class, "type status lastTransitionTime"),
            includeFields(NodeSystemInfo.class, "kubeletVersion"));

    static final ObjectMapper MAPPER = JsonMapper.builder(ApiJson.createFactory())
            .annotationIntrospector(new FieldFilterIntrospector())
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private FieldFilteringDecoder() {}

    /** Decodes an object loaded from a file. Throws {@link IllegalArgumentException} if a field has the wrong type. */
    public static <T extends HasMetadata> T decodeObject(JsonNode json, Class<T> type) {
        return MAPPER.convertValue(json, type);
    }

    private static Map.Entry<Class<?>, Set<String>> includeFields(Class<?> type, String fields) {
        return Map.entry(type, Set.of(fields.split(" ", -1)));
    }

    private static final class FieldFilterIntrospector extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1;

        @Override
        public JsonIncludeProperties.Value findPropertyInclusionByName(MapperConfig<?> config, Annotated annotated) {
            Set<String> fields =
                    annotated instanceof AnnotatedClass ? INCLUDED_FIELDS.get(annotated.getRawType()) : null;
            return fields == null ? super.findPropertyInclusionByName(config, annotated) : new IncludedFields(fields);
        }

        @Override
        public Object findDeserializer(Annotated annotated) {
            boolean isQuantity = annotated instanceof AnnotatedClass && annotated.getRawType() == Quantity.class;
            return isQuantity ? new QuantityDeserializer() : super.findDeserializer(annotated);
        }
    }

    private static final class IncludedFields extends JsonIncludeProperties.Value {
        private static final long serialVersionUID = 1;

        IncludedFields(Set<String> fields) {
            super(fields, null);
        }
    }

    /** Replaces Fabric8's deserializer, which builds a JSON tree for each quantity. */
    private static final class QuantityDeserializer extends JsonDeserializer<Quantity> {
        @Override
        public Quantity deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            return new Quantity(parser.getValueAsString());
        }
    }
}
