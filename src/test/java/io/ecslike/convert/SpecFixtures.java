package io.ecslike.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.Resources;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.policy.EffectiveRules;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Builds services and policies from the contents of a YAML flow mapping, and loads the test case tables shared by
 * several tests.
 */
public final class SpecFixtures {
    public static final KubernetesSerialization YAML = new KubernetesSerialization();

    public record InvalidSpecCase(String field, String spec) {}

    public record RenderingCase(String name, JsonNode spec, JsonNode pod) {
        @Override
        public String toString() {
            return name;
        }
    }

    private SpecFixtures() {}

    /**
     * Replaces the placeholder APP with a container name and image. Adds a single-container task definition if {@code
     * spec} has none.
     */
    static String formatServiceYaml(String spec) {
        String task = spec.contains("taskDefinition") ? "" : "taskDefinition: {containerDefinitions: [{APP}]}, ";
        return formatManifest("EcsLikeService", "web", (task + spec).replace("APP", "name: app, image: i"));
    }

    static String formatManifest(String kind, String name, String spec) {
        return "apiVersion: ecslike.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n"
                .formatted(kind, name, spec.replace('\n', ' '));
    }

    public static EcsLikeService createService(String spec) {
        return ObjectFixtures.parseYaml(formatServiceYaml(spec), EcsLikeService.class);
    }

    static PlacementPolicy createPolicy(String name, String spec) {
        return ObjectFixtures.parseYaml(formatManifest("PlacementPolicy", name, spec), PlacementPolicy.class);
    }

    /** Resolves the effective rules in a namespace labelled {@code tier: prod}. */
    public static EffectiveRules resolveRules(String spec, PlacementPolicy... policies) {
        return ServiceRulesResolver.of(createService(spec), List.of(policies), Map.of("tier", "prod"));
    }

    static Stream<RenderingCase> loadRenderingCases() {
        return YAML.convertValue(ObjectFixtures.parseYaml(readResource("pods.yaml"), Map.class), JsonNode.class)
                .propertyStream()
                .map(entry -> new RenderingCase(
                        entry.getKey(),
                        entry.getValue().get("spec"),
                        entry.getValue().get("pod")));
    }

    static Stream<InvalidSpecCase> loadSchemaRejectionCases() {
        return loadInvalidSpecCases("rejected-on-apply.txt");
    }

    static Stream<InvalidSpecCase> loadOperatorRejectionCases() {
        return loadInvalidSpecCases("rejected-by-operator.txt");
    }

    private static Stream<InvalidSpecCase> loadInvalidSpecCases(String file) {
        return readResource(file)
                .lines()
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .map(line -> line.split(" \\| ", 2))
                .map(parts -> new InvalidSpecCase("spec." + parts[0], parts[1]));
    }

    private static String readResource(String name) {
        try {
            return Resources.toString(Resources.getResource("convert/" + name), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
