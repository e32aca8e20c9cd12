package io.ecslike.rebalance;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.placement.NodeFilter;
import io.ecslike.placement.PlacementRequest;
import io.ecslike.placement.Strategy;
import io.ecslike.placement.StrategyChain;
import io.ecslike.placement.TaskPlacer;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.Move;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Plans moves that empty nodes, across services. A candidate node is emptied only if all of its tasks fit on other
 * non-empty nodes and no move worsens a higher-priority step of the task's strategy chain. Candidates are tried in
 * ascending order of utilization, so a partially emptied node is selected again first.
 */
final class ConsolidationPlanner {
    /** Limits the planning time on a cluster in which many nodes can almost be emptied. */
    private static final int MAX_CANDIDATE_ATTEMPTS = 200;

    private final ClusterState clusterState;
    private final Map<String, Participant> participantsByUid;
    private final Map<String, List<NodeInfo>> feasibleNodesByServiceUid = new HashMap<>();
    private final Set<String> destinationNodeNames = new HashSet<>();
    private final Set<String> emptiedNodeNames = new HashSet<>();
    private final List<Move> moves = new ArrayList<>();
    private final List<NodeInfo> nonEmptyNodes;
    /**
     * The non-empty nodes whose free capacity covers the smallest CPU and memory requests of any service. A highly
     * utilized cluster has few.
     */
    private final List<NodeInfo> nodesWithFreeCapacity;

    /** A service that is in steady state and has consolidation enabled, with the template of its target revision. */
    record Participant(PlanningContext<ReplicaService> context, RevisionTemplate template) {}

    /** Creates a planner for one consolidation run. */
    ConsolidationPlanner(ClusterState clusterState, List<Participant> participants) {
        this.clusterState = clusterState;
        participantsByUid = Maps.uniqueIndex(
                participants,
                participant -> participant.context().service().id().uid());
        nonEmptyNodes = clusterState.listNodeInfos().stream()
                .filter(nodeInfo -> !nodeInfo.listWorkloadPods().isEmpty())
                .toList();
        Resources minRequests = participants.stream()
                .map(participant -> participant.template().requirements().requests())
                .reduce((left, right) -> Resources.of(
                        Math.min(left.milliCpu(), right.milliCpu()), Math.min(left.memoryBytes(), right.memoryBytes())))
                .orElse(Resources.NONE);
        nodesWithFreeCapacity = nonEmptyNodes.stream()
                .filter(nodeInfo -> minRequests.fitsIn(nodeInfo.getFreeResources()))
                .toList();
    }

    static boolean isEnabledFor(ReplicaService service) {
        return service.rules().strategyRebalancing()
                && service.getMaxRunningCount() > service.desiredCount()
                && service.rules().strategies().stream()
                        .takeWhile(strategy -> !(strategy instanceof Strategy.RandomStrategy))
                        .anyMatch(Strategy.Binpack.class::isInstance);
    }

    /**
     * Returns moves for one candidate node at a time, until there are at least {@code targetMoveCount} or no candidate
     * remains. Restores the ClusterState before returning.
     */
    List<Move> planMoves(int targetMoveCount) {
        Map<NodeInfo, Double> utilizationByNode = new HashMap<>();
        for (NodeInfo nodeInfo : nonEmptyNodes) {
            if (nodeInfo.listWorkloadPods().stream().allMatch(this::isMovable)) {
                utilizationByNode.put(nodeInfo, computeUtilization(nodeInfo));
            }
        }
        List<NodeInfo> candidates = utilizationByNode.keySet().stream()
                .sorted(Comparator.<NodeInfo, Double>comparing(utilizationByNode::get)
                        .thenComparing(NodeInfo::getName, Comparator.reverseOrder()))
                .toList();
        int attemptCount = 0;
        try (var _ = clusterState.beginTransaction()) {
            for (NodeInfo source : candidates) {
                if (moves.size() >= targetMoveCount || attemptCount >= MAX_CANDIDATE_ATTEMPTS) break;
                if (destinationNodeNames.contains(source.getName())
                        || source.listWorkloadPods().stream()
                                .anyMatch(task ->
                                        listFeasibleDestinations(task, source).isEmpty())) {
                    continue;
                }
                attemptCount++;
                tryEmptyNode(source);
            }
        }
        return List.copyOf(moves);
    }

