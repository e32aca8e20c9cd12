package io.ecslike.scenarios;

import static io.ecslike.scenarios.SpecFragments.renderCount;
import static io.ecslike.scenarios.SpecFragments.renderPolicy;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.sandbox.TestCluster;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Verifies that an invalid policy, a cleared status or another tenant's object costs no task. */
class FailStaticIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void drainKeepsAllTasksUnderLastValidRulesWhilePolicyIsInvalidAndAfterRestart() {
        cluster.getNodeManager().addPerZone(3, 1);
        cluster.getKubectl().apply(renderPolicy("typo", """
       attributes: {zone: topology.kubernetes.io/zone},
       requiredConstraints: [{type: memberOf, expression: 'attribute:zone =~ .*a'}],
       defaults: {spot: {instanceTypes: [{name: m5.large, maxPrice: 0.25}], onDemandPercentage: 100}}
       """));
        try {
            cluster.getKubectl().waitFor("condition=Ready", "placementpolicy/typo");
            var web = cluster.applyService("web", renderCount(6)).awaitReady();
            JsonNode validRules = web.getStatus().get("rules");
            assertThat(validRules.at("/spot/instanceTypes/0/maxPrice").asText()).isEqualTo("0.25");
            var recorder = web.startRecording();

            cluster.getKubectl()
                    .apply(renderPolicy(
                            "typo", "requiredConstraints: [{type: memberOf, expression: 'stack == prod'}]"));
            assertThat(web.awaitCondition("Stalled", true)).contains("typo", "requiredConstraints[0].expression");
            cluster.getOperator().restart();
            web.awaitEvictionProtection();
            cluster.getKubectl().run("drain", "a1", "a2", "--timeout=60s");

            web.awaitTasksByNode(Map.of("a3", 6));
            assertThat(recorder.getMinReadyCount()).isEqualTo(6);
            assertThat(web.getStatus().get("rules")).isEqualTo(validRules);
        } finally {
            cluster.getKubectl().run("delete", "placementpolicy/typo");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/status", "/status/rules", "/status/rollout", "/status/conditions"})
    void clearedStatusIsWrittenAgain(String path) {
        cluster.getNodeManager().addPerZone(1);
        var web = cluster.applyService("web", renderCount(3)).awaitReady();
        JsonNode original = web.getStatus().at(path.substring("/status".length()));

        cluster.getKubectl()
                .run(
                        "patch",
                        "ecslikeservice/web",
                        "--subresource=status",
                        "--type=json",
                        "--patch=[{op: remove, path: " + path + "}]");

        web.awaitStatus(status ->
                assertThat(status.at(path.substring("/status".length()))).isEqualTo(original));
    }

    @Test
    void oversizedKeyStallsOnlyItsServiceAlsoAfterRestart() {
        cluster.getNodeManager().addPerZone(1);
        String annotations = "podTemplate: {metadata: {annotations: {? " + "k".repeat(60_000) + " : v}}}";
        cluster.applyService("oversized", renderCount(1) + annotations);

        cluster.getKubectl().waitFor("condition=Stalled", "ecslikeservice/oversized");
        cluster.getOperator().restart();

        assertThat(cluster.applyService("web", renderCount(2)).awaitReady().listTasks())
                .hasSize(2);
    }
}
