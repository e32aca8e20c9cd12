package io.ecslike.cli.plan;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static io.ecslike.sandbox.SimulatedNode.node;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.CliResult;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.SimulatedNodeManager;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compares {@code plan} with the operator's placements on a real control plane. For more seeds, set {@code
 * -Decslike.seeds=50}.
 */
class PlanIT {
    private static final List<String> STRATEGIES = List.of(
            "{type: spread, field: 'attribute:ecs.availability-zone'}",
            "{type: spread, field: instanceId}",
            "{type: spread, field: 'attribute:ecs.instance-type'}",
            "{type: binpack, field: memory}",
            "{type: binpack, field: cpu}");
    private static final List<String> EXTRA_SPEC_FIELDS = List.of(
            "",
            "",
            "placementConstraints: [{type: distinctInstance}]",
            "placementConstraints: [{type: memberOf, expression: 'attribute:ecs.instance-type =~ m.*'}]",
            "placementConstraints: [{type: memberOf, expression: 'runningTasksCount < 4'}]",
            "spot: {enabled: false}",
            "spot: {enabled: true, fallback: WAIT, onDemandBase: BASE, instanceTypes: [{name: m5.large}, {name: c5.large, selectionFactor: 0.7}]}");
    private static final String MARKET =
            "{apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: default}, spec: {prices: [{instanceType: m5.large, zone: us-east-1a, price: 0.05}, {instanceType: m5.large, zone: us-east-1b, price: 0.04}, {instanceType: c5.large, zone: us-east-1a, price: 0.06}]}}";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    @TempDir
    Path tempDirectory;

