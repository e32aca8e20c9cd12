package io.ecslike.placement;

import static io.ecslike.simulation.NodeFixture.newNode;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.HostPort;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.Requirement;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TerminationCause;
import io.ecslike.model.Toleration;
import io.ecslike.simulation.VirtualClock;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeFilterTest {
    private static final HostPort HTTP_PORT = new HostPort(80, "TCP", HostPort.ANY_IP);
    private static final PodInfo.Reservation EMPTY_RESERVATION =
            new PodInfo.Reservation(Resources.NONE, List.of(), List.of());

    private final PlacementFixture fixture = new PlacementFixture();

    @Test
    void diagnosisCountsFailuresAndReportsNearestNode() {
        fixture.ports = List.of(HTTP_PORT);
        fixture.memberOf = "attribute:stack == web";
        for (int index = 0; index < 8; index++) {
            fixture.addNodes(newNode("a" + index).memoryMib(400 + index).label("stack", "web"));
        }
        for (int index = 0; index < 3; index++) {
            fixture.addNodes(newNode("b" + index).label("stack", "db"));
        }
        fixture.addNodes(newNode("c0").label("stack", "web"))
                .addUnmanagedPod("c0", "proxy", new PodInfo.Reservation(Resources.NONE, List.of(HTTP_PORT), List.of()));
        assertThat(fixture.formatDiagnosis())
                .isEqualTo(
                        "0/12 nodes fit: 8 insufficient memory, 3 memberOf(attribute:stack == web) not met, 1 host port 80/TCP in use."
                                + " The task needs 102 CPU units (100m) and 512 MiB; the nearest node, a7, has 4096 CPU units (4000m) and 407 MiB free.");
    }

    @Test
    void notEqualsRequiresLabelAndReportsItsAbsence() {
        fixture.memberOf = "attribute:retiring != true";
        fixture.addNodes(
                newNode("n1").label("retiring", "true"), newNode("n2").label("retiring", "false"), newNode("n3"));
        assertThat(fixture.placeTasks(3)).containsOnly("n2");
        assertThat(fixture.formatDiagnosis())
                .contains("1 memberOf(attribute:retiring != true) not met (label retiring is absent)");
    }

    @Test
    void terminatingPodReservesHostPortButTerminatedTaskDoesNot() {
        fixture.ports = List.of(HTTP_PORT);
        fixture.addNodes(newNode("a1"), newNode("a2"));
        fixture.clusterState.put(fixture.addTask("default", "db", "a1", 0).withTerminatingUntil(VirtualClock.START));
        PodInfo task = fixture.addTask("default", "db", "a2", 0);
        RuntimeStatus terminatedStatus = new RuntimeStatus(null, null, null, 0, false, TerminationCause.EXITED, "");
        fixture.clusterState.put(task.withStatus(terminatedStatus).withBinding("a2", BindingState.BOUND));
        assertThat(fixture.placeTasks(2)).containsExactly("a2");
    }

    @Test
    void daemonPodIsReservedOnceBeforeAndAfterCreation() {
        fixture.addNodes(newNode("a1").memoryMib(2048));
        fixture.clusterState.put(new DaemonSetInfo("logs", fixture.buildRequirements()));
        assertThat(fixture.placeTasks(9)).hasSize(3);
        fixture.clusterState.put(new PodInfo(
                "system",
                "logs-1",
                "",
                "a1",
                Map.of(),
                PodInfo.Reservation.of(fixture.buildRequirements()),
                PodInfo.OwnerKind.DAEMON,
                "logs",
                null,
                PodLifecycle.UNTRACKED,
                null));
        assertThat(fixture.placeTasks(9)).hasSize(3);
        fixture.clusterState.removePod("system/logs-1");
        fixture.clusterState.removeDaemonSet("logs");
        assertThat(fixture.placeTasks(9)).hasSize(4);
    }

    @Test
    void podObservedBeforeItsNodeReservesResources() {
        fixture.addTask("default", "db", "a1", 0);
        assertThat(fixture.addNodes(newNode("a1").memoryMib(1024)).placeTasks(9))
                .hasSize(1);
    }

    @Test
    void unlistedResourceHasZeroCapacity() {
        fixture.requests = new Resources(0, 0, Map.of("nvidia.com/gpu", 1L));
        assertThat(fixture.addNodes(newNode("a1"), newNode("a2").gpus(2)).placeTasks(3))
                .containsExactly("a2", "a2");
        assertThat(fixture.formatDiagnosis()).contains("1 insufficient nvidia.com/gpu");
    }

    @Test
    void tolerationAllowsTaintedNodeButNotDrainingNode() {
        fixture.addNodes(newNode("a1").tainted("gpu"), newNode("a2").drainState(NodeProperties.DrainState.DRAINING));
        assertThat(fixture.placeTasks(1)).isEmpty();
        fixture.tolerations = List.of(new Toleration("", null, ""));
        assertThat(fixture.placeTasks(2)).containsOnly("a1");
    }

    @Test
    void boundVolumeRestrictsTasksToItsZone() {
        fixture.volumeSelector = NodeSelector.allOf(Requirement.ofValue(NodeProperties.ZONE_LABEL, "b"));
        assertThat(fixture.addNodes(newNode("a1"), newNode("b1")).placeTasks(2)).containsOnly("b1");
    }

    @Test
    void existingPodAntiAffinityExcludesItsDomain() {
        fixture.addNodes(newNode("a1"), newNode("a2"), newNode("b1"));
        fixture.addUnmanagedPod(
                "a1",
                "db",
                new PodInfo.Reservation(
                        Resources.NONE,
                        List.of(),
                        List.of(PlacementFixture.createAffinityTerm("web", NodeProperties.ZONE_LABEL))));
        assertThat(fixture.placeTasks(3)).containsOnly("b1");
    }

    @Test
    void podAffinitySelectsDomainOfMatchingPodOrFirstTask() {
        fixture.addNodes(newNode("a1"), newNode("a2"), newNode("b1"));
        fixture.affinity = List.of(PlacementFixture.createAffinityTerm("db", NodeProperties.ZONE_LABEL));
        assertThat(fixture.placeTasks(1)).isEmpty();
        fixture.addUnmanagedPod("b1", "db", EMPTY_RESERVATION);
        assertThat(fixture.placeTasks(2)).containsExactly("b1", "b1");
        fixture.affinity = List.of(PlacementFixture.createAffinityTerm("web", NodeProperties.ZONE_LABEL));
        assertThat(fixture.placeTasks(3)).containsExactly("a1", "a2", "a1");
    }

    @Test
    void taskGroupsAreScopedToServiceNamespace() {
        fixture.addNodes(newNode("a1"), newNode("a2"));
        fixture.addTask("elsewhere", "db", "a1", 0);
        fixture.addTask("default", "db", "a2", 0);
        fixture.memberOf = "task:group == service:db";
        assertThat(fixture.placeTasks(2)).containsExactly("a2", "a2");
    }

    @Test
    void expressionCountsTasksPlacedInSameBatch() {
        fixture.addNodes(newNode("a1"), newNode("a2"));
        fixture.memberOf = "runningTasksCount < 2";
        assertThat(fixture.placeTasks(9)).hasSize(4);
        fixture.memberOf = "not(task:group == service:web)";
        assertThat(fixture.placeTasks(9)).containsExactly("a1", "a2");
    }
}
