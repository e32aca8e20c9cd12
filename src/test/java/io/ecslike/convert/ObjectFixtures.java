package io.ecslike.convert;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.kube.watch.FieldFilteringDecoder;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds Kubernetes objects from YAML fragments. */
final class ObjectFixtures {
    private static final KubernetesSerialization YAML = new KubernetesSerialization();

    private ObjectFixtures() {}

    static <T> T parseYaml(String yaml, Class<T> type) {
        return YAML.unmarshal("---\n" + yaml, type);
    }

    static PodSpec parsePodSpec(String yaml) {
        return parseYaml(yaml, PodSpec.class);
    }

    static NodeProperties createNode(String yaml) {
        return NodeConverter.of(parseYaml(yaml, Node.class));
    }

    static NodeProperties createNode(String name, String labels) {
        return createNode("metadata: {name: '" + name + "', labels: {" + labels + "}}");
    }

    /**
     * Also asserts that {@link FieldFilteringDecoder} gives the same result, so that it cannot drop a field that the
     * converter reads.
     */
    static @Nullable PodInfo convertPod(String yaml) {
        return convertWithBothDecoders(yaml, Pod.class, PodConverter::of);
    }

    static <T extends HasMetadata, V> V convertWithBothDecoders(String yaml, Class<T> type, Function<T, V> converter) {
        T fullObject = parseYaml(yaml, type);
        V value = converter.apply(fullObject);
        JsonNode json = YAML.convertValue(fullObject, JsonNode.class);
        assertThat(converter.apply(FieldFilteringDecoder.decodeObject(json, type)))
                .as("result after decoding with FieldFilteringDecoder")
                .isEqualTo(value);
        return value;
    }
}
