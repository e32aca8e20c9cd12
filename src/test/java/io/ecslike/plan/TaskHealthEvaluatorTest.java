package io.ecslike.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.VirtualClock;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskHealthEvaluatorTest {
    private static final Instant NOW = VirtualClock.START.plusSeconds(3600);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "briefly unready after a long uptime, 3000, 5, 0, false, 0",
        "never ready, 65, 70, 0, false, 2",
        "first image pull failure after a long wait for a node, , 5, 0, true, 1",
        "repeated image pull failures, , 65, 0, true, 3",
        "one crash after a slow image pull, 5, 200, 1, true, 1"
    })
    void failureCountIncludesOnlyTimeSpentUnready(
            String description,
            Integer runningSeconds,
            int unreadySeconds,
            int restartCount,
            boolean cannotStart,
            int expectedFailureCount) {
        ClusterState clusterState = new ClusterState();
        clusterState.put(NodeFixture.newNode("a1").build());
        var runtimeStatus = new RuntimeStatus(
                null,
                runningSeconds == null ? null : NOW.minusSeconds(runningSeconds),
                NOW.minusSeconds(unreadySeconds),
                restartCount,
                cannotStart,
                null,
                "");
        var task = new TaskInfo("web", "v1", Set.of(), null, null, null, null);
        var pod = new PodInfo(
                "default",
                "web-0",
                "uid",
                "a1",
                Map.of(),
                null,
                PodInfo.OwnerKind.REPLICA,
                "web",
                null,
                new PodLifecycle(VirtualClock.START, BindingState.BOUND, runtimeStatus),
                task);
        var template = new RevisionTemplate("v1", null, Duration.ZERO, Duration.ZERO);
        assertThat(new TaskHealthEvaluator(clusterState, _ -> Duration.ZERO, NOW).countFailures(pod, template))
                .isEqualTo(expectedFailureCount);
    }
}
