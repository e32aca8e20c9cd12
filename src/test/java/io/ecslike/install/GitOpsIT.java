package io.ecslike.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.ecslike.sandbox.Kubectl;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the repository in examples/gitops against a running operator. */
class GitOpsIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void fluxKustomizationsCoverRepositoryAndDependOnPlatform() throws IOException {
        Path root = Path.of("examples/gitops");
        YAMLMapper yamlMapper = new YAMLMapper();
        Function<Path, List<String>> kustomize = directory -> List.of(
                cluster.getKubectl().run("kustomize", directory.toString()).split("(?m)^---\n"));
        List<String> resources = new ArrayList<>();
        for (JsonNode kustomization : yamlMapper
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(root.resolve("flux/kustomizations.yaml").toFile())
                .readAll()) {
            resources.addAll(
                    kustomize.apply(root.resolve(kustomization.at("/spec/path").asText())));
            assertThat(List.of(
                            kustomization.at("/metadata/name").asText(),
                            kustomization.at("/spec/dependsOn/0/name").asText()))
                    .contains("platform");
        }
        assertThat(resources).containsExactlyInAnyOrderElementsOf(kustomize.apply(root));
    }

    @Test
    void exampleRepositoryBecomesReadyAndApplyIsIdempotent() {
        cluster.getNodeManager()
                .addNodes(
                        SimulatedNode.node("steady").zone("us-east-1a"),
                        SimulatedNode.node("cheap")
                                .zone("us-east-1b")
                                .instanceType("m6i.xlarge")
                                .cpu("4")
                                .memory("16Gi")
                                .spot());
        Kubectl kubectl = cluster.getSandbox().getKubectl();
        TestService web = cluster.getService("shop", "web");
        TestService worker = cluster.getService("reports", "worker");

        // Apply the platform first, as Flux's dependsOn does, so that no task is placed before the policies exist.
        kubectl.run("apply", "-k", "examples/gitops/platform");
        kubectl.waitFor("condition=Ready", "placementpolicies,spotmarkets", "--all");
        kubectl.run("apply", "-k", "examples/gitops");

        web.awaitTasksByNode(Map.of("steady", 3)).awaitReady();
        worker.awaitTasksByNode(Map.of("cheap", 4));
        assertThat(web.countTasksByImage()).containsOnlyKeys("nginx:1.27");
        assertThat(worker.countTasksByImage()).containsOnlyKeys("busybox:1.37");
        assertThat(web.getStatus().get("rules").toString()).contains("production", "cluster");

        var initialTaskUids = List.of(web.getTaskUids(), worker.getTaskUids());
        assertThat(kubectl.run("diff", "-k", "examples/gitops")).isEmpty();
        kubectl.run("apply", "--server-side", "-k", "examples/gitops");
        cluster.awaitIdle();

        assertThat(List.of(web.getTaskUids(), worker.getTaskUids())).isEqualTo(initialTaskUids);
        assertThat(web.getResource().at("/spec/desiredCount").asInt())
                .as("desiredCount set by the autoscaler")
                .isEqualTo(3);
    }
}
