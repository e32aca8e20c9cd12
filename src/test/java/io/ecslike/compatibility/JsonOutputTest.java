package io.ecslike.compatibility;

import static io.ecslike.sandbox.SimulatedNode.node;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.CliResult;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Scripts read the fields of {@code -o json}. A field may be added, but none of 0438cd0 may be removed or renamed. */
class JsonOutputTest {
    /** Objects whose keys are data instead of field names. */
    private static final Set<String> MAP_FIELDS = Set.of("tasksByNode", "tasksByZone", "labels", "hoursByType");

    private static final KubernetesSerialization YAML = new KubernetesSerialization();
    private static final String SERVICE =
            TestCluster.renderManifest("web", "desiredCount: 3\nspot: {instanceTypes: [{name: small}]}");
    private static final String TASK = """
            apiVersion: v1
            kind: Pod
            metadata:
              name: web-%1$s
              uid: pod-%1$s
              creationTimestamp: '2024-01-01T00:00:00Z'
              labels: {ecslike.io/service: web, ecslike.io/revision: 'vc8o4vumgv'}
              ownerReferences: [{apiVersion: ecslike.io/v1alpha1, kind: EcsLikeService, name: web, uid: web, controller: true}]
            spec: {nodeName: %1$s, containers: [{name: app, resources: {requests: {cpu: 250m, memory: 512Mi}}}]}
            status: {phase: Running, conditions: [{type: Ready, status: '%2$s'}]}
            ---
            """;
    private static final String CLUSTER = String.join(
            "\n---\n",
            YAML.asYaml(node("a1").spot().instanceType("small").build()),
            YAML.asYaml(node("a2").spot().instanceType("small").build()),
            YAML.asYaml(node("tainted").taint("gpu", "true", "NoSchedule").build()),
            SERVICE + TASK.formatted("a1", "True") + TASK.formatted("a2", "True") + TASK.formatted("tainted", "False"),
            """
            apiVersion: ecslike.io/v1alpha1
            kind: SpotMarket
            metadata: {name: default}
            spec: {prices: [{instanceType: small, zone: us-east-1a, price: 0.5}]}
            """);

    @Test
    void planFieldsAreUnchanged() {
        assertReleasedFields(CLUSTER, "plan");
    }

    @Test
    void explainFieldsAreUnchanged() {
        assertReleasedFields(CLUSTER, "explain", "web");
    }

    @Test
    void mapFieldsAreUnchanged() {
        assertReleasedFields(CLUSTER, "map");
    }

    @Test
    void validateFieldsAreUnchanged() {
        String withError = TestCluster.renderManifest("invalid", "desiredCount: -1");
        String withWarning = TestCluster.renderManifest(
                "suspicious",
                "placementConstraints: [{type: memberOf, expression: 'attribute:ecs.os-family == linux'}]");
        assertReleasedFields(withError + withWarning, "validate");
    }

    @Test
    void backtestFieldsAreUnchanged(@TempDir Path directory) throws IOException {
        Path history = Files.writeString(directory.resolve("history.json"), """
                {"SpotPriceHistory": [
                  {"AvailabilityZone": "a", "InstanceType": "small", "ProductDescription": "Linux/UNIX",
                   "SpotPrice": "0.2", "Timestamp": "2026-06-18T08:00:00+00:00"},
                  {"AvailabilityZone": "a", "InstanceType": "small", "ProductDescription": "Linux/UNIX",
                   "SpotPrice": "0.6", "Timestamp": "2026-06-18T00:00:00+00:00"}]}
                """);
        assertReleasedFields(SERVICE, "backtest", "--history", history.toString());
    }

    private static void assertReleasedFields(String input, String... arguments) {
        CliResult run = CliResult.withInput(
                input,
                Stream.concat(Stream.of(arguments), Stream.of("-f", "-", "-o", "json"))
                        .toArray(String[]::new));
        assertThat(run.out()).as(run.err()).isNotEmpty();
        String command = arguments[0];
        Set<String> actual = new TreeSet<>();
        collectFieldPaths(command, run.parseDocuments().getFirst(), actual);

        assertThat(actual)
                .containsAll(Fixtures.readLines("json-output-fields.txt").stream()
                        .filter(path -> path.startsWith(command + "."))
                        .toList());
    }

    private static void collectFieldPaths(String path, JsonNode json, Set<String> paths) {
        if (json.isArray()) json.forEach(element -> collectFieldPaths(path + "[]", element, paths));
        json.forEachEntry((name, value) -> {
            paths.add(path + "." + name);
            if (!MAP_FIELDS.contains(name)) collectFieldPaths(path + "." + name, value, paths);
        });
    }
}
