package io.ecslike.cli.importer;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.cli.Cli;
import io.ecslike.cli.CliResult;
import io.ecslike.cli.EcsFixtures;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.documents.DocumentReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Replays the seed inputs by default. With {@code JAZZER_FUZZ=1}, generates new inputs. */
class ImportFuzzTest {
    static Stream<byte[]> loadSeeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        try (Stream<Path> fixtures = Files.list(EcsFixtures.DIRECTORY)) {
            for (Path fixture : fixtures.sorted().toList()) {
                seeds.add(Files.readAllBytes(fixture));
            }
        }
        return seeds.stream();
    }

    /** Off by default: Jazzer's agent, once loaded, would instrument every later test in the same JVM. */
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @MethodSource("loadSeeds")
    @FuzzTest(maxDuration = "60s")
    void fuzzImport(byte[] input) {
        arbitraryInputProducesValidResourcesOrInputError(input);
    }

    @MethodSource("loadSeeds")
    @ParameterizedTest
    void arbitraryInputProducesValidResourcesOrInputError(byte[] input) {
        CliResult result = CliResult.withInput(input, "import", "-");
        assertThat(result.err()).doesNotContain(Cli.INTERNAL_ERROR_PREFIX, "\u001b");
        if (result.exitCode() == ExitCode.OK) {
            assertThat(CliResult.withInput(result.out(), "validate", "-").exitCode())
                    .isZero();
        } else {
            assertThat(result.out()).isEmpty();
        }
    }

    /** Mutates parsed values, because byte-level mutations rarely pass the parser. */
    @ParameterizedTest
    @ValueSource(strings = {"every-field.yaml", "cloudformation.yaml", "terraform-state.json", "terraform-plan.json"})
    void mutatedFieldProducesValidResourcesOrInputError(String fixture) {
        List<JsonNode> edgeCaseValues = DocumentReader.parseDocuments(
                        "edge-cases",
                        "[null, '', -1, 0, 2147483647, 1.5, true, '${x}', 'A b:c', [], [a], [{}], [[1]], {}, {a: b}]")
                .getFirst()
                .getJson()
                .valueStream()
                .toList();
        var random = new Random(1);
        for (int i = 0; i < 150; i++) {
            ArrayNode documents = JsonNodeFactory.instance.arrayNode().addAll(EcsFixtures.readDocuments(fixture));
            List<Consumer<JsonNode>> setters = new ArrayList<>();
            collectSetters(documents, setters);
            setters.get(random.nextInt(setters.size()))
                    .accept(edgeCaseValues.get(random.nextInt(edgeCaseValues.size())));
            arbitraryInputProducesValidResourcesOrInputError(documents
                    .valueStream()
                    .map(JsonNode::toString)
                    .collect(joining("\n"))
                    .getBytes(StandardCharsets.UTF_8));
        }
    }

    private static void collectSetters(JsonNode node, List<Consumer<JsonNode>> setters) {
        node.fieldNames().forEachRemaining(key -> setters.add(value -> ((ObjectNode) node).set(key, value)));
        if (node instanceof ArrayNode array && !array.isEmpty()) {
            setters.add(value -> array.set(0, value));
        }
        node.forEach(child -> collectSetters(child, setters));
    }
}
