package io.ecslike.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/**
 * Verifies that the simulation mutates every CRD field, except in {@code podTemplate}, a Kubernetes type that is only
 * partly covered.
 */
class SpecMutationsTest {
    @Test
    void mutationsCoverEveryServiceField() throws IOException {
        assertAllFieldsMutated(
                "ecslikeservices",
                () -> MutableManifest.createService("s"),
                "rules",
                "count",
                "image",
                "requirements",
                "process",
                "creation");
    }

    @Test
    void mutationsCoverEveryPolicyField() throws IOException {
        assertAllFieldsMutated("placementpolicies", () -> MutableManifest.createPolicy("p"), "policy");
    }

    @Test
    void mutationsCoverEveryMarketField() throws IOException {
        assertAllFieldsMutated("spotmarkets", () -> MutableManifest.createMarket("m"), "market");
    }

    /** Counts only valid mutations, because invalid specs never reach the planner. */
    private static void assertAllFieldsMutated(
            String plural, Supplier<MutableManifest<?, ?>> manifestFactory, String... groups) throws IOException {
        JsonNode crd = new YAMLMapper()
                .readTree(Path.of("crds", plural + ".ecslike.io.yaml").toFile());
        Set<String> schemaPaths = new TreeSet<>();
        collectFields(crd.at("/spec/versions/0/schema/openAPIV3Schema/properties/spec"), "", schemaPaths);
        Set<String> mutatedPaths = new TreeSet<>();
        for (SpecMutations.SpecMutation mutation : SpecMutations.listMutations(groups)) {
            if (mutation.value() != null && manifestFactory.get().applyMutation(mutation)) {
                collectPaths(
                        mutation.applyTo(manifestFactory.get().getLastValidSpec())
                                .at(mutation.path()),
                        mutation.path().replace("/0", ""),
                        mutatedPaths);
            }
        }
        assertThat(schemaPaths).isNotEmpty().isSubsetOf(mutatedPaths);
    }

    private static void collectFields(JsonNode schema, String path, Set<String> schemaPaths) {
        if (path.equals("/podTemplate")) return;
        if (schema.has("items")) collectFields(schema.get("items"), path, schemaPaths);
        else if (!schema.has("properties")) {
            schemaPaths.add(path);
        }
        schema.path("properties").forEachEntry((name, field) -> collectFields(field, path + "/" + name, schemaPaths));
    }

    private static void collectPaths(JsonNode value, String path, Set<String> paths) {
        paths.add(path);
        if (value.isArray()) value.forEach(item -> collectPaths(item, path, paths));
        value.forEachEntry((name, field) -> collectPaths(field, path + "/" + name, paths));
    }
}
