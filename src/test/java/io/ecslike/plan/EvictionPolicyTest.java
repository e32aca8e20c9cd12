package io.ecslike.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.VirtualClock;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvictionPolicyTest {
    private static final Instant NOW = VirtualClock.START.plusSeconds(3600);

    private final ClusterState clusterState = new ClusterState();
    private final EvictionPolicy evictionPolicy = new EvictionPolicy(clusterState, Duration.ZERO, NOW);

    private PodInfo createTask(String name, NodeFixture node, boolean ready, Integer requestAgeSeconds) {
        clusterState.put(node.build());
        var runtimeStatus =
                new RuntimeStatus(ready ? VirtualClock.START : null, VirtualClock.START, null, 0, false, null, "");
        Instant requestedAt = requestAgeSeconds == null ? null : NOW.minusSeconds(requestAgeSeconds);
        var task = new TaskInfo("web", "v1", Set.of(), null, requestedAt, null, null);
        var reservation = new PodInfo.Reservation(Resources.NONE, List.of(), List.of());
        return new PodInfo(
                "default",
                name,
                name,
                node.getName(),
                Map.of(),
                reservation,
                PodInfo.OwnerKind.REPLICA,
                "uid",
                null,
                new PodLifecycle(VirtualClock.START, BindingState.BOUND, runtimeStatus),
                task);
    }

    @ParameterizedTest
    @CsvSource({
        "false, true, , true",
        "false, true, 599, true",
        "false, true, 600, false",
        "true, true, 59, true",
        "true, true, 60, false",
        "false, false, , false"
    })
    void evictionOfReadyTaskIsDelayedTenMinutesOrOneMinuteOnSpot(
            boolean spot, boolean ready, Integer requestAgeSeconds, boolean expectedDelayed) {
        NodeFixture node = spot ? NodeFixture.newNode("a1").spot("c5") : NodeFixture.newNode("a1");
        assertThat(evictionPolicy.shouldDelayEviction(createTask("web-0", node, ready, requestAgeSeconds)))
                .isEqualTo(expectedDelayed);
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 0", "1, 2, 0", "10, 10, 1", "20, 10, 1", "10, 0, 1"})
    void concurrentEvictionsNeverBothCountOtherTaskAsRemaining(
            int firstRequestAgeSeconds, int secondRequestAgeSeconds, long expectedEvictableCount) {
        List<PodInfo> tasks = List.of(
                createTask("web-0", NodeFixture.newNode("a1"), true, firstRequestAgeSeconds),
                createTask("web-1", NodeFixture.newNode("a2"), true, secondRequestAgeSeconds));
        assertThat(tasks.stream()
                        .filter(task -> evictionPolicy.countRemainingHealthyTasks(task, tasks) > 0)
                        .count())
                .isEqualTo(expectedEvictableCount);
    }
}
