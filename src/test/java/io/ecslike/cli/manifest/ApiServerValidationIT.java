package io.ecslike.cli.manifest;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.CliResult;
import io.ecslike.cli.EcsFixtures;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.OutputFormat;
import io.ecslike.podtemplate.Revision;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Checks against a real API server that import output is accepted and that resources rejected by validate are rejected.
 */
class ApiServerValidationIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Sandbox.Option.CRDS, Sandbox.Option.NO_KUBELETS);

    @TempDir
    Path tempDirectory;

    /** Lists the project's fixtures and those in the {@code ecs} subdirectory of {@code -Decslike.data}. */
    private static List<Path> listTaskDefinitionFiles() throws IOException {
        List<Path> taskDefinitionFiles = new ArrayList<>();
        Optional<Path> dataDirectory =
                Optional.ofNullable(System.getProperty("ecslike.data")).map(path -> Path.of(path, "ecs"));
        for (Path directory : Stream.concat(Stream.of(EcsFixtures.DIRECTORY), dataDirectory.stream())
                .toList()) {
            int initialCount = taskDefinitionFiles.size();
            try (Stream<Path> files = Files.list(directory)) {
                for (Path file : files.sorted().toList()) {
                    boolean hasTaskDefinition = Pattern.compile("(?i)container_?definitions|\"image\"")
                            .matcher(Files.readString(file))
                            .find();
                    if (hasTaskDefinition && file.toString().matches(".*(?<!expected)\\.(json|ya?ml)")) {
                        taskDefinitionFiles.add(file);
                    }
                }
            }
            assertThat(taskDefinitionFiles)
                    .as("task definitions in " + directory)
                    .hasSizeGreaterThan(initialCount);
        }
        return taskDefinitionFiles;
    }

    @Test
    void apiServerAcceptsImportedResourcesAndPods() throws IOException {
        var softly = new SoftAssertions();
        for (Path file : listTaskDefinitionFiles()) {
            softly.assertThatCode(() -> importAndDryRun(file))
                    .as(file.toString())
                    .doesNotThrowAnyException();
        }
        softly.assertAll();
    }

    private void importAndDryRun(Path file) throws IOException {
        CliResult result = CliResult.of("import", file.toString(), "-n", cluster.getNamespace());
        assertThat(result.exitCode()).as(result.err()).isZero();
        // The load balancer controller's CRD is not installed here.
        List<Document> resources = DocumentReader.parseDocuments("imported", result.out()).stream()
                .filter(resource -> !resource.getKind().equals("TargetGroupBinding"))
                .toList();
        Path manifest = Files.writeString(
                tempDirectory.resolve("imported.yaml"),
                resources.stream()
                        .map(resource -> OutputFormat.YAML.serialize(resource.getJson()))
                        .collect(joining("---\n")));
        cluster.getKubectl().run("apply", "--dry-run=server", "-f", manifest.toString());
        for (Document resource : resources) {
            if (resource.getKind().equals("ServiceAccount")) {
                cluster.getClient().resource(resource.getJson().toString()).serverSideApply();
            }
        }
        for (Document resource : resources) {
            if (!resource.getKind().equals("EcsLikeService")) continue;
            EcsLikeService service = resource.bindTo(EcsLikeService.class);
            Pod pod = new PodFactory(
                            service,
                            Revision.of(service.getSpec()),
                            ServiceRulesResolver.of(service, List.of(), Map.of()))
                    .createDryRunPod();
            assertThat(cluster.getClient()
                            .resource(pod)
                            .dryRun()
                            .create()
                            .getMetadata()
                            .getUid())
                    .isNotEmpty();
        }
    }

    @Test
    void apiServerRejectsResourcesThatValidateRejects() throws IOException {
        Path manifestDirectory = Files.createDirectory(tempDirectory.resolve("invalid"));
        List<InvalidResourceCase> invalidCases = InvalidResourceCase.loadAll();
        for (int i = 0; i < invalidCases.size(); i++) {
            Files.writeString(
                    manifestDirectory.resolve(i + ".json"), invalidCases.get(i).resource());
        }
        Files.writeString(
                manifestDirectory.resolve("valid.yaml"), TestCluster.renderManifest("valid", "desiredCount: 1"));

        ProcessResult result = cluster.getKubectl()
                .tryRun(
                        "create",
                        "--dry-run=server",
                        "-n",
                        cluster.getNamespace(),
                        "-o",
                        "name",
                        "-f",
                        manifestDirectory.toString());

        assertThat(result.stdout().lines()).as(result.stderr()).containsExactly("ecslikeservice.ecslike.io/valid");
    }
}
