package io.ecslike.benchmark;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.RateLimiter;
import io.ecslike.benchmark.SystemUnderTest.Baseline;
import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.benchmark.SystemUnderTest.WorkloadSpec;
import io.ecslike.sandbox.BackgroundProcess;
import java.util.Locale;
import java.util.stream.IntStream;

/** Measures the operator's memory and CPU usage in steady state. */
record ResourceUsageBenchmarks(BenchmarkResults results, int roundCount) {
    /**
     * Each system under test starts on the populated cluster, so that its initial list is measured, and then places 300
     * tasks.
     */
    void measurePeakMemory(int nodeCount, int podCount) {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(nodeCount)) {
            environment.sandbox.getProcess("kube-scheduler").kill();
            environment.sandbox.getProcess("kube-controller-manager").kill();
            environment.sendRequests(
                    "POST",
                    BenchmarkEnvironment.PODS_PATH,
                    podCount,
                    index -> WorkloadSpec.ofSpread("other" + index / 50, 50).renderBoundPod(index, nodeCount));
            String benchmarkName = "Peak memory with %d nodes and %d pods (MiB)".formatted(nodeCount, podCount);
            int serviceIndex = 0;
            for (int round = 0; round < roundCount; round++) {
                for (EcslikeBuild build : EcslikeBuild.listBuildsForRound(round)) {
                    BackgroundProcess operator = environment.startOperator(build);
                    build.startWorkload(
                            environment, WorkloadSpec.ofSpread("web" + serviceIndex++, 300), ObjectCountWatcher.BOUND);
                    results.addSample(
                            benchmarkName, build.label(), BenchmarkEnvironment.getPeakMemoryMebibytes(operator));
                    operator.terminate();
                }

                BackgroundProcess scheduler = environment.sandbox.startScheduler();
                WorkloadSpec unboundWorkload = WorkloadSpec.ofSpread("unbound" + round, 300);
                environment.measureSecondsUntil(
                        ObjectCountWatcher.BOUND + "&labelSelector=app%3D" + unboundWorkload.name(),
                        300,
                        () -> environment.sendRequests(
                                "POST",
                                BenchmarkEnvironment.PODS_PATH,
                                300,
                                index -> unboundWorkload
                                        .renderBoundPod(index, nodeCount)
                                        .replaceFirst("node-\\d+", "")));
                results.addSample(
                        benchmarkName, Baseline.LABEL, BenchmarkEnvironment.getPeakMemoryMebibytes(scheduler));
                scheduler.kill();
            }
        }
    }

    /**
     * Each second, 20 unmanaged pods are created, 20 are deleted, and 10 nodes send a heartbeat. The baseline
     * (kube-scheduler and kube-controller-manager) receives the same events.
     */
    void measureIdleCpu(int serviceCount) {
        EcslikeBuild.listBuilds().forEach(build -> measureIdleCpu(build, serviceCount));
    }

    private void measureIdleCpu(EcslikeBuild build, int serviceCount) {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(true).withNodes(500)) {
            BackgroundProcess operator = environment.startOperator(build);
            environment.measureSecondsUntil(
                    ObjectCountWatcher.RUNNING,
                    3 * serviceCount,
                    () -> build.createWorkloads(
                            environment,
                            IntStream.range(0, serviceCount)
                                    .mapToObj(index -> WorkloadSpec.ofSpread("s" + index, 3))
                                    .toList()));
            environment.awaitIdle();
            for (int round = 0; round < roundCount; round++) {
                var initialCpuSeconds = environment.getCpuSecondsByProgram();
                double seconds = BenchmarkEnvironment.measureSeconds(() -> generateChurn(environment, 20));
                var cpuPercentByProgram = Maps.transformEntries(
                        environment.getCpuSecondsByProgram(),
                        (program, cpuSeconds) -> 100 * (cpuSeconds - initialCpuSeconds.get(program)) / seconds);
                String benchmarkName = "CPU with " + serviceCount + " steady-state services under churn (% of a core)";
                results.addSample(benchmarkName, build.label(), cpuPercentByProgram.get("ecslike"));
                results.addSample(
                        benchmarkName,
                        Baseline.LABEL,
                        cpuPercentByProgram.get("kube-scheduler") + cpuPercentByProgram.get("kube-controller-manager"));
            }
            results.addSample(
                    "Peak memory with " + serviceCount + " services (MiB)",
                    build.label(),
                    BenchmarkEnvironment.getPeakMemoryMebibytes(operator));
        }
    }

    private static void generateChurn(BenchmarkEnvironment environment, int durationSeconds) {
        RateLimiter rateLimiter = RateLimiter.create(20);
        for (int index = 0; index < 20 * durationSeconds; index++) {
            rateLimiter.acquire();
            environment.sendRequest(
                    "POST",
                    BenchmarkEnvironment.PODS_PATH,
                    WorkloadSpec.ofSpread("churn", 1).renderBoundPod(index, 500));
            environment.sendRequest(
                    "DELETE", BenchmarkEnvironment.PODS_PATH + "/churn-" + index + "?gracePeriodSeconds=0", "");
            if (index % 2 == 0) {
                environment.sandbox.getNodeManager().makeReady(String.format(Locale.ROOT, "node-%04d", index));
            }
        }
    }
}
