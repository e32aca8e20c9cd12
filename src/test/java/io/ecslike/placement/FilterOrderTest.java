package io.ecslike.placement;

import static io.ecslike.simulation.NodeFixture.newNode;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.HostPort;
import io.ecslike.model.LabelSelector;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.model.Resources;
import io.ecslike.model.TopologySpread;
import io.ecslike.placement.FilterFailure.Reason;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.simulation.NodeFixture;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The diagnosis and {@code explain} rely on the declaration order of {@link Reason} being the order of the filters. */
class FilterOrderTest {
    private static final NodeSelector UNMATCHED_SELECTOR = NodeSelector.allOf(Requirement.ofValue("absent", "true"));
    private static final List<HostPort> PORTS = List.of(new HostPort(80, "TCP", HostPort.ANY_IP));

    private final PlacementFixture fixture = new PlacementFixture();
    private final Set<Reason> failingFilters = EnumSet.noneOf(Reason.class);

    @ParameterizedTest
    @EnumSource
    void filterRunsBeforeAllFiltersDeclaredAfterIt(Reason expectedReason) {
        Stream.of(Reason.values())
                .filter(reason -> reason.compareTo(expectedReason) >= 0)
                .forEach(failingFilters::add);
        fixture.addNodes(buildNode());
        fixture.addTask("default", "web", "a1", 0);
        fixture.addUnmanagedPod(
                "a1",
                "db",
                new PodInfo.Reservation(Resources.NONE, PORTS, buildTerms(Reason.OTHERS_ANTI_AFFINITY, "web")));

        FilterFailure failure = new NodeFilter(buildRequest(), fixture.clusterState)
                .findFailure(fixture.clusterState.findNodeInfo("a1"));

        assertThat(failure.reason()).isEqualTo(expectedReason);
    }

    @Test
    void primaryReasonIsTheLastFilterThatAnyNodeReached() {
        fixture.addNodes(newNode("a1").size(4000, 1), newNode("a2").size(1, 4096));

        FitDiagnosis diagnosis = FitDiagnosis.of(
                fixture.buildRequirements(),
                fixture.clusterState.listNodeInfos(),
                new NodeFilter(fixture.buildRequest(), fixture.clusterState)::findFailure);

        assertThat(diagnosis.getPrimaryReason()).isEqualTo("cpu");
    }

    private NodeFixture buildNode() {
        NodeFixture node = newNode("a1")
                .size(chooseValue(Reason.CPU, 1, 4000), chooseValue(Reason.MEMORY, 1, 4096))
                .gpus(chooseValue(Reason.RESOURCE, 0, 1))
                .maxPods(chooseValue(Reason.POD_COUNT, 1, 10));
        if (failingFilters.contains(Reason.NOT_READY)) node.notReadySince(Instant.EPOCH);
        if (failingFilters.contains(Reason.DRAINING)) node.drainState(NodeProperties.DrainState.DRAINING);
        if (failingFilters.contains(Reason.TAINT)) node.tainted("dedicated");
        return node;
    }

    private PlacementRequest buildRequest() {
        var requirements = new PodRequirements(
                "default",
                Map.of("app", "web"),
                new Resources(100, 512 * Resources.MIB, Map.of("nvidia.com/gpu", 1L)),
                0,
                chooseValue(Reason.HOST_PORT, PORTS, List.of()),
                chooseValue(Reason.NODE_SELECTOR, UNMATCHED_SELECTOR, NodeSelector.ANY),
                chooseValue(Reason.VOLUME, UNMATCHED_SELECTOR, NodeSelector.ANY),
                List.of(),
                buildTerms(Reason.POD_AFFINITY, "absent"),
                buildTerms(Reason.POD_ANTI_AFFINITY, "db"),
                chooseValue(
                        Reason.TOPOLOGY_SPREAD,
                        List.of(new TopologySpread(LabelSelector.EVERYTHING, "absent", 1, 1, false, false)),
                        List.of()),
                null);
        List<Constraints.MemberOf> memberOf = Stream.of(
                        chooseValue(
                                Reason.PLACEMENT_ONLY_MEMBER_OF, "runningTasksCount == 0", "runningTasksCount == 1"),
                        chooseValue(Reason.MEMBER_OF, "attribute:absent exists", "attribute:absent !exists"))
                .map(text -> new Constraints.MemberOf(Expression.parse(text), ""))
                .toList();
        return new PlacementRequest(
                "web",
                requirements,
                new Constraints(failingFilters.contains(Reason.DISTINCT_INSTANCE), memberOf),
                new AttributeResolver(Map.of()),
                Strategy.DEFAULT,
                new PlacementFixture.StubCapacityClassifier(false, chooseValue(Reason.CAPACITY, "not spot", null)),
                _ -> failingFilters.contains(Reason.NODE_BACKOFF));
    }

    private List<AffinityTerm> buildTerms(Reason filter, String app) {
        return chooseValue(
                filter, List.of(PlacementFixture.createAffinityTerm(app, NodeProperties.ZONE_LABEL)), List.of());
    }

    private <T> T chooseValue(Reason filter, T failingValue, T passingValue) {
        return failingFilters.contains(filter) ? failingValue : passingValue;
    }
}
