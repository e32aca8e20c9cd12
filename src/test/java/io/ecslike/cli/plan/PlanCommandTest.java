package io.ecslike.cli.plan;

import static io.ecslike.sandbox.SimulatedNode.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.ClusterDumpBuilder;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlanCommandTest {
    private static final String BINPACK_STRATEGY = "placementStrategy: [{type: binpack, field: memory}]\n";

    @Test
    void jsonOutputContainsFinalState() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(2, 1)
                .service("web", "desiredCount: 4")
                .runCli("plan", "-n", "shop", "-o", "json");

        assertThat(result.parseDocuments().getFirst()).hasToString("""
                {"services":[{"namespace":"shop","name":"web","tasksByNode":{"a1":1,"a2":1,"b1":2},"unplaced":0}]}""");
        assertThat(result.exitCode()).isEqualTo(ExitCode.OK);
    }

    @Test
    void textOutputShowsStartsAndStops() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(1, 1)
                .tasks("web", "a1", "a1", "a1", "b1")
                .service("web", "desiredCount: 2")
                .runCli("plan");

        assertThat(result.out()).isEqualTo("""
                default/web: 4 -> 2 tasks
                  - stop 2 tasks to reach the desired count
                  NODE  ZONE        NOW  START  STOP  THEN
                  a1    us-east-1a    3           -2     1
                  b1    us-east-1b    1                  1

                Plan: 0 tasks to start and 2 to stop, in 1 of 1 service.
                """);
    }

    @Test
    void unplacedTasksAreCountedAndDiagnosed() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(2)
                .unmanagedPod("a2", "16Gi")
                .service("web", "desiredCount: 3\nplacementConstraints: [{type: distinctInstance}]");

        assertThat(planFinalState(dump)).containsExactly("web {\"a1\":1} 2");
        assertThat(dump.runCli("plan").exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(dump.runCli("plan").out())
                .contains("1 distinctInstance not met, 1 insufficient memory", "2 tasks cannot be placed");
    }

    @Test
    void servicesReserveCapacityInFileOrder() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(1)
                .service("second", "desiredCount: 10")
                .service("first", "desiredCount: 10");

        assertThat(planFinalState(dump)).containsExactly("second {\"a1\":10} 0", "first {\"a1\":6} 4");
    }

    @Test
    void rolloutIsSimulatedUntilCompleteOrBlocked() {
        String spec =
                "desiredCount: 3\nplacementConstraints: [{type: distinctInstance}]\npodTemplate: {metadata: {labels: {version: b}}}\n";

        CliResult blockedResult = ClusterDumpBuilder.withNodesPerZone(3)
                .tasks("web", "a1", "a2", "a3")
                .service("web", spec)
                .runCli("plan");
        CliResult completedResult = ClusterDumpBuilder.withNodesPerZone(3)
                .tasks("web", "a1", "a2", "a3")
                .service("web", spec + "deploymentConfiguration: {minimumHealthyPercent: 50}")
                .runCli("plan");

        assertThat(blockedResult.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(blockedResult.out()).contains("0 tasks to start and 0 to stop", "lower minimumHealthyPercent");
        assertThat(completedResult.exitCode()).isEqualTo(ExitCode.OK);
        assertThat(completedResult.out()).contains("3 tasks to start and 3 to stop", "may depend on which stop first");
    }

    @Test
    void policyConstraintMovesTasksOrReportsViolation() {
        String zoneConstraint =
                "requiredConstraints: [{type: memberOf, expression: 'attribute:ecs.availability-zone == %s'}]";

        ClusterDumpBuilder movableDump = ClusterDumpBuilder.withNodesPerZone(1, 1)
                .tasks("web", "a1", "b1")
                .service("web", "desiredCount: 2")
                .policy(zoneConstraint.formatted("us-east-1b"));
        CliResult unmovableResult = ClusterDumpBuilder.withNodesPerZone(1)
                .tasks("web", "a1")
                .service("web", "")
                .policy(zoneConstraint.formatted("nowhere"))
                .runCli("plan");

        assertThat(planFinalState(movableDump)).containsExactly("web {\"b1\":2} 0");
        assertThat(unmovableResult.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(unmovableResult.out())
                .contains("of policy cluster not met", "violate placement constraints and cannot be moved");
    }

    @Test
    void fallbackAndRebalancingTimersExpire() {
        String spot = "desiredCount: 2\nspot: {enabled: true, fallbackAfterSeconds: 600, fallback: %s}";
        ClusterDumpBuilder consolidationDump = ClusterDumpBuilder.withNodesPerZone(3)
                .tasks("web", "a1", "a2", "a2", "a3")
                .service("web", BINPACK_STRATEGY + "desiredCount: 4\nstrategyRebalancing: ENABLED");

        assertThat(planFinalState(ClusterDumpBuilder.withNodesPerZone(1).service("web", spot.formatted("ON_DEMAND"))))
                .containsExactly("web {\"a1\":2} 0");
        assertThat(planFinalState(ClusterDumpBuilder.withNodesPerZone(1).service("web", spot.formatted("WAIT"))))
                .containsExactly("web {} 2");
        assertThat(planFinalState(consolidationDump)).containsExactly("web {\"a2\":4} 0");
    }

    @Test
    void daemonTasksRunOnNodesWithCapacity() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(3)
                .unmanagedPod("a2", "16Gi")
                .service("agent", "schedulingStrategy: DAEMON");

        assertThat(planFinalState(dump)).containsExactly("agent {\"a1\":1,\"a3\":1} 1");
    }

    @Test
    void waitingDaemonTaskUsesFreedCapacity() {
        ClusterDumpBuilder dump = new ClusterDumpBuilder()
                .node(node("n1").memory("1Gi"))
                .tasks("web", "n1", "n1")
                .unschedulableDaemonTask("agent", "n1")
                .service("agent", "schedulingStrategy: DAEMON")
                .service("web", "desiredCount: 1");

        assertThat(planFinalState(dump)).containsExactly("agent {\"n1\":1} 0", "web {\"n1\":1} 0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"name: logs", "name: logs, uid: uid-of-logs"})
    void daemonSetKeepsItsCapacityOnNewNode(String metadata) {
        ClusterDumpBuilder dump =
                ClusterDumpBuilder.withNodesPerZone(1).daemonSet(metadata).service("web", "desiredCount: 4");

        assertThat(planFinalState(dump)).containsExactly("web {\"a1\":2} 2");
    }

    @Test
    void daemonServiceStallsIfItsDaemonSetNameIsTaken() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(1)
                .daemonSet("name: agent")
                .service("agent", "schedulingStrategy: DAEMON")
                .runCli("plan");

        assertThat(result.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(result.out())
                .contains("a DaemonSet of this name exists", "0 tasks to start")
                .doesNotContain("insufficient");
    }

    @Test
    void tasksOnLostNodesAreReplaced() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(2, 1)
                .tasks("web", "a1", "b1")
                .unmanagedPod("a1", "1Gi")
                .service("web", "desiredCount: 2\nplacementConstraints: [{type: distinctInstance}]");

        assertThat(planFinalState(dump, "--without-node", "a1")).containsExactly("web {\"a2\":1,\"b1\":1} 0");
        assertThat(planFinalState(dump, "--without-zone", "us-east-1a")).containsExactly("web {\"b1\":1} 1");
        assertThat(dump.runCli("plan", "--without-node", "a1").out())
                .contains("because a node is lost", "1 other pod, with 0.25 CPU and 1024 MiB");
        assertThat(dump.runCli("plan", "--without-zone", "us-east1a").err())
                .contains("no zone named us-east1a; did you mean us-east-1a?");
    }

    @Test
    void memoryOvercommitIsReported() {
        String task =
                "taskDefinition: {containerDefinitions: [{name: a, image: a, memoryReservation: 512, memory: 1536}]}\n";

        CliResult eightTaskResult = new ClusterDumpBuilder()
                .node(node("n1").memory("4096Mi"))
                .service("web", task + "desiredCount: 8")
                .runCli("plan");
        CliResult twoTaskResult = new ClusterDumpBuilder()
                .node(node("n1").memory("4096Mi"))
                .service("web", task + "desiredCount: 2")
                .runCli("plan");

        assertThat(eightTaskResult.exitCode()).isEqualTo(ExitCode.OK);
        assertThat(eightTaskResult.out())
                .contains("Memory limits on n1 add up to 12288 MiB, 3.0 times the node's 4096 MiB.");
        assertThat(twoTaskResult.out()).doesNotContain("Memory limits");
    }

    @Test
    void omittedDesiredCountKeepsExistingValue() {
        String manifest = TestCluster.renderManifest("web", "desiredCount: 2")
                .replace("{name: web}", "{name: web, uid: uid-of-web}");

        CliResult result = ClusterDumpBuilder.withNodesPerZone(1)
                .service("web", "")
                .tasks("web", "a1", "a1")
                .document(manifest)
                .runCli("plan");

        assertThat(result.out()).startsWith("default/web: 2 tasks, no change");
    }

    @Test
    void acceptsIntegralDecimalsAndSkipsOtherKinds() {
        ClusterDumpBuilder dump = ClusterDumpBuilder.withNodesPerZone(1)
                .service("web", "desiredCount: 2.0")
                .document("{apiVersion: v1, kind: Service, metadata: {name: web}}");

        assertThat(planFinalState(dump)).containsExactly("web {\"a1\":2} 0");
        assertThat(dump.runCli("plan").err()).isEqualTo("Skipped kinds: Service\n");
    }

    @Test
    void formattingVariantsProduceSameResult() {
        String manifest = "\ufeff" + """
                {status: {allocatable: {memory: 17179869184, cpu: 4}}, spec: null, metadata: {name: a1}, kind: Node, apiVersion: v1}
                ---
                spec:
                  placementStrategy:
                  desiredCount: "20"
                  taskDefinition: {containerDefinitions: [{memory: "512", cpu: "256", image: app, name: app}]}
                metadata: {name: web, namespace: null}
                kind: EcsLikeService
                apiVersion: ecslike.io/v1alpha1
                """.replace("\n", "\r\n");

        assertThat(planFinalState(new ClusterDumpBuilder().document(manifest)))
                .isEqualTo(planFinalState(ClusterDumpBuilder.withNodesPerZone(1).service("web", "desiredCount: 20")))
                .containsExactly("web {\"a1\":16} 4");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cpu: 4                 | cpu: lots              | <stdin>:1: cpu: "lots" is not a quantity
            desiredCount: 2        | desiredCount: -2       | <stdin>:7: spec.desiredCount: must be at least 0
            desiredCount: 2        | desiredCuont: 2        | <stdin>:7: spec.desiredCuont: unknown field
            desiredCount: 2        | desiredCount: 2: 3     | <stdin>:7: not valid YAML
            kind: Node             | kind: node             | <stdin>:1: kind: is not a kind; did you mean Node?
            cpu: 4                 | cpu: null              | <stdin>:1: status.allocatable: is required
            desiredCount: 2        | desiredCount: 2.5      | <stdin>:7: spec.desiredCount: must be an integer
            {name: web}            | {}                     | <stdin>:5: metadata.name: is required
            kind: EcsLikeService   | kind: EcsLikeServce    | <stdin>:4: kind: must be one of
            ecslike.io/v1alpha1    | v1                     | <stdin>:3: apiVersion: must be ecslike.io/v1alpha1
            """)
    void invalidFileReportsFileNameAndLine(String original, String replacement, String expectedMessage) {
        String file = """
                {kind: Node, metadata: {name: a1}, status: {allocatable: {cpu: 4, memory: 1Gi}}}
                ---
                apiVersion: ecslike.io/v1alpha1
                kind: EcsLikeService
                metadata: {name: web}
                spec:
                  desiredCount: 2
                  taskDefinition: {containerDefinitions: [{name: a, image: a, memory: 64}]}
                """;

        CliResult result = new ClusterDumpBuilder()
                .document(file.replace(original, replacement))
                .runCli("plan");

        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.err()).contains(expectedMessage);
        assertThat(result.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"plan", "explain web", "map"})
    void offlineCommandsDoNotConnectToCluster(String command, @TempDir Path tempDirectory) throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Path kubeconfig = Files.writeString(tempDirectory.resolve("config"), """
                    clusters: [{name: a, cluster: {server: "http://127.0.0.1:%d"}}]
                    contexts: [{name: a, context: {cluster: a}}]
                    current-context: a
                    """.formatted(server.getLocalPort()));

            CliResult result = ClusterDumpBuilder.withNodesPerZone(1)
                    .service("web", "")
                    .runCli((command + " --kubeconfig=" + kubeconfig).split(" ", -1));

            assertThat(result.exitCode()).isEqualTo(ExitCode.OK);
            server.setSoTimeout(1);
            assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
        }
    }

    private static List<String> planFinalState(ClusterDumpBuilder dump, String... options) {
        CliResult result = dump.runCli(Stream.concat(Stream.of("plan", "-o", "json"), Stream.of(options))
                .toArray(String[]::new));
        assertThat(result.out()).as(result.err()).isNotEmpty();
        return result.parseDocuments()
                .getFirst()
                .path("services")
                .valueStream()
                .map(service -> service.path("name").asText() + " " + service.path("tasksByNode") + " "
                        + service.path("unplaced"))
                .toList();
    }
}
