package io.ecslike.cli.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.terminal.ExitCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ValidateCommandTest {
    private static final String SERVICE = """
            apiVersion: ecslike.io/v1alpha1
            kind: EcsLikeService
            metadata: {name: web}
            spec:
              taskDefinition:
                containerDefinitions:
                  - {name: web, image: "web:1", memory: 64}
            """;

    @ParameterizedTest
    @MethodSource("io.ecslike.cli.manifest.InvalidResourceCase#loadAll")
    void reportsFieldThatApiServerWouldReject(InvalidResourceCase invalidCase) {
        CliResult result = runValidate(invalidCase.resource());
        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.parseDocuments().getFirst().path("faults").findValuesAsText("field"))
                .isNotEmpty()
                .allSatisfy(field -> assertThat(field).startsWith(invalidCase.field()));
    }

    @Test
    void reportsEveryErrorWithLineNumber() {
        CliResult result = CliResult.withInput(SERVICE + """
                  desiredCount: many
                  placementStrategy:
                    - {type: spread, feild: host}
                    - type: binpack
                      field: disk
                  placementConstraint: []
                  placementConstraints:
                    - type: memberOf
                      expression: attribute:a = b
                  podTemplate:
                    spec:
                      nodeName: a
                """, "validate", "-f", "-");
        assertThat(result.err().lines().map(line -> line.replaceFirst("^error: <stdin>:(\\d+: \\S+): .*", "$1")))
                .containsExactly(
                        "8: spec.desiredCount",
                        "10: spec.placementStrategy[0].feild",
                        "10: spec.placementStrategy[0].field",
                        "12: spec.placementStrategy[1].field",
                        "13: spec.placementConstraint",
                        "16: spec.placementConstraints[0].expression",
                        "19: spec.podTemplate.spec.nodeName");
        assertThat(result.err()).contains("did you mean placementConstraints?");
        assertThat(result.out()).isEqualTo("1 resource checked: 7 errors, 0 warnings\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            placementConstraints: [{type: memberOf, expression: 'attribute:ecs.instance-type =~ t2*'}] | not a glob
            placementStrategy: [{type: spread, field: 'attribute:ecs.availability_zone'}] | is not built in
            placementStrategy: [{type: random}, {type: binpack, field: cpu}] | after type=random has no effect
            deploymentConfiguration: {minimumHealthyPercent: 50, maximumPercent: 150} | neither start nor stop
            """)
    void warningFailsOnlyInStrictMode(String field, String expectedWarning) {
        CliResult result = CliResult.withInput(SERVICE + "  " + field, "validate", "-");
        assertThat(result.err()).startsWith("warning: <stdin>:8: spec.").contains(expectedWarning);
        assertThat(result.exitCode()).isZero();
        assertThat(CliResult.withInput(SERVICE + "  " + field, "validate", "--strict", "-")
                        .exitCode())
                .isEqualTo(ExitCode.INVALID_INPUT);
    }

    @Test
    void invalidTaskDefinitionDoesNotHideOtherErrors() {
        CliResult result = runValidate(SERVICE.replace("name: web, image", "name: Web, image")
                + "  minReadySeconds: '3'\n  placementStrategy: [{type: pack}]");
        assertThat(result.parseDocuments().getFirst().findValuesAsText("field"))
                .containsExactly(
                        "spec.taskDefinition.containerDefinitions[0].name",
                        "spec.minReadySeconds",
                        "spec.placementStrategy[0].type");
        assertThat(result.out()).contains("the API server rejects a quoted value");
    }

    @Test
    void normalizesInputLikeKubectl() {
        CliResult result = CliResult.withInput(
                SERVICE + "  desiredCount: 2.0\n  spot: null\nstatus: {old: 1}", "validate", "--strict", "-");
        assertThat(result.exitCode()).as(result.err()).isZero();
        assertThat(CliResult.of("validate", "--strict", "-f", "examples").err()).isEmpty();
    }

    @Test
    void validatesPolicyExpressions() {
        assertThat(runValidate("""
                apiVersion: ecslike.io/v1alpha1
                kind: PlacementPolicy
                metadata: {name: a}
                spec:
                  requiredConstraints: [{type: memberOf, expression: "attribute:a =~ b*"}]
                  capacityProviders: [{name: gpu, expression: "("}]
                """).parseDocuments().getFirst().findValuesAsText("field"))
                .containsExactly("spec.capacityProviders[0].expression", "spec.requiredConstraints[0].expression");
    }

    @ParameterizedTest
    @CsvSource({
        "EcsLikeService,ECSLikeService,did you mean EcsLikeService?",
        "v1alpha1,v1,must be ecslike.io/v1alpha1",
        "ecslike.io,ecs.io,must be ecslike.io/v1alpha1"
    })
    void mistypedKindOrApiVersionIsNotSkipped(String original, String replacement, String expectedMessage) {
        assertThat(runValidate(SERVICE.replace(original, replacement)).out()).contains(expectedMessage);
    }

    @Test
    void failsWhenInputHasOnlyOtherKinds() {
        String namespaceManifest = "{apiVersion: v1, kind: Namespace}\n---\n";
        assertThat(runValidate(namespaceManifest + SERVICE).exitCode()).isZero();
        assertThat(runValidate(namespaceManifest).exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
    }

    @Test
    void continuesAfterMalformedFile(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("a.yaml"), "a: [");
        Files.writeString(directory.resolve("b.yaml"), SERVICE + "  desiredCount: -1\n---\n" + SERVICE);
        assertThat(CliResult.of("validate", "-f", directory.toString()).err())
                .contains(
                        "a.yaml:1: not valid YAML",
                        "b.yaml:8: spec.desiredCount: must be at least 0",
                        "b.yaml:12: metadata.name: also defined at");
    }

    private static CliResult runValidate(String input) {
        return CliResult.withInput(input, "validate", "-o", "json", "-");
    }
}
