package io.ecslike.benchmark;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.sandbox.AwaitilityDefaults;
import io.ecslike.sandbox.BackgroundProcess;
import io.ecslike.sandbox.OperatorInstallation;
import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.Unchecked;
import io.fabric8.kubernetes.client.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;

/** A sandbox and the helpers that take measurements on it. Every system under test uses the admin token. */
final class BenchmarkEnvironment implements AutoCloseable {
    static final String PODS_PATH = "api/v1/namespaces/default/pods";
    private static final int MAX_IN_FLIGHT_REQUESTS = 32;
    private static final List<String> CONTROL_PLANE_PROGRAMS =
            List.of("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler");
    private static final Duration IDLE_WINDOW = Duration.ofMillis(500);

    final Sandbox sandbox;
    private final OperatorInstallation installation;
    private OperatorInstallation.OperatorProcess replica;

    /** If {@code withKubelets} is false, bound pods stay Pending and only the system under test writes. */
    BenchmarkEnvironment(boolean withKubelets) {
        sandbox = withKubelets
                ? Sandbox.start(Sandbox.Option.UNTHROTTLED, Sandbox.Option.CRDS)
                : Sandbox.start(Sandbox.Option.UNTHROTTLED, Sandbox.Option.CRDS, Sandbox.Option.NO_KUBELETS);
        installation = new OperatorInstallation(sandbox);
    }

    BenchmarkEnvironment withNodes(int nodeCount) {
        sandbox.getNodeManager().addNodes(nodeCount, node -> node.cpu("16").memory("64Gi"));
        return this;
    }

    /** Starts a new {@code bin/ecslike operator} process with the default settings. */
    BackgroundProcess startOperator(EcslikeBuild build) {
        replica = installation.startReplica(
                build.checkout().resolve("bin/ecslike").toAbsolutePath().toString(),
                Map.of("KUBECONFIG", sandbox.getKubeconfig().toString(), "JAVA_OPTS", build.javaOptions()));
        return replica.process();
    }

