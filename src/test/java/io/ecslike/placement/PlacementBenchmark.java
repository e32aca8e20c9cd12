package io.ecslike.placement;

import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.simulation.NodeFixture;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Benchmarks placement in isolation, on 5,000 partly allocated nodes. Each batch includes the cost of filtering every
 * node.
 */
@State(Scope.Benchmark)
@Fork(
        value = 1,
        jvmArgs = {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:+UseCompactObjectHeaders"})
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 3, time = 1)
public class PlacementBenchmark {
    private static final int BATCH_SIZE = 3000;
    private static final Map<String, Strategy> STRATEGIES_BY_NAME = Map.of(
            "zone", Strategy.ZONE_SPREAD,
            "instance", new Strategy.SpreadByInstance(),
            "rack", new Strategy.SpreadByAttribute("rack"),
            "cpu", new Strategy.Binpack(Strategy.BinpackResource.CPU),
            "memory", new Strategy.Binpack(Strategy.BinpackResource.MEMORY),
            "random", new Strategy.RandomStrategy());

    @Param({
        "zone",
        "instance",
        "rack",
        "cpu",
        "memory",
        "random",
        "zone,instance",
        "zone,memory",
        "zone,random",
        "zone,rack,instance",
        "rack,zone,cpu",
        "memory,zone",
        "instance,zone,memory"
    })
    public String chain;

    private final PlacementFixture fixture = new PlacementFixture();

    @Setup
    public void populateCluster() {
        Random random = new Random(1);
        fixture.strategies =
                Stream.of(chain.split(",")).map(STRATEGIES_BY_NAME::get).toList();
        fixture.requests = Resources.of(250, 512 * Resources.MIB);
        for (int index = 0; index < 5000; index++) {
            NodeFixture node = NodeFixture.newNode("abc".charAt(index % 3) + "" + index)
                    .size(4000L << random.nextInt(3), 16_384L << random.nextInt(3))
                    .label("rack", "" + index / 40);
            fixture.addNodes(node);
            fixture.addUnmanagedPod(
                    node.getName(),
                    "other",
                    new PodInfo.Reservation(
                            Resources.of(random.nextInt(3000), random.nextInt(12_000) * Resources.MIB),
                            List.of(),
                            List.of()));
        }
    }

    @Benchmark
    @OperationsPerInvocation(BATCH_SIZE)
    public List<String> placeBatch() {
        List<String> nodes = fixture.placeTasks(BATCH_SIZE);
        if (nodes.size() < BATCH_SIZE) throw new IllegalStateException("the cluster is full");
        return nodes;
    }
}
