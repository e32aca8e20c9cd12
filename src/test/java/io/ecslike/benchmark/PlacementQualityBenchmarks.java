package io.ecslike.benchmark;

import io.ecslike.benchmark.SystemUnderTest.EcslikeBuild;
import io.ecslike.benchmark.SystemUnderTest.WorkloadSpec;
import io.ecslike.sandbox.AwaitilityDefaults;
import io.ecslike.sandbox.PodPredicates;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/** Measures the placement that each system under test produces: zone skew and nodes in use. */
record PlacementQualityBenchmarks(BenchmarkResults results, int roundCount) {
    private static final int[] TASK_MEBIBYTES = {512, 768, 1024, 1024, 1280, 1536, 2048, 2048, 2560, 3072};
    private static final int NODE_MEBIBYTES = 8192;

    /** Uses three zones with 6, 4 and 2 nodes. */
    void measureZoneSkew() {
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(true)) {
            environment.sandbox.getNodeManager().addPerZone(6, 4, 2);
            for (int round = 0; round < roundCount; round++) {
                for (SystemUnderTest system : SystemUnderTest.listSystemsForRound(round)) {
                    system.setUp(environment);
                    system.startWorkload(environment, WorkloadSpec.ofSpread("shrunk", 36), ObjectCountWatcher.RUNNING);
                    environment.measureSecondsUntil(
                            ObjectCountWatcher.RUNNING, 9, () -> system.scaleWorkload(environment, "shrunk", 9));
                    results.addSample(
                            "Zone skew after scale-in from 36 to 9",
                            system.label(),
                            computeZoneSkew(environment, "shrunk"));

                    WorkloadSpec workload = WorkloadSpec.ofSpread("rolled", 9);
                    system.startWorkload(environment, workload, ObjectCountWatcher.RUNNING);
                    int maxSkew = 0;
                    for (int version = 2; version <= 6; version++) {
                        WorkloadSpec updatedWorkload = workload.withVersion(version);
                        environment.measureSecondsUntil(
                                ObjectCountWatcher.RUNNING + "&labelSelector=version%3D" + version,
                                9,
                                () -> system.updateWorkload(environment, updatedWorkload));
                        maxSkew = Math.max(maxSkew, computeZoneSkew(environment, "rolled"));
                    }
                    results.addSample("Maximum zone skew over 5 rollouts of 9 tasks", system.label(), maxSkew);
                    environment.resetCluster();
                }
            }
        }
    }

    /** Scales ten binpacked services of mixed sizes out, round-robin, on 60 nodes, and then in to about a third. */
    void measureNodesAfterPeak() {
        int nodeCountLowerBound = Math.ceilDiv(IntStream.of(TASK_MEBIBYTES).sum() * 10, NODE_MEBIBYTES);
        String benchmarkName = "Nodes in use after a peak (lower bound " + nodeCountLowerBound + ")";
        try (BenchmarkEnvironment environment = new BenchmarkEnvironment(true)) {
            environment
                    .sandbox
                    .getNodeManager()
                    .addNodes(60, node -> node.cpu("16").memory(NODE_MEBIBYTES + "Mi"));
            for (int round = 0; round < roundCount; round++) {
                for (SystemUnderTest system : SystemUnderTest.listSystemsForRound(round)) {
                    system.setUp(environment);
                    scaleOutAndIn(environment, system);
                    if (system instanceof EcslikeBuild) {
                        results.addSample(
                                "Nodes in use before consolidation", system.label(), countNodesInUse(environment));
                        results.addSample("Consolidation moves", system.label(), runConsolidation(environment));
                    }
                    results.addSample(benchmarkName, system.label(), countNodesInUse(environment));
                    environment.resetCluster();
                }
            }
        }
    }

    private static void scaleOutAndIn(BenchmarkEnvironment environment, SystemUnderTest system) {
        system.createWorkloads(
                environment,
                IntStream.range(0, TASK_MEBIBYTES.length)
                        .mapToObj(index -> new WorkloadSpec("s" + index, 0, 1, TASK_MEBIBYTES[index], true))
                        .toList());
        for (int index = 0; index < TASK_MEBIBYTES.length * 11; index++) {
            String name = "s" + index % TASK_MEBIBYTES.length;
            int step = index / TASK_MEBIBYTES.length;
            int desiredCount = step < 10 ? Math.min(28, 3 * step + 3) : 10;
            system.scaleWorkload(environment, name, desiredCount);
            AwaitilityDefaults.await(name)
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> listPods(environment, name).stream()
                                    .filter(PodPredicates::isReady)
                                    .count()
                            == desiredCount);
        }
    }

    /** Enables moves by setting minTaskAgeSeconds=0, waits until they stop, and returns the move count. */
    private static long runConsolidation(BenchmarkEnvironment environment) {
        environment
                .sandbox
                .getKubectl()
                .apply(
                        "{apiVersion: ecslike.io/v1alpha1, kind: PlacementPolicy, metadata: {name: now}, spec: {moves: {minTaskAgeSeconds: 0}}}");
        var previousMoveCount = new AtomicReference<Long>(-1L);
        AwaitilityDefaults.await("the move count is stable")
                .pollInterval(Duration.ofSeconds(8))
                .until(() ->
                        previousMoveCount.getAndSet(environment.countMoves()).equals(previousMoveCount.get()));
        environment.sandbox.getKubectl().run("delete", "placementpolicy/now");
        return previousMoveCount.get();
    }

    private static long countNodesInUse(BenchmarkEnvironment environment) {
        environment.awaitIdle();
        return environment.sandbox.getClient().pods().list().getItems().stream()
                .map(pod -> pod.getSpec().getNodeName())
                .distinct()
                .count();
    }

    private static int computeZoneSkew(BenchmarkEnvironment environment, String appLabel) {
        environment.awaitIdle();
        Map<String, String> zoneByNode = environment.sandbox.getNodeManager().getZoneByNode();
        List<String> podZones = listPods(environment, appLabel).stream()
                .map(pod -> zoneByNode.get(pod.getSpec().getNodeName()))
                .toList();
        var podCountStatistics = zoneByNode.values().stream()
                .mapToInt(zone -> Collections.frequency(podZones, zone))
                .summaryStatistics();
        return podCountStatistics.getMax() - podCountStatistics.getMin();
    }

    private static List<Pod> listPods(BenchmarkEnvironment environment, String appLabel) {
        return environment
                .sandbox
                .getClient()
                .pods()
                .withLabel("app", appLabel)
                .list()
                .getItems();
    }
}
