package io.ecslike.simulation;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;

/** The groups of spec mutations that are defined in {@code mutations.yaml}. */
final class SpecMutations {
    private static final Map<String, Map<String, List<Object>>> MUTATIONS_BY_GROUP =
            new Yaml().load(SpecMutations.class.getResourceAsStream("/simulation/mutations.yaml"));
    static final ObjectMapper JSON = new ObjectMapper();

    private SpecMutations() {}

    record SpecMutation(String path, Object value) {
        /** Returns a mutated copy of {@code spec}. */
        ObjectNode applyTo(ObjectNode spec) {
            ObjectNode mutatedSpec = spec.deepCopy();
            JsonPointer pointer = JsonPointer.compile(path);
            ObjectNode parent = mutatedSpec.withObject(pointer.head());
            String field = pointer.last().getMatchingProperty();
            if (value == null) parent.remove(field);
            else parent.set(field, JSON.valueToTree(value));
            return mutatedSpec;
        }

        @Override
        public String toString() {
            return path + " = " + value;
        }
    }

    static SpecMutation pickMutation(String group, Random random) {
        var entry = Iterables.get(
                MUTATIONS_BY_GROUP.get(group).entrySet(),
                random.nextInt(MUTATIONS_BY_GROUP.get(group).size()));
        return new SpecMutation(
                entry.getKey(),
                entry.getValue().get(random.nextInt(entry.getValue().size())));
    }

    static List<SpecMutation> listMutations(String... groups) {
        return Stream.of(groups)
                .flatMap(group -> MUTATIONS_BY_GROUP.get(group).entrySet().stream())
                .flatMap(entry -> entry.getValue().stream().map(value -> new SpecMutation(entry.getKey(), value)))
                .toList();
    }
}
