package io.ecslike.simulation;

import io.ecslike.model.BindingState;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Workload;
import io.ecslike.planner.Planner;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Measures one search for consolidation candidates, with one service per five nodes and six tasks per node. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgs = {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:+UseCompactObjectHeaders"})
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 3, time = 1)
public class ConsolidationBenchmark {
    @Param({"500", "5000"})
    public int nodes;

    /** At 6400 MiB no node can be emptied, which is the worst case for the search. */
    @Param({"6400", "16384"})
    public int nodeMebibytes;

    private final ClusterState clusterState = new ClusterState();
    private final Planner planner = new Planner(clusterState, new Random(1), Set::of);
    private Instant now = VirtualClock.START;

    @Setup
    public void populateCluster() {
        for (int index = 0; index < nodes; index++) {
            clusterState.put(
                    NodeFixture.newNode("a" + index).memoryMib(nodeMebibytes).build());
        }
        RuntimeStatus healthyStatus = new RuntimeStatus(now, now, null, 0, false, null, "");
        List<Workload> services = new ArrayList<>();
        for (int index = 0; index < nodes / 5; index++) {
            ServiceFixture spec = new ServiceFixture("s" + index, 30).withStrategies(ServiceFixture.binpackMemory());
            spec.strategyRebalancing = true;
            Workload service = spec.buildWorkload();
            services.add(service);
            PodInfo.Reservation reservation = PodInfo.Reservation.of(
                    service.templates().get(service.revision()).requirements());
            TaskInfo task = new TaskInfo(spec.name, service.revision(), Set.of(), null, null, null, null);
            for (int taskIndex = 0; taskIndex < spec.desiredCount; taskIndex++) {
                String name = spec.name + "-" + taskIndex;
                clusterState.put(new PodInfo(
                        "default",
                        name,
                        name,
                        "a" + (index * 30 + taskIndex) % nodes,
                        Map.of(MetadataKeys.SERVICE, spec.name),
                        reservation,
                        PodInfo.OwnerKind.REPLICA,
                        service.id().uid(),
                        null,
                        new PodLifecycle(now, BindingState.BOUND, healthyStatus),
                        task));
            }
        }
        services.forEach(service -> planner.planService(service, PersistedState.NONE, now));
        if (searchConsolidationCandidates().isEmpty() != (nodeMebibytes == 6400)) {
            throw new IllegalStateException(
                    "expected no consolidation candidates if and only if nodeMebibytes is 6400");
        }
    }

    @Benchmark
    public Set<WorkloadKey> searchConsolidationCandidates() {
        now = now.plus(Duration.ofHours(1));
        return planner.findServicesReadyToMove(now);
    }
}