    /** Sums the operator's {@code ecslike_moves_total} metric. */
    long countMoves() {
        return installation
                .fetchBody(replica, "/q/metrics")
                .orElseThrow()
                .lines()
                .filter(line -> line.startsWith("ecslike_moves_total"))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    /** Stops the operator and deletes all workloads and pods. Nodes are not deleted. */
    void resetCluster() {
        if (replica != null) replica.process().terminate();
        replica = null;
        deleteWorkloads();
    }

    void deleteWorkloads() {
        for (String collectionPath : List.of(
                "ecslike.io/v1alpha1/namespaces/default/ecslikeservices",
                "apps/v1/namespaces/default/deployments",
                "apps/v1/namespaces/default/replicasets")) {
            sendRequest("DELETE", "apis/" + collectionPath, "");
        }
        AwaitilityDefaults.await("all pods are deleted")
                .atMost(Duration.ofMinutes(10))
                .until(() -> {
                    sandbox.getKubectl().tryRun("delete", "--raw", "/" + PODS_PATH + "?gracePeriodSeconds=0");
                    return sandbox.getClient().raw("/" + PODS_PATH + "?limit=1").contains("\"items\":[]");
                });
    }

    void sendRequest(String method, String path, String json) {
        sendRequests(method, path, 1, _ -> json);
    }

    void sendRequests(String method, String path, int requestCount, IntFunction<String> json) {
        sendRequests(method, _ -> path, requestCount, json);
    }

    /** Deletes the pods {@code <namePrefix>-0}, {@code <namePrefix>-1} and so on, with one request per pod. */
    void deletePods(String namePrefix, int podCount) {
        sendRequests("DELETE", index -> PODS_PATH + "/" + namePrefix + "-" + index, podCount, _ -> "");
    }

    private void sendRequests(String method, IntFunction<String> path, int requestCount, IntFunction<String> json) {
        HttpClient http = sandbox.getClient().getHttpClient();
        var permits = new Semaphore(MAX_IN_FLIGHT_REQUESTS);
        var failure = new AtomicReference<String>();
        for (int index = 0; index < requestCount && failure.get() == null; index++) {
            permits.acquireUninterruptibly();
            var request = http.newHttpRequestBuilder()
                    .uri(sandbox.getApiUrl() + "/" + path.apply(index))
                    .timeout(2, TimeUnit.MINUTES)
                    .header("Accept", requestCount > 1 ? ObjectCountWatcher.METADATA_ONLY : "application/json")
                    .method(
                            method,
                            method.equals("PATCH") ? "application/merge-patch+json" : "application/json",
                            json.apply(index));
            http.sendAsync(request.build(), String.class).whenComplete((response, error) -> {
                if (error != null || !response.isSuccessful()) {
                    failure.set(error != null ? error.toString() : response.body());
                }
                permits.release();
            });
        }
        permits.acquireUninterruptibly(MAX_IN_FLIGHT_REQUESTS);
        if (failure.get() != null) throw new IllegalStateException(method + ": " + failure.get());
    }

    /**
     * Waits until the control plane is idle, runs {@code action}, and returns the seconds until {@code
     * expectedPodCount} live pods match {@code selectors}.
     */
    double measureSecondsUntil(String selectors, int expectedPodCount, Runnable action) {
        try (var watcher = ObjectCountWatcher.watchPods(sandbox, selectors)) {
            awaitIdle();
            var initialCpuSeconds = getCpuSecondsByProgram();
            double seconds = measureSeconds(() -> {
                action.run();
                watcher.awaitCount(expectedPodCount);
            });
            System.err.printf(
                    Locale.ROOT,
                    "    %d pods after %.2f s; CPU-s: %s%n",
                    expectedPodCount,
                    seconds,
                    Maps.transformEntries(
                            getCpuSecondsByProgram(),
                            (program, cpuSeconds) ->
                                    Math.round(100 * (cpuSeconds - initialCpuSeconds.getOrDefault(program, 0.0)))
                                            / 100.0));
            return seconds;
        }
    }

    void awaitIdle() {
        AwaitilityDefaults.await("the control plane is idle")
                .atMost(Duration.ofMinutes(10))
                .until(() -> {
                    double initialCpuSeconds = getTotalCpuSeconds();
                    Uninterruptibles.sleepUninterruptibly(IDLE_WINDOW);
                    return getTotalCpuSeconds() - initialCpuSeconds < 0.08;
                });
    }

    static double measureSeconds(Runnable action) {
        long startNanos = System.nanoTime();
        action.run();
        return (System.nanoTime() - startNanos) / 1e9;
    }

    static double getCpuSeconds(BackgroundProcess backgroundProcess) {
        return ProcessHandle.of(backgroundProcess.getPid())
                        .flatMap(process -> process.info().totalCpuDuration())
                        .orElse(Duration.ZERO)
                        .toMillis()
                / 1e3;
    }

    /** Returns the peak resident set size (VmHWM) of the process. */
    static double getPeakMemoryMebibytes(BackgroundProcess backgroundProcess) {
        String status = Unchecked.call(
                () -> Files.readString(Path.of("/proc", Long.toString(backgroundProcess.getPid()), "status")));
        return Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1")) / 1024.0;
    }

    Map<String, Double> getCpuSecondsByProgram() {
        Map<String, Double> secondsByProgram = new TreeMap<>();
        CONTROL_PLANE_PROGRAMS.forEach(name -> secondsByProgram.put(name, getCpuSeconds(sandbox.getProcess(name))));
        if (replica != null) secondsByProgram.put("ecslike", getCpuSeconds(replica.process()));
        secondsByProgram.put(
                "benchmark",
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3);
        return secondsByProgram;
    }

    private double getTotalCpuSeconds() {
        return getCpuSecondsByProgram().values().stream()
                .mapToDouble(Double::doubleValue)
                .sum();
    }

    @Override
    public void close() {
        sandbox.close();
    }
}