    private boolean isMovable(PodInfo pod) {
        Participant participant = participantsByUid.get(pod.ownerUid());
        return participant != null
                && pod.task() != null
                && pod.asTask().revision().equals(participant.template().revision())
                && participant.context().healthEvaluator().isHealthy(pod)
                && MoveFinder.isMovable(participant.context(), pod);
    }

    private void tryEmptyNode(NodeInfo source) {
        List<PodInfo> tasksLargestFirst = source.listWorkloadPods().stream()
                .sorted(Comparator.<PodInfo>comparingDouble(
                                pod -> -computeDominantShare(pod.reservation().requests(), source))
                        .thenComparing(PodInfo::namespace)
                        .thenComparing(PodInfo::name))
                .toList();
        List<Move> nodeMoves = new ArrayList<>();
        try (var transaction = clusterState.beginTransaction()) {
            for (PodInfo task : tasksLargestFirst) {
                NodeInfo destination = findDestination(task, source);
                if (destination == null) return;
                nodeMoves.add(new Move(task, destination.getName(), ActionReason.CONSOLIDATION));
                clusterState.put(task.withBinding(destination.getName(), task.getBinding()));
            }
            transaction.commit();
        }
        moves.addAll(nodeMoves);
        emptiedNodeNames.add(source.getName());
        nodeMoves.forEach(move -> destinationNodeNames.add(move.destinationNode()));
    }

    private @Nullable NodeInfo findDestination(PodInfo task, NodeInfo source) {
        PlanningContext<ReplicaService> context = getParticipant(task).context();
        StrategyChain chain = context.createStrategyChain(context.service().listPods(clusterState).stream()
                .filter(pod -> pod.isActive() && clusterState.findNodeInfo(pod.node()) != null)
                .toList());
        TaskPlacer placer = new TaskPlacer(
                createPlacementRequest(task),
                clusterState,
                listFeasibleDestinations(task, source),
                chain,
                List.of(),
                context.random());
        TaskPlacer.PlacementResult placement =
                placer.peekMoveTarget(source, context.capacityStrategy().getCapacityIndex(source.getNode()));
        if (placement == null) return null;
        StrategyChain.StepComparison comparison = chain.evaluateMove(source, placement.nodeInfo());
        return comparison == null || comparison.improved() ? placement.nodeInfo() : null;
    }

    /** Filters the nodes once per service and caches the result, which is short on a highly utilized cluster. */
    private List<NodeInfo> listFeasibleDestinations(PodInfo task, NodeInfo source) {
        List<NodeInfo> feasibleNodes = feasibleNodesByServiceUid.computeIfAbsent(task.ownerUid(), _ -> {
            NodeFilter nodeFilter = new NodeFilter(createPlacementRequest(task), clusterState);
            return nodesWithFreeCapacity.stream()
                    .filter(nodeInfo -> nodeFilter.findFailure(nodeInfo) == null)
                    .toList();
        });
        return feasibleNodes.stream()
                .filter(nodeInfo ->
                        !nodeInfo.getName().equals(source.getName()) && !emptiedNodeNames.contains(nodeInfo.getName()))
                .toList();
    }

    private Participant getParticipant(PodInfo task) {
        return requireNonNull(participantsByUid.get(task.ownerUid()));
    }

    private PlacementRequest createPlacementRequest(PodInfo task) {
        Participant participant = getParticipant(task);
        return participant.context().createPlacementRequest(participant.template());
    }

    private static double computeUtilization(NodeInfo nodeInfo) {
        return nodeInfo.listWorkloadPods().stream()
                .mapToDouble(pod -> computeDominantShare(pod.reservation().requests(), nodeInfo))
                .sum();
    }

    private static double computeDominantShare(Resources requests, NodeInfo nodeInfo) {
        Resources allocatable = nodeInfo.getNode().allocatable();
        return Math.max(
                (double) requests.milliCpu() / Math.max(1, allocatable.milliCpu()),
                (double) requests.memoryBytes() / Math.max(1, allocatable.memoryBytes()));
    }
}
