package io.ecslike.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.SandboxMain;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the manifests in examples/, README.md and docs/. */
class ExamplesIT {
    private static final Pattern MANIFEST_PATTERN = Pattern.compile("(?s)```yaml\n(apiVersion: ecslike.io.*?)```");

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @BeforeEach
    void addDemoNodes() {
        cluster.getNodeManager().addNodes(SandboxMain.createDemoNodes());
    }

    @Test
    void allExamplesBecomeReadyAndPriceIncreaseMovesTasks() throws IOException {
        // Apply the SpotMarket first: prices affect only the tasks that are placed after the prices are loaded.
        cluster.getKubectl()
                .apply(Stream.of(Files.readString(Path.of("examples/spot.yaml")).split("(?m)^---$"))
                        .filter(document -> document.contains("kind: SpotMarket"))
                        .findFirst()
                        .orElseThrow());
        cluster.getKubectl().waitFor("condition=Ready", "spotmarket/default");
        // Apply these two first, as scripts/demo does: they require the small nodes, which binpack would fill.
        cluster.getKubectl().run("apply", "-f", "examples/daemon.yaml", "-f", "examples/member-of.yaml");
        cluster.getService("member-of").awaitReady();
        cluster.getService("daemon").awaitReady();
        cluster.getKubectl().run("apply", "-f", "examples/");
        for (String line : cluster.getKubectl()
                .run("get", "ecs", "-A", "--no-headers")
                .lines()
                .toList()) {
            String[] columns = line.split(" +");
            cluster.getService(columns[0], columns[1]).awaitReady();
        }
        TestService spotService = cluster.getService("batch-jobs", "spot");
        assertThat(spotService.countTasksByNode()).isEqualTo(Map.of("a-spot", 4));

        String command = Files.readAllLines(Path.of("examples/spot.yaml")).stream()
                .filter(line -> line.contains("kubectl patch"))
                .findFirst()
                .orElseThrow();
        ProcessResult.runCommand(cluster.getSandbox().createCommand(List.of("sh", "-c", command.substring(1))), "")
                .assertSuccess();
        spotService.awaitTasksByNode(Map.of("b-spot", 4));
    }

    @Test
    void allDocumentedManifestsAreAccepted() throws IOException {
        List<String> manifests = new ArrayList<>();
        try (Stream<Path> pages = Stream.concat(Stream.of(Path.of("README.md")), Files.list(Path.of("docs")))) {
            for (Path page :
                    pages.filter(path -> path.toString().endsWith(".md")).toList()) {
                MANIFEST_PATTERN
                        .matcher(Files.readString(page))
                        .results()
                        .forEach(match -> manifests.add(match.group(1)));
            }
        }
        assertThat(manifests).hasSizeGreaterThan(2).allSatisfy(manifest -> {
            cluster.getKubectl()
                    .tryRunWithInput(manifest, "apply", "--dry-run=server", "-f", "-")
                    .assertSuccess();
            assertThat(CliResult.withInput(manifest, "validate", "-").exitCode())
                    .isZero();
        });
        cluster.getKubectl().apply(manifests.getFirst());
        assertThat(cluster.getService("web")
                        .patch("minReadySeconds: 0")
                        .awaitReady()
                        .countTasksByNode())
                .isEqualTo(Map.of("a1", 2, "b1", 2, "c1", 2));
    }

    @Test
    void servicesInUnwatchedNamespacesAreIgnored() {
        String unwatchedNamespace = cluster.addNamespace();
        cluster.getOperator().restart(Map.of("ECSLIKE_WATCH_NAMESPACES", cluster.getNamespace()));
        cluster.getSandbox()
                .getKubectl()
                .apply(TestCluster.renderManifest("ignored, namespace: " + unwatchedNamespace, ""));
        cluster.applyService("web", "minReadySeconds: 0").awaitReady();
        assertThat(cluster.listWrites()).noneMatch(write -> write.namespace().equals(unwatchedNamespace));
    }
}
