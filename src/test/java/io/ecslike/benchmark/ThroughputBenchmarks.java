package io.ecslike.benchmark;

import com.google.common.math.Quantiles;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.benchmark.SystemUnderTest.WorkloadSpec;
import io.ecslike.sandbox.BackgroundProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/** Measures how fast each system under test starts, replaces and stops tasks. */
record ThroughputBenchmarks(BenchmarkResults results, int roundCount) {
    private static final int LATENCY_SAMPLE_COUNT = 200;
    private static final int WARM_UP_BURST_COUNT = 5;
    /** Skips the baseline and the API server limit, for profiling. */
    private static final boolean ECSLIKE_ONLY = System.getenv("ALONE") != null;

    /** Measures from the create request until all pods are bound. */
    void measureBurst(int nodeCount, int taskCount) {
        String benchmarkName = "%d tasks on %d nodes (tasks/s)".formatted(taskCount, nodeCount);
        WorkloadSpec workload = WorkloadSpec.ofSpread("web", taskCount);
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(nodeCount)) {
            Runnable apiServerLimit = createApiServerLimitBenchmark(
                    environment,
                    benchmarkName,
                    () -> taskCount / createBoundPods(environment, workload, nodeCount, ObjectCountWatcher.BOUND));
            runRounds(environment, ObjectCountWatcher.BOUND, apiServerLimit, system -> {
                results.addSample(
                        benchmarkName,
                        system.label(),
                        taskCount / system.startWorkload(environment, workload, ObjectCountWatcher.BOUND));
            });
        }
    }

    /** Measures a burst after the same operator process has handled {@code WARM_UP_BURST_COUNT} equal bursts. */
    void measureWarmBurst(int nodeCount, int taskCount) {
        String namePrefix = "%d tasks on %d nodes after %d bursts".formatted(taskCount, nodeCount, WARM_UP_BURST_COUNT);
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(nodeCount)) {
            for (int round = 0; round < roundCount; round++) {
                for (EcslikeBuild build : EcslikeBuild.listBuildsForRound(round)) {
                    BackgroundProcess operator = environment.startOperator(build);
                    for (int index = 0; index < WARM_UP_BURST_COUNT; index++) {
                        build.startWorkload(
                                environment,
                                WorkloadSpec.ofSpread("warm" + index, taskCount),
                                ObjectCountWatcher.BOUND);
                        environment.deleteWorkloads();
                    }
                    environment.awaitIdle();
                    double initialCpuSeconds = BenchmarkEnvironment.getCpuSeconds(operator);
                    double seconds = build.startWorkload(
                            environment, WorkloadSpec.ofSpread("web", taskCount), ObjectCountWatcher.BOUND);
                    results.addSample(namePrefix + " (tasks/s)", build.label(), taskCount / seconds);
                    results.addSample(
                            namePrefix + ", operator CPU (s)",
                            build.label(),
                            BenchmarkEnvironment.getCpuSeconds(operator) - initialCpuSeconds);
                    results.addSample(
                            namePrefix + ", peak memory (MiB)",
                            build.label(),
                            BenchmarkEnvironment.getPeakMemoryMebibytes(operator));
                    environment.resetCluster();
                }
            }
        }
    }

    /** Measures until all pods are bound and every workload has a status with its {@code observedGeneration}. */
    void measureManyServices(int serviceCount) {
        List<WorkloadSpec> workloads = IntStream.range(0, serviceCount)
                .mapToObj(index -> WorkloadSpec.ofSpread("s" + index, 3))
                .toList();
        int taskCount = 3 * serviceCount;
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(500)) {
            runRounds(environment, ObjectCountWatcher.BOUND, system -> {
                try (var statusWatcher = ObjectCountWatcher.watchObservedWorkloads(
                        environment.sandbox,
                        system.getResourceType().collectionPath(),
                        "fieldSelector=metadata.name!%3Dwarm")) {
                    double seconds = environment.measureSecondsUntil(
                            ObjectCountWatcher.BOUND + "&labelSelector=app!%3Dwarm", taskCount, () -> {
                                system.createWorkloads(environment, workloads);
                                statusWatcher.awaitCount(serviceCount);
                            });
                    results.addSample(
                            serviceCount + " services of 3 tasks, with status (tasks/s)",
                            system.label(),
                            taskCount / seconds);
                }
            });
        }
    }

    /** Measures until every new task is ready and every old task is terminating. */
    void measureRollout() {
        WorkloadSpec workload = WorkloadSpec.ofSpread("web", 1000);
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(true).withNodes(500)) {
            Runnable apiServerLimit =
                    createApiServerLimitBenchmark(environment, "Rollout of 1000 tasks (tasks/s)", () -> {
                        createBoundPods(
                                environment, WorkloadSpec.ofSpread("old", 1000), 500, ObjectCountWatcher.RUNNING);
                        return 1000
                                / environment.measureSecondsUntil(
                                        ObjectCountWatcher.RUNNING + "&labelSelector=app%3Dweb", 1000, () -> {
                                            environment.sendRequests(
                                                    "POST",
                                                    BenchmarkEnvironment.PODS_PATH,
                                                    1000,
                                                    index -> workload.renderBoundPod(index, 500));
                                            environment.deletePods("old", 1000);
                                        });
                    });
            runRounds(environment, ObjectCountWatcher.RUNNING, apiServerLimit, system -> {
                system.startWorkload(environment, workload, ObjectCountWatcher.RUNNING);
                try (var oldPodWatcher =
                        ObjectCountWatcher.watchPods(environment.sandbox, "labelSelector=app%3Dweb,version%3D1")) {
                    oldPodWatcher.awaitCount(workload.taskCount());
                    double seconds = environment.measureSecondsUntil(
                            ObjectCountWatcher.RUNNING + "&labelSelector=version%3D2", workload.taskCount(), () -> {
                                system.updateWorkload(environment, workload.withVersion(2));
                                oldPodWatcher.awaitCount(0);
                            });
                    results.addSample(
                            "Rollout of 1000 tasks (tasks/s)", system.label(), workload.taskCount() / seconds);
                }
            });
        }
    }

    /** Measures until all excess tasks are terminating. */
    void measureScaleIn() {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(500)) {
            Runnable apiServerLimit =
                    createApiServerLimitBenchmark(environment, "Scale-in from 3000 to 300 (tasks/s)", () -> {
                        createBoundPods(environment, WorkloadSpec.ofSpread("web", 3000), 500, ObjectCountWatcher.BOUND);
                        return 2700
                                / environment.measureSecondsUntil(
                                        "labelSelector=app%3Dweb", 300, () -> environment.deletePods("web", 2700));
                    });
            runRounds(environment, ObjectCountWatcher.BOUND, apiServerLimit, system -> {
                system.startWorkload(environment, WorkloadSpec.ofSpread("web", 3000), ObjectCountWatcher.BOUND);
                results.addSample(
                        "Scale-in from 3000 to 300 (tasks/s)",
                        system.label(),
                        2700
                                / environment.measureSecondsUntil(
                                        "labelSelector=app%3Dweb",
                                        300, () -> system.scaleWorkload(environment, "web", 300)));
            });
        }
    }

    void measureScaleOutLatency() {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(false).withNodes(5000)) {
            runRounds(environment, ObjectCountWatcher.BOUND, system -> {
                system.startWorkload(environment, WorkloadSpec.ofSpread("web", 10), ObjectCountWatcher.BOUND);
                List<Double> latenciesMillis = new ArrayList<>();
                try (var watcher = ObjectCountWatcher.watchPods(
                        environment.sandbox, ObjectCountWatcher.BOUND + "&labelSelector=app%3Dweb")) {
                    IntStream.rangeClosed(11, 10 + LATENCY_SAMPLE_COUNT).forEach(desiredCount -> {
                        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
                        latenciesMillis.add(1000
                                * BenchmarkEnvironment.measureSeconds(() -> {
                                    system.scaleWorkload(environment, "web", desiredCount);
                                    watcher.awaitCount(desiredCount);
                                }));
                    });
                }
                for (int percentile : new int[] {50, 99}) {
                    results.addSample(
                            "Scale-out by 1 task on 5000 nodes, p" + percentile + " (ms)",
                            system.label(),
                            Quantiles.percentiles().index(percentile).compute(latenciesMillis));
                }
            });
        }
    }

    /** The baseline stops tasks before it replaces them; ecslike starts the replacements first. */
    void measureDrain(int taskCount) {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(true).withNodes(3)) {
            runRounds(environment, ObjectCountWatcher.RUNNING, system -> {
                system.scaleWorkload(environment, "warm", 0);
                system.startWorkload(
                        environment, new WorkloadSpec("web", taskCount, 1, 128, true), ObjectCountWatcher.RUNNING);
                String nodeName = environment
                        .sandbox
                        .getKubectl()
                        .run("get", "pods", "-l", "app=web", "-o", "jsonpath={.items[0].spec.nodeName}");
                results.addSample(
                        "kubectl drain of " + taskCount + " tasks (s)",
                        system.label(),
                        environment.measureSecondsUntil(
                                ObjectCountWatcher.RUNNING + ",spec.nodeName!%3D" + nodeName,
                                taskCount,
                                () -> environment.sandbox.getKubectl().drain(nodeName)));
                environment.sandbox.getKubectl().run("uncordon", nodeName);
            });
        }
    }

    private static double createBoundPods(
            BenchmarkEnvironment environment, WorkloadSpec workload, int nodeCount, String stateSelector) {
        return environment.measureSecondsUntil(
                stateSelector + "&labelSelector=app%3D" + workload.name(),
                workload.taskCount(),
                () -> environment.sendRequests(
                        "POST",
                        BenchmarkEnvironment.PODS_PATH,
                        workload.taskCount(),
                        index -> workload.renderBoundPod(index, nodeCount)));
    }

    /** The API server limit is the rate of a client that does no scheduling and sends only the required writes. */
    private Runnable createApiServerLimitBenchmark(
            BenchmarkEnvironment environment, String benchmarkName, DoubleSupplier measurement) {
        return () -> {
            createBoundPods(environment, WorkloadSpec.ofSpread("warm", 300), 500, ObjectCountWatcher.BOUND);
            results.addSample(benchmarkName, BenchmarkResults.API_SERVER_LIMIT_LABEL, measurement.getAsDouble());
            environment.resetCluster();
        };
    }

    private void runRounds(
            BenchmarkEnvironment environment, String stateSelector, Consumer<SystemUnderTest> measurement) {
        runRounds(environment, stateSelector, () -> {}, measurement);
    }

    /** Measures every system under test in every round, because the speed of the machine drifts. */
    private void runRounds(
            BenchmarkEnvironment environment,
            String stateSelector,
            Runnable apiServerLimit,
            Consumer<SystemUnderTest> measurement) {
        for (int round = 0; round < roundCount; round++) {
            if (!ECSLIKE_ONLY) apiServerLimit.run();
            for (SystemUnderTest system : ECSLIKE_ONLY
                    ? EcslikeBuild.listBuildsForRound(round)
                    : SystemUnderTest.listSystemsForRound(round)) {
                system.setUp(environment);
                system.startWorkload(environment, WorkloadSpec.ofSpread("warm", 300), stateSelector);
                measurement.accept(system);
                environment.resetCluster();
            }
        }
    }
}
