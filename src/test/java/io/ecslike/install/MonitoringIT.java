package io.ecslike.install;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Lists;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Checks the alerts and the dashboard's queries with Prometheus's own promtool, which must be on PATH. */
class MonitoringIT {
    private static final List<String> FILES_REFERENCING_METRICS =
            List.of("helm/ecslike/files/alerts.yaml", "helm/ecslike/files/dashboard.json", "docs/operating.md");

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @Test
    void operatorExportsAllReferencedMetrics() throws IOException {
        Set<String> metricNames = new TreeSet<>();
        for (String file : FILES_REFERENCING_METRICS) {
            Pattern.compile("ecslike_[a-z_]+")
                    .matcher(Files.readString(Path.of(file)))
                    .results()
                    .forEach(name -> metricNames.add(name.group()));
        }
        cluster.getNodeManager().addNodes(SimulatedNode.node("old"));
        cluster.getKubectl().apply("""
                apiVersion: ecslike.io/v1alpha1
                kind: SpotMarket
                metadata: {name: default}
                spec: {ec2: {region: us-east-1}}
                ---
                apiVersion: ecslike.io/v1alpha1
                kind: PlacementPolicy
                metadata: {name: at-once}
                spec: {moves: {minTaskAgeSeconds: 0}}
                """);
        cluster.applyService("huge", "taskDefinition: {containerDefinitions: [{name: a, image: a, cpu: 999999}]}");
        TestService web = cluster.applyService("web", "minReadySeconds: 0").awaitReady();
        cluster.getNodeManager().addNodes(SimulatedNode.node("new").label("pool", "new"));
        web.patch("placementConstraints: [{type: memberOf, expression: 'attribute:pool == new'}]")
                .awaitTasksByNode(Map.of("new", 1));

        String namespaceLabel = "namespace=\"" + cluster.getNamespace() + "\"";
        assertThat(metricNames).hasSizeGreaterThan(5);
        await("every metric is exported").untilAsserted(() -> {
            String metrics = cluster.getOperator().fetchMetrics();
            assertThat(metricNames)
                    .allSatisfy(name -> assertThat(metrics).containsPattern("(?m)^(# TYPE )?" + name + "[ {]"));
            assertThat(metrics)
                    .contains(
                            "ecslike_leader 1.0",
                            "ecslike_watch_healthy{resource=\"pods\"} 1.0",
                            "ecslike_api_requests_total{code=\"201\",verb=\"POST\"}",
                            "ecslike_api_requests_total{code=\"200\",verb=\"WATCH\"}",
                            "ecslike_reconcile_errors_total{reason=\"UnexpectedError\"} 0.0",
                            "ecslike_tasks{" + namespaceLabel + ",service=\"web\",state=\"healthy\"} 1.0",
                            "ecslike_tasks{" + namespaceLabel + ",service=\"huge\",state=\"desired\"} 1.0",
                            "ecslike_waiting_tasks{" + namespaceLabel + ",reason=\"cpu\",service=\"huge\"} 1.0",
                            "ecslike_service_stalled{" + namespaceLabel + ",service=\"web\"} 0.0",
                            "ecslike_price_age_seconds{market=\"default\"}",
                            "ecslike_evictions_total{answer=\"failed_open\"}");
        });
    }

    @Test
    void eachAlertFiresOnlyForItsCondition() {
        assertThat(runPromtool("check", "rules", "helm/ecslike/files/alerts.yaml"))
                .contains("SUCCESS");
        assertThat(runPromtool("test", "rules", "src/test/resources/install/alerts-test.yaml"))
                .contains("SUCCESS");
    }

    @Test
    void dashboardQueriesAreValid(@TempDir Path directory) throws IOException {
        var jsonMapper = new ObjectMapper();
        List<Map<String, String>> rules =
                jsonMapper
                        .readTree(Path.of("helm/ecslike/files/dashboard.json").toFile())
                        .findValuesAsText("expr")
                        .stream()
                        .map(query -> Map.of("record", "panel", "expr", query.replace("$__rate_interval", "5m")))
                        .toList();
        Path file = directory.resolve("rules.yaml");
        jsonMapper.writeValue(file.toFile(), Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))));

        assertThat(rules).isNotEmpty();
        assertThat(runPromtool("check", "rules", "--lint=none", file.toString()))
                .contains(rules.size() + " rules found");
    }

    private static String runPromtool(String... arguments) {
        ProcessResult.assumeInstalled("promtool");
        return ProcessResult.runCommand(new ProcessBuilder(Lists.asList("promtool", arguments)), "")
                .assertSuccess();
    }
}
