package io.ecslike.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.VirtualClock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ClusterStateTest {
    private static final Instant START = VirtualClock.START;

    private final ClusterState clusterState = new ClusterState();

    private static PodInfo createDaemonTask(long mebibytes, BindingState binding) {
        var task = new TaskInfo("agent", "v1", Set.of(), null, null, null, null);
        var reservation = new PodInfo.Reservation(Resources.of(0, mebibytes * Resources.MIB), List.of(), List.of());
        return new PodInfo(
                "default",
                "agent-0",
                "uid",
                "a1",
                Map.of(),
                reservation,
                PodInfo.OwnerKind.DAEMON,
                "agent",
                null,
                new PodLifecycle(START, binding, RuntimeStatus.INITIAL),
                task);
    }

    private long getFreeMebibytes() {
        return clusterState.findNodeInfo("a1").getFreeResources().memoryBytes() / Resources.MIB;
    }

    @Test
    void daemonSetReservationExpiresAfterTimeout() {
        clusterState.put(NodeFixture.newNode("a1").build());
        clusterState.put(new DaemonSetInfo(
                "agent",
                new PodRequirements(
                        "default",
                        Map.of(),
                        Resources.of(0, 1024 * Resources.MIB),
                        0,
                        List.of(),
                        NodeSelector.ANY,
                        NodeSelector.ANY,
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        null)));
        clusterState.expireDaemonReservations(START);
        assertThat(clusterState.expireDaemonReservations(START.plusSeconds(119)))
                .isEmpty();
        assertThat(getFreeMebibytes()).isEqualTo(3072);
        assertThat(clusterState.expireDaemonReservations(START.plusSeconds(121)))
                .hasSize(1);
        assertThat(getFreeMebibytes()).isEqualTo(4096);

        clusterState.put(createDaemonTask(1024, BindingState.BOUND));
        clusterState.removePod("default/agent-0");
        assertThat(getFreeMebibytes())
                .as("reservation is restored after the DaemonSet pod is deleted")
                .isEqualTo(3072);
    }

    @Test
    void daemonTaskExceedingAllocatableReservesNothing() {
        clusterState.put(createDaemonTask(5000, BindingState.PIN_REJECTED));
        clusterState.put(NodeFixture.newNode("a1").build());
        assertThat(getFreeMebibytes()).isEqualTo(4096);
        clusterState.put(NodeFixture.newNode("a1").memoryMib(8000).build());
        assertThat(getFreeMebibytes()).isEqualTo(3000);
    }

    @Test
    void transactionRollsBackUnlessCommitted() {
        clusterState.put(NodeFixture.newNode("a1").build());
        PodInfo original = createDaemonTask(1024, BindingState.BOUND);
        clusterState.put(original);
        try (var transaction = clusterState.beginTransaction()) {
            clusterState.put(createDaemonTask(2048, BindingState.BOUND));
            clusterState.removePod(original.getKey());
            assertThat(transaction.getOriginalPods()).isEqualTo(Map.of(original.getKey(), original));
        }
        assertThat(clusterState.getPods()).containsExactly(original);
        assertThat(getFreeMebibytes()).isEqualTo(3072);

        try (var transaction = clusterState.beginTransaction()) {
            clusterState.removePod(original.getKey());
            transaction.commit();
        }
        assertThat(getFreeMebibytes()).isEqualTo(4096);
    }

    @Test
    void enclosingTransactionRollsBackCommittedTransaction() {
        clusterState.put(NodeFixture.newNode("a1").build());
        try (var outer = clusterState.beginTransaction()) {
            try (var inner = clusterState.beginTransaction()) {
                clusterState.put(createDaemonTask(1024, BindingState.BOUND));
                inner.commit();
            }
            assertThat(getFreeMebibytes()).isEqualTo(3072);
            assertThat(outer.getOriginalPods()).isEmpty();
        }
        assertThat(clusterState.getPods()).isEmpty();
        assertThat(getFreeMebibytes()).isEqualTo(4096);
    }
}