    static LongStream generateSeeds() {
        return LongStream.rangeClosed(1, Long.getLong("ecslike.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("generateSeeds")
    void planMatchesOperatorPlacement(long seed) throws IOException {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        addRandomNodes(random);
        cluster.getKubectl().apply(MARKET);
        Map<String, String> specs = new LinkedHashMap<>();
        for (String name : List.of("web", "api", "jobs")) {
            // An unmet onDemandBase is restored by a move, minutes after another service frees capacity.
            specs.put(name, generateRandomSpec(random).replace("BASE", name.equals("web") ? "1" : "0"));
            applyAndVerifyPlan(
                    TestCluster.renderManifest(name, specs.get(name) + "desiredCount: " + (1 + random.nextInt(14))));
        }
        // Only one service may have waiting tasks, because several would race for freed capacity.
        for (String name : List.of("api", "jobs")) {
            applyAndVerifyPlan(TestCluster.renderManifest(
                    name,
                    specs.get(name) + "desiredCount: "
                            + cluster.getService(name).listTasks().size()));
        }
        int count = random.nextInt(12);
        applyAndVerifyPlan(TestCluster.renderManifest("web", specs.get("web") + "desiredCount: " + count));
        applyAndVerifyPlan(TestCluster.renderManifest(
                "web", specs.get("web").replace("app:1", "app:2") + "desiredCount: " + count));
    }

    @Test
    void planPredictsPolicyChangeAndNodeLoss() throws IOException {
        cluster.getNodeManager().addPerZone(2, 2, 2);
        applyAndVerifyPlan(TestCluster.renderManifest("agent", "schedulingStrategy: DAEMON\nminReadySeconds: 0"));
        applyAndVerifyPlan(TestCluster.renderManifest("web", "desiredCount: 6\nminReadySeconds: 0"));

        applyAndVerifyPlan("""
                apiVersion: ecslike.io/v1alpha1
                kind: PlacementPolicy
                metadata: {name: cluster}
                spec:
                  moves: {minTaskAgeSeconds: 0}
                  requiredConstraints: [{type: memberOf, expression: "attribute:kubernetes.io/hostname != b1"}]
                """);
        assertThat(cluster.getService("web").countTasksByNode()).containsEntry("b2", 2);

        JsonNode plan = runCli("plan", "--without-node", "a1", "-o", "json")
                .parseDocuments()
                .getFirst();
        cluster.getNodeManager().removeNode("a1");
        // The pod garbage collector would take a minute.
        cluster.getKubectl().run("delete", "pods", "--field-selector=spec.nodeName=a1", "--force", "--wait=false");
        awaitPlannedState(plan, "web");
    }

    @Test
    void planIncludesAdmissionDefaultsWithoutWriting() throws IOException {
        cluster.getNodeManager().addPerZone(1);
        cluster.getKubectl()
                .apply(
                        "{apiVersion: v1, kind: LimitRange, metadata: {name: cpu}, spec: {limits: [{type: Container, defaultRequest: {cpu: 1}}]}}");
        String web = TestCluster.renderManifest(
                "web",
                "desiredCount: 6\nminReadySeconds: 0\ntaskDefinition: {containerDefinitions: [{name: a, image: a, memory: 64}]}");
        String file = Files.writeString(tempDirectory.resolve("web.yaml"), web).toString();

        CliResult plan = runCli("plan", "-f", file, "-o", "json");

        assertThat(plan.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(plan.parseDocuments().getFirst().at("/services/0/unplaced").asInt())
                .isEqualTo(2);
        assertThat(cluster.getKubectl().run("get", "ecs,pods,controllerrevisions", "-o", "name"))
                .isEmpty();
        cluster.getKubectl().apply(web);
        awaitPlannedState(plan.parseDocuments().getFirst(), "web");
        assertThat(runCli("explain", "web").out())
                .contains("4 of 6 tasks placed", "waits for a node: insufficient CPU");
        assertThat(runCli("map").out()).contains("web:4").containsPattern("/web +4 +2 +4");
    }

    @Test
    void podRejectedByApiServerIsInvalidInput() throws IOException {
        Path file = Files.writeString(
                tempDirectory.resolve("web.yaml"),
                TestCluster.renderManifest("web", "podTemplate: {spec: {priorityClassName: none}}"));

        CliResult plan = runCli("plan", "-f", file.toString());

        assertThat(plan.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(plan.err()).contains("web.yaml:4: spec: the API server rejects", "no PriorityClass");
    }

    /**
     * Plans against the live cluster and against an export of it, applies {@code manifest}, and waits for the planned
     * state.
     */
    private void applyAndVerifyPlan(String manifest) throws IOException {
        String file = Files.writeString(tempDirectory.resolve("change.yaml"), manifest)
                .toString();
        String exportFile = Files.writeString(
                        tempDirectory.resolve("cluster.yaml"),
                        cluster.getKubectl()
                                .run(
                                        "get",
                                        "nodes,pods,ecs,daemonsets,spotmarkets,placementpolicies",
                                        "-A",
                                        "-o",
                                        "yaml"))
                .toString();
        CliResult liveResult = runCli("plan", "-f", file, "-o", "json");
        assertThat(liveResult.out()).as(liveResult.err()).isNotEmpty();
        JsonNode plan = liveResult.parseDocuments().getFirst();
        assertThat(plan.path("services")).isNotEmpty();
        assertThat(runCli("plan", "-f", exportFile, file, "-o", "json")
                        .parseDocuments()
                        .getFirst()
                        .path("services"))
                .containsAll(plan.path("services"));

        cluster.getKubectl().apply(manifest);

        // The plan warns when placement depends on stop order. Such a rollout must still complete.
        if (liveResult.err().contains("may depend on which stop first")) {
            if (liveResult.exitCode() == ExitCode.OK) cluster.getService("web").awaitReady();
            return;
        }

        awaitPlannedState(plan, plan.path("services").findValuesAsText("name").toArray(String[]::new));
        await("the plan has no changes for\n" + manifest)
                .untilAsserted(
                        () -> assertThat(runCli("plan", "-f", file).out()).contains("0 tasks to start and 0 to stop"));
        awaitPlannedState(plan, plan.path("services").findValuesAsText("name").toArray(String[]::new));
    }

    private static void awaitPlannedState(JsonNode plan, String... names) {
        for (String name : names) {
            JsonNode plannedService = plan.path("services")
                    .valueStream()
                    .filter(entry -> entry.path("name").asText().equals(name))
                    .findFirst()
                    .orElseThrow();
            Map<String, Integer> expectedTasksByNode = plannedService
                    .path("tasksByNode")
                    .propertyStream()
                    .collect(toMap(Map.Entry::getKey, count -> count.getValue().asInt()));
            TestService service = cluster.getService(name).awaitTasksByNode(expectedTasksByNode);
            if (plannedService.path("unplaced").asInt() == 0) service.awaitReady();
            else {
                service.awaitStatus(status -> assertThat(status.path("notices")).isNotEmpty());
            }
        }
    }

    private static CliResult runCli(String... arguments) {
        return CliResult.of(Stream.concat(
                        Stream.of(arguments),
                        Stream.of(
                                "-n",
                                cluster.getNamespace(),
                                "--kubeconfig=" + cluster.getKubectl().kubeconfig()))
                .toArray(String[]::new));
    }

    private static void addRandomNodes(Random random) {
        cluster.getNodeManager().addNodes(3 + random.nextInt(8), node -> {
            node.zone(pickRandom(random, SimulatedNodeManager.ZONES))
                    .instanceType(pickRandom(random, List.of("m5.large", "c5.large")))
                    .cpu(pickRandom(random, List.of("2", "4", "8")))
                    .memory(pickRandom(random, List.of("4Gi", "7500Mi", "16Gi")));
            if (random.nextInt(8) == 0) node.taint("dedicated", "other", "NoSchedule");
            return random.nextInt(3) == 0 ? node.spot() : node;
        });
        cluster.getKubectl()
                .apply(
                        "{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {nodeName: node-0001, containers: [{name: a, image: a, resources: {requests: {cpu: 700m, memory: 3Gi}}}]}}");
    }

    private static String generateRandomSpec(Random random) {
        List<String> chain = new ArrayList<>(STRATEGIES);
        Collections.shuffle(chain, random);
        // Rebalancing is disabled: moves start only minutes later and are tested separately.
        return """
                minReadySeconds: 0
                availabilityZoneRebalancing: DISABLED
                taskDefinition: {containerDefinitions: [{name: app, image: 'app:1', cpu: %d, memory: %d}]}
                placementStrategy: %s
                %s
                """.formatted(
                        128 << random.nextInt(4),
                        256 * (1 + random.nextInt(8)),
                        chain.subList(0, random.nextInt(4)),
                        pickRandom(random, EXTRA_SPEC_FIELDS));
    }

    private static String pickRandom(Random random, List<String> options) {
        return options.get(random.nextInt(options.size()));
    }
}
