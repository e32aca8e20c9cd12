package io.ecslike.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the commands that read a live cluster against a {@link StubApiServer}. */
class LiveClusterTest {
    private static final String NODE =
            "{apiVersion: v1, kind: Node, metadata: {name: a1, uid: uid-of-a1}, status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: 'True'}]}}";
    private static final String CLAIM =
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, spec: {volumeName: disk}, status: {phase: Bound}}";
    private static final String CLAIM_TEMPLATE =
            "podTemplate: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}";
    private static final String DEPLOYED_STATUS =
            "observedGeneration: 1, rollout: {revision: REVISION, lastGoodRevision: REVISION, state: COMPLETED, startedAt: '2024-01-01T00:00:00Z', progressAt: '2024-01-01T00:00:00Z'}";
    private static final String NEW_TEMPLATE = "podTemplate: {metadata: {labels: {version: b}}}";
    private static final String POLICY =
            new ClusterDumpBuilder().policy("moves: {maxConcurrent: 2}").toString();

    @TempDir
    Path tempDirectory;

    private final ClusterDumpBuilder dump = new ClusterDumpBuilder().document(NODE);

    @Test
    void planReleasesReservationOfDaemonSetWhosePodsAreNeverCreated() throws IOException {
        try (var server = new StubApiServer(dump.daemonSet("name: logs, uid: uid-of-logs"), tempDirectory)) {
            CliResult result = server.runCli(TestCluster.renderManifest("web", "desiredCount: 4"), "plan -f -");

            assertThat(result.out()).contains("0 -> 4 tasks");
            assertThat(result.exitCode()).isEqualTo(ExitCode.OK);
        }
    }

    @Test
    void planMakesOneDryRunPerTemplateAndNoOtherWrite() throws IOException {
        dump.tasks("web", "a1", "a1")
                .storedService("web", "desiredCount: 2", DEPLOYED_STATUS)
                .storedService("api", "", "")
                .tasks("idle", "a1")
                .storedService("idle", "", DEPLOYED_STATUS);
        String files = POLICY
                + TestCluster.renderManifest(
                        "web",
                        "desiredCount: 2\nminReadySeconds: 60\ndeploymentConfiguration: {maximumPercent: 150}\n"
                                + NEW_TEMPLATE);
        try (var server = new StubApiServer(dump, tempDirectory)) {
            assertThat(server.runCli(files, "plan -f -").out()).contains("3 tasks to start and 2 to stop");

            assertThat(server.listRequests())
                    .filteredOn(request -> !request.startsWith("GET "))
                    .hasSize(2)
                    .containsOnly("POST /api/v1/namespaces/default/pods?dryRun=All");
        }
    }

    @Test
    void rejectedTemplateIsInvalidInputOnlyInTheFiles() throws IOException {
        dump.document(NODE.replace("a1", "a2"))
                .tasks("web", "a1")
                .storedService("web", NEW_TEMPLATE, DEPLOYED_STATUS)
                .storedService("api", "", "");
        try (var server = new StubApiServer(dump, tempDirectory)) {
            server.denyRequests("POST .*", "denied by a webhook");

            CliResult fileResult = server.runCli(TestCluster.renderManifest("jobs", ""), "plan -f -");
            CliResult clusterResult = server.runCli("", "plan --without-node a2");
            CliResult explainResult = server.runCli("", "explain api");

            assertThat(fileResult.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
            assertThat(fileResult.err())
                    .contains("spec: the API server rejects the generated pod: denied by a webhook");
            assertThat(clusterResult.out())
                    .contains("default/web: 1 task, no change", "denied by a webhook", "1 task cannot be placed");
            assertThat(explainResult.out())
                    .contains("0 of 1 task placed", "denied by a webhook")
                    .doesNotContain("DAEMON");
        }
    }

    @Test
    void invalidServiceInClusterIsSkippedWithWarning() throws IOException {
        dump.storedService("api", "placementConstraints: [{type: memberOf, expression: '=='}]", "");
        try (var server = new StubApiServer(dump, tempDirectory)) {
            CliResult result = server.runCli(POLICY + TestCluster.renderManifest("web", ""), "plan -f -");

            assertThat(result.exitCode()).isEqualTo(ExitCode.OK);
            assertThat(result.out()).contains("Skipped invalid service: default/api: spec.placementConstraints");
        }
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            plan -f -,           GET .*/nodes,                        2
            plan -f -,           GET .*/pods,                         2
            plan -f -,           GET .*/namespaces,                   2
            plan -f -,           GET .*/daemonsets,                   2
            plan -f -,           GET .*/placementpolicies,            2
            plan -f -,           GET .*/spotmarkets,                  2
            plan -f -,           GET .*/ecslikeservices,              2
            plan -f -,           GET .*/persistentvolumeclaims/data,  2
            plan -f -,           GET .*/persistentvolumes/disk,       2
            plan -f -,           GET .*/controllerrevisions/.*,       0
            explain web,         GET .*/nodes,                        2
            explain web,         GET .*/persistentvolumeclaims/data,  2
            explain web,         GET .*/persistentvolumes/disk,       2
            map,                 GET .*/pods,                         2
            rollout status web,  GET .*/ecslikeservices/web,          2
            rollout restart web, GET .*/ecslikeservices/web,          2
            rollout restart web, PATCH .*,                            2
            """)
    void forbiddenRequestIsReportedWithServerMessage(String commandLine, String requestPattern, int expectedExitCode)
            throws IOException {
        dump.document(CLAIM).storedService("web", CLAIM_TEMPLATE, DEPLOYED_STATUS);
        String files = TestCluster.renderManifest("web", CLAIM_TEMPLATE);
        try (var server = new StubApiServer(dump, tempDirectory)) {
            server.denyRequests(requestPattern, "forbidden for user alice");

            CliResult result = server.runCli(files, commandLine);

            assertThat(result.err())
                    .contains("forbidden for user alice")
                    .doesNotContain("cannot reach", Cli.INTERNAL_ERROR_PREFIX);
            assertThat(result.exitCode()).isEqualTo(expectedExitCode);
        }
    }

    @Test
    void forbiddenDryRunIsSkippedWithOneWarning() throws IOException {
        String files =
                new ClusterDumpBuilder().service("web", "").service("api", "").toString();
        try (var server = new StubApiServer(dump, tempDirectory)) {
            server.denyRequests("POST .*", "User \"alice\" cannot create resource \"pods\"");

            CliResult result = server.runCli(files, "plan -f -");

            assertThat(result.err()).containsOnlyOnce("no permission to create pods in a dry run");
            assertThat(result.out()).contains("2 tasks to start");
        }
    }

    @ParameterizedTest
    @CsvSource({"explain web, 0", "explain web, 1", "rollout status web --timeout=1s, 0", "rollout status web, 1"})
    void reconcileErrorIsShown(String commandLine, int observedGeneration) throws IOException {
        dump.storedService("web", "", """
                observedGeneration: %d, conditions: [{type: Ready, status: 'True', reason: SteadyState, message: ok},
                  {type: ReconcileError, status: 'True', reason: WatchFailed, message: The watch of pods is down.}]
                """.formatted(observedGeneration));
        try (var server = new StubApiServer(dump, tempDirectory)) {
            CliResult result = server.runCli("", commandLine);

            assertThat(result.out() + result.err())
                    .containsOnlyOnce("ReconcileError (WatchFailed): The watch of pods is down.");
        }
    }
}
