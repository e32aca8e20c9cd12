package io.ecslike.placement;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.BindingState;
import io.ecslike.model.HostPort;
import io.ecslike.model.LabelSelector;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.Toleration;
import io.ecslike.model.TopologySpread;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.simulation.NodeFixture;
import io.ecslike.simulation.VirtualClock;
import io.ecslike.state.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** Builds the cluster state and the placement request of one test. */
final class PlacementFixture {
    static final CapacityClassifier UNRANKED_CAPACITY = new StubCapacityClassifier(false);

    final ClusterState clusterState = new ClusterState();
    final List<PodInfo> serviceTasks = new ArrayList<>();
    Resources requests = Resources.of(100, 512 * Resources.MIB);
    List<HostPort> ports = List.of();
    List<Toleration> tolerations = List.of();
    List<AffinityTerm> affinity = List.of();
    List<AffinityTerm> antiAffinity = List.of();
    List<TopologySpread> topologySpreads = List.of();
    NodeSelector volumeSelector = NodeSelector.ANY;
    List<Strategy> strategies = Strategy.DEFAULT;
    CapacityClassifier capacityClassifier = UNRANKED_CAPACITY;
    boolean distinctInstance;
    String memberOf;

    private int nextPodIndex;

    /** A single capacity index, ranked by the label "rank". */
    record StubCapacityClassifier(boolean isRanked, String rejectionReason) implements CapacityClassifier {
        StubCapacityClassifier(boolean isRanked) {
            this(isRanked, null);
        }

        @Override
        public int getCapacityIndex(NodeProperties node) {
            return 0;
        }

        @Override
        public String getRejectionReason(NodeProperties node) {
            return rejectionReason;
        }

        @Override
        public int getRank(NodeProperties node) {
            return Integer.parseInt(node.labels().getOrDefault("rank", "0"));
        }
    }

    static AffinityTerm createAffinityTerm(String app, String topologyKey) {
        return new AffinityTerm(
                new LabelSelector(List.of(Requirement.ofValue("app", app))),
                Set.of("default"),
                LabelSelector.NOTHING,
                topologyKey);
    }

    PlacementFixture addNodes(NodeFixture... nodes) {
        for (NodeFixture node : nodes) clusterState.put(node.build());
        return this;
    }

    PodInfo addUnmanagedPod(String node, String app, PodInfo.Reservation reservation) {
        PodInfo pod = new PodInfo(
                "default",
                "other-" + nextPodIndex++,
                "",
                node,
                Map.of("app", app),
                reservation,
                PodInfo.OwnerKind.OTHER,
                "",
                null,
                PodLifecycle.UNTRACKED,
                null);
        clusterState.put(pod);
        return pod;
    }

    PodInfo addTask(String namespace, String service, String node, int ageSeconds) {
        TaskInfo task = new TaskInfo(service, "r", Set.of(), null, null, null, null);
        PodInfo pod = new PodInfo(
                namespace,
                service + "-" + nextPodIndex++,
                "",
                node,
                buildRequirements().labels(),
                PodInfo.Reservation.of(buildRequirements()),
                PodInfo.OwnerKind.REPLICA,
                service,
                null,
                new PodLifecycle(
                        VirtualClock.START.minusSeconds(ageSeconds), BindingState.BOUND, RuntimeStatus.INITIAL),
                task);
        clusterState.put(pod);
        if (service.equals("web")) serviceTasks.add(pod);
        return pod;
    }

    PodRequirements buildRequirements() {
        return new PodRequirements(
                "default",
                Map.of("app", "web"),
                requests,
                0,
                ports,
                NodeSelector.ANY,
                volumeSelector,
                tolerations,
                affinity,
                antiAffinity,
                topologySpreads,
                null);
    }

    PlacementRequest buildRequest() {
        List<Constraints.MemberOf> memberOfConstraints =
                memberOf == null ? List.of() : List.of(new Constraints.MemberOf(Expression.parse(memberOf), ""));
        return new PlacementRequest(
                "web",
                buildRequirements(),
                new Constraints(distinctInstance, memberOfConstraints),
                new AttributeResolver(Map.of()),
                strategies,
                capacityClassifier,
                node -> false);
    }

    StrategyChain buildChain() {
        return new StrategyChain(
                strategies, new AttributeResolver(Map.of()), capacityClassifier, clusterState, serviceTasks);
    }

    /** Places up to {@code taskCount} tasks and returns their node names in placement order. */
    List<String> placeTasks(int taskCount) {
        TaskPlacer placer = new TaskPlacer(
                buildRequest(),
                clusterState,
                clusterState.listNodeInfos(),
                buildChain(),
                List.of(),
                new Random(taskCount));
        return Stream.generate(() -> placer.placeTask(0))
                .limit(taskCount)
                .takeWhile(Objects::nonNull)
                .map(result -> result.nodeInfo().getName())
                .toList();
    }

    List<PodInfo> selectTasksToStop(int taskCount) {
        ScaleInSelector selector = new ScaleInSelector(clusterState, buildChain(), serviceTasks, new Random(taskCount));
        return Stream.generate(() -> selector.selectNextTask(0))
                .limit(taskCount)
                .takeWhile(Objects::nonNull)
                .toList();
    }

    String formatDiagnosis() {
        return FitDiagnosis.of(
                        buildRequirements(),
                        clusterState.listNodeInfos(),
                        new NodeFilter(buildRequest(), clusterState)::findFailure)
                .formatMessage();
    }
}
