package io.ecslike.cli.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.terminal.ExitCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every command reads a manifest in the same way. */
class ManifestBindingTest {
    private static final String MANIFESTS = """
            {apiVersion: v1, kind: Node, metadata: {name: a1}, status: {allocatable: {cpu: 4, memory: 1Gi}}}
            ---
            {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: prod}}}
            ---
            apiVersion: ecslike.io/v1alpha1
            kind: PlacementPolicy
            metadata: {name: prod}
            spec:
              priority: 1
              namespaceSelector: {matchLabels: {tier: prod}}
              attributes: {stack: example.com/stack}
              defaults: {spot: {instanceTypes: [{name: small}], onDemandBase: 9}}
            ---
            apiVersion: ecslike.io/v1alpha1
            kind: EcsLikeService
            metadata: {name: web}
            spec:
              desiredCount: 2
              taskDefinition: {containerDefinitions: [{name: app, image: app, memory: 64}]}
              podTemplate: {spec: {terminationGracePeriodSeconds: 30}}
            """;

    private static final String HISTORY = """
            [{"AvailabilityZone": "a", "InstanceType": "small", "SpotPrice": "0.1", "Timestamp": "2026-06-18T00:00:00Z"},
             {"AvailabilityZone": "a", "InstanceType": "small", "SpotPrice": "0.2", "Timestamp": "2026-06-18T01:00:00Z"}]
            """;

    private final Path historyFile;

    ManifestBindingTest(@TempDir Path tempDirectory) throws IOException {
        historyFile = Files.writeString(tempDirectory.resolve("history.json"), HISTORY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            desiredCount: 2       | desiredCount: 2.0
            priority: 1           | priority: 1.0
            Seconds: 30           | Seconds: 30.0
            {name: web}           | {name: web, namespace: ""}
            {stack: example.com   | {rack: null, stack: example.com
            """)
    void formsThatKubectlAcceptsGiveSameOutput(String original, String replacement) {
        for (String command : List.of("validate", "plan", "explain web", "backtest")) {
            assertSameOutput(command, MANIFESTS.replace(original, replacement));
        }
    }

    @Test
    void quotedNumberIsCoercedWithWarning() {
        String manifests =
                MANIFESTS.replace("desiredCount: 2", "desiredCount: 2.0").replace("64", "'64'");
        for (String command : List.of("plan", "backtest")) {
            assertSameOutput(command, manifests);
            assertThat(runCommand(command, manifests).err()).contains("the API server rejects a quoted value");
        }
    }

    @Test
    void lastDefinitionOfResourceWins() {
        for (String command : List.of("plan", "backtest")) {
            assertSameOutput(command, MANIFESTS.replace("name: small", "name: large") + "---\n" + MANIFESTS);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            desiredCount: 2             | desiredCount: 2.5                                                 | spec.desiredCount: must be an integer
            {name: web}                 | {name: Web}                                                       | metadata.name: must be lower-case
            example.com/stack           | example..com/stack                                                | spec.attributes.stack: must be the key of a node label
            example.com/stack           | not a label                                                       | spec.attributes.stack: must be the key of a node label
            matchLabels: {tier: prod}   | matchLabels: {a-.b/tier: prod}                                    | matchLabels.a-.b/tier: is not a valid key
            matchLabels: {tier: prod}   | matchLabels: {tier: a b}                                          | matchLabels.tier: must be at most 63
            matchLabels: {tier: prod}   | matchExpressions: [{key: a/b/c, operator: Exists}]                | matchExpressions[0].key: is not a valid key
            matchLabels: {tier: prod}   | matchExpressions: [{key: a, operator: NotIn, values: [a, -b]}]    | matchExpressions[0].values[1]: must be at most 63
            podTemplate: {              | podTemplate: {metadata: {labels: {a..b/c: d}},                    | podTemplate.metadata.labels.a..b/c: is not a valid key
            podTemplate: {              | podTemplate: {metadata: {annotations: {a b: c}},                  | podTemplate.metadata.annotations.a b: is not a valid key
            {spec: {                    | {spec: {nodeSelector: {a..b/c: d},                                | nodeSelector.a..b/c: is not a valid key
            """)
    void invalidManifestGivesSameError(String original, String replacement, String expectedMessage) {
        for (String command : List.of("validate", "plan", "backtest")) {
            CliResult result = runCommand(command, MANIFESTS.replace(original, replacement));
            assertThat(result.exitCode()).as(command).isEqualTo(ExitCode.INVALID_INPUT);
            assertThat(result.err()).as(command).containsOnlyOnce(expectedMessage);
        }
    }

    /** The operator still applies such a policy, so a command must be able to read the cluster that stores it. */
    @Test
    void invalidLabelKeyInStoredPolicyIsOnlyWarning() {
        String manifests =
                MANIFESTS.replace("{name: prod}", "{name: prod, uid: a}").replace("example.com", "example..com");
        for (String command : List.of("validate", "plan", "backtest")) {
            assertThat(runCommand(command, manifests).exitCode()).as(command).isZero();
        }
        assertThat(runCommand("validate", manifests).err()).startsWith("warning: <stdin>:11: spec.attributes.stack");
    }

    private void assertSameOutput(String command, String manifests) {
        CliResult result = runCommand(command, manifests);
        assertThat(result.exitCode()).as(command + ": " + result.err()).isZero();
        assertThat(result.out())
                .as(command)
                .isEqualTo(runCommand(command, MANIFESTS).out());
    }

    private CliResult runCommand(String command, String manifests) {
        List<String> arguments = new ArrayList<>(List.of((command + " -f -").split(" ")));
        if (command.equals("backtest")) arguments.addAll(List.of("--history", historyFile.toString()));
        return CliResult.withInput(manifests, arguments.toArray(String[]::new));
    }
}
