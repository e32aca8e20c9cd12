package io.ecslike.rebalance;

import com.google.common.collect.Iterables;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.placement.CapacityClassifier;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.NodeFilter;
import io.ecslike.placement.Strategy;
import io.ecslike.placement.StrategyChain;
import io.ecslike.placement.StrategyStep;
import io.ecslike.placement.TaskPlacer;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.CapacityStrategy;
import io.ecslike.plan.Move;
import io.ecslike.plan.PlanBuilder;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.ScaleInOrder;
import io.ecslike.plan.SpotPoolSelector;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.CapacityAllocation;
import io.ecslike.spot.SpotPool;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the next move for a service in steady state. To prevent cycles, each move improves one criterion and worsens no
 * earlier one. The order is: placement constraints, maxPrice, the capacity allocation, then the steps of the strategy
 * chain from first to last. Where a move is blocked, the finder requeues the service for when that may change.
 */
final class MoveFinder {
    private final PlanningContext<ReplicaService> context;
    private final PlanBuilder planBuilder;
    private final RevisionTemplate template;
    private final @Nullable SpotPoolSelector poolSelector;
    private final List<PodInfo> currentTasks;
    private final Set<String> activeReplacementNames;
    private final EffectiveRules rules;
    private @Nullable StrategyChain chain;
    private @Nullable TaskPlacer placer;
    private @Nullable UnschedulableMove unschedulableMove;

    /** A move that has no feasible destination and justifies requesting a new node of {@code capacityIndex}. */
    record UnschedulableMove(PodInfo task, int capacityIndex, ActionReason reason) {}

    /**
     * Creates a finder that is valid for the current ClusterState only.
     *
     * @param activeReplacementNames the names of the {@code currentTasks} that are replacements in unfinished moves
     */
    MoveFinder(
            PlanningContext<ReplicaService> context,
            PlanBuilder planBuilder,
            RevisionTemplate template,
            @Nullable SpotPoolSelector poolSelector,
            List<PodInfo> currentTasks,
            Set<String> activeReplacementNames) {
        this.context = context;
        this.planBuilder = planBuilder;
        this.template = template;
        this.poolSelector = poolSelector;
        this.currentTasks = currentTasks;
        this.activeReplacementNames = activeReplacementNames;
        rules = context.service().rules();
    }

    @Nullable
    Move findNextMove() {
        Move move = findMoveForConstraint();
        if (move == null) move = findMoveForMaxPrice();
        if (move == null) move = findMoveForAllocation();
        return move != null ? move : findMoveForStrategy();
    }

    /** Returns the first move that {@link #findNextMove} skipped for lack of a feasible node, or null if there was none. */
    @Nullable
    UnschedulableMove getUnschedulableMove() {
        return unschedulableMove;
    }

    /** Whether the task is unprotected and at least minTaskAge old. */
    static boolean isMovable(PlanningContext<?> context, PodInfo task) {
        return !context.isProtected(task) && context.isExpired(getMovableTime(context, task));
    }

    private static Instant getMovableTime(PlanningContext<?> context, PodInfo task) {
        return task.getCreationTime()
                .plus(context.service().rules().moveBudget().minTaskAge());
    }

    @Nullable
    Move findMoveForConstraint() {
        for (PodInfo task : listMovableInScaleInOrder(new ConstraintViolations(context, currentTasks).violatingTasks)) {
            List<PodInfo> otherTasks = currentTasks.stream()
                    .filter(otherTask -> !otherTask.name().equals(task.name()))
                    .toList();
            int capacityIndex = context.capacityStrategy()
                    .allocation()
                    .selectScaleOutIndex(
                            context.capacityStrategy().countTasksByCapacity(otherTasks, context.clusterState()));
            NodeInfo destination = findBestNode(task, capacityIndex);
            if (destination == null
                    && poolSelector != null
                    && capacityIndex == CapacityAllocation.SPOT
                    && poolSelector.isFallbackEnabled()) {
                destination = findBestNode(task, CapacityAllocation.ON_DEMAND);
            }
            if (destination != null) return new Move(task, destination.getName(), ActionReason.CONSTRAINT);
            requeueOnFeasibleNode(_ -> true);
            break;
        }
        return null;
    }

    /** Considers a task only after its pool's price has exceeded maxPrice for minTaskAge. */
    private @Nullable Move findMoveForMaxPrice() {
        if (!(context.capacityStrategy() instanceof CapacityStrategy.SpotCapacity spotCapacity)) return null;
        List<PodInfo> overpricedTasks = new ArrayList<>();
        for (PodInfo task : currentTasks) {
            Instant overMaxPriceSince = getNode(task).spot()
                    ? spotCapacity.ranking().findMaxPriceExceededTime(SpotPool.of(getNode(task)))
                    : null;
            if (overMaxPriceSince == null) continue;
            Instant moveTime = overMaxPriceSince.plus(rules.moveBudget().minTaskAge());
            planBuilder.requeueAt(moveTime);
            if (context.isExpired(moveTime)) overpricedTasks.add(task);
        }
        return findMoveToCapacity(overpricedTasks, CapacityAllocation.SPOT, ActionReason.PRICE);
    }

    private @Nullable Move findMoveForAllocation() {
        CapacityAllocation allocation = context.capacityStrategy().allocation();
        if (allocation.size() == 1) return null;
        int[] taskCounts = context.capacityStrategy().countTasksByCapacity(currentTasks, context.clusterState());
        int[] targetCounts =
                allocation.computeTargetCounts(Arrays.stream(taskCounts).sum());
        for (int capacityIndex = 0; capacityIndex < taskCounts.length; capacityIndex++) {
            if (taskCounts[capacityIndex] >= targetCounts[capacityIndex]) continue;
            // Spot capacity may be lost again, so tasks return to it one at a time, and only after the stabilization
            // period.
            if (poolSelector != null && capacityIndex == CapacityAllocation.SPOT) {
                poolSelector.trackSpotNodes();
                if (!poolSelector.isSpotCapacityStable() || !activeReplacementNames.isEmpty()) continue;
            }
            List<PodInfo> surplusTasks = currentTasks.stream()
                    .filter(task -> {
                        int taskCapacityIndex = context.capacityStrategy().getCapacityIndex(getNode(task));
                        return taskCapacityIndex != CapacityClassifier.NO_CAPACITY_INDEX
                                && taskCounts[taskCapacityIndex] > targetCounts[taskCapacityIndex];
                    })
                    .toList();
            Move move = findMoveToCapacity(surplusTasks, capacityIndex, ActionReason.CAPACITY_ALLOCATION);
            if (move != null) return move;
        }
        return null;
    }

    private @Nullable Move findMoveToCapacity(List<PodInfo> tasks, int capacityIndex, ActionReason reason) {
        PodInfo task = Iterables.getFirst(listMovableInScaleInOrder(tasks), null);
        if (task == null) return null;
        NodeInfo destination = findBestNode(task, capacityIndex);
        if (destination != null) return new Move(task, destination.getName(), reason);
        if (unschedulableMove == null) unschedulableMove = new UnschedulableMove(task, capacityIndex, reason);
        CapacityStrategy capacityStrategy = context.capacityStrategy();
        requeueOnFeasibleNode(nodeInfo -> capacityStrategy.getCapacityIndex(nodeInfo.getNode()) == capacityIndex);
        return null;
    }

    private @Nullable Move findMoveForStrategy() {
        // Avoids scanning all nodes when only zone rebalancing is enabled and the zones are balanced.
        if (!rules.strategyRebalancing() && ZoneSkew.measureSkew(context, planBuilder, template, currentTasks) <= 1) {
            return null;
        }
        if (!getStrategyChain().getSteps().getFirst().isBalance()) return null;
        MoveEvaluator evaluator =
                new MoveEvaluator(getStrategyChain(), context.capacityStrategy(), rules.strategyRebalancing());
        Move firstStrategyMove = null;
        boolean improvementFound = false;
        for (PodInfo task : sortInScaleInOrder(currentTasks)) {
            NodeInfo source = context.clusterState().getNodeInfoOf(task);
            NodeInfo destination = findBestNode(task, context.capacityStrategy().getCapacityIndex(source.getNode()));
            ActionReason reason = destination == null ? null : evaluator.findMoveReason(source, destination);
            if (destination == null || reason == null) continue;
            improvementFound = true;
            requeueAtMinTaskAge(task);
            if (!canMove(task)) continue;
            if (reason == ActionReason.ZONE_BALANCE) return new Move(task, destination.getName(), reason);
            if (firstStrategyMove == null) firstStrategyMove = new Move(task, destination.getName(), reason);
        }
        if (!improvementFound) {
            List<NodeInfo> occupiedNodes = currentTasks.stream()
                    .map(context.clusterState()::getNodeInfoOf)
                    .distinct()
                    .toList();
            requeueOnFeasibleNode(nodeInfo -> occupiedNodes.stream()
                    .anyMatch(occupiedNode -> evaluator.findMoveReason(occupiedNode, nodeInfo) != null));
        }
        return firstStrategyMove;
    }

    /** Decides whether a move improves the placement, and for which ActionReason. */
    private record MoveEvaluator(StrategyChain chain, CapacityStrategy capacityStrategy, boolean strategyRebalancing) {
        @Nullable
        ActionReason findMoveReason(NodeInfo source, NodeInfo destination) {
            if (source.getName().equals(destination.getName())
                    || capacityStrategy.getCapacityIndex(source.getNode())
                            != capacityStrategy.getCapacityIndex(destination.getNode())) {
                return null;
            }
            StrategyChain.StepComparison comparison = chain.evaluateMove(source, destination);
            if (comparison == null || !comparison.improved()) return null;
            StrategyStep step = comparison.step();
            if (step.equals(chain.getSteps().getFirst()) && Strategy.ZONE_SPREAD.equals(step)) {
                return ActionReason.ZONE_BALANCE;
            }
            if (step instanceof StrategyStep.PoolRank
                    && capacityStrategy instanceof CapacityStrategy.SpotCapacity spotCapacity
                    && !spotCapacity
                            .ranking()
                            .isSignificantlyBetter(SpotPool.of(destination.getNode()), SpotPool.of(source.getNode()))) {
                return null;
            }
            return strategyRebalancing ? ActionReason.STRATEGY : null;
        }
    }

    /**
     * Returns the node that placement would select for {@code task} if it were not running, or null if no node is
     * feasible.
     */
    private @Nullable NodeInfo findBestNode(PodInfo task, int capacityIndex) {
        if (placer == null) placer = context.createPlacer(template, getStrategyChain(), List.of());
        TaskPlacer.PlacementResult placement =
                placer.peekMoveTarget(context.clusterState().getNodeInfoOf(task), capacityIndex);
        return placement == null ? null : placement.nodeInfo();
    }

    private List<PodInfo> listMovableInScaleInOrder(List<PodInfo> tasks) {
        tasks.forEach(this::requeueAtMinTaskAge);
        return sortInScaleInOrder(tasks.stream().filter(this::canMove).toList());
    }

    private List<PodInfo> sortInScaleInOrder(List<PodInfo> tasks) {
        List<PodInfo> sortedTasks = new ArrayList<>();
        if (tasks.isEmpty()) return sortedTasks;
        ScaleInOrder scaleInOrder = new ScaleInOrder(context, currentTasks, tasks);
        for (PodInfo task = scaleInOrder.pollNextTask(); task != null; task = scaleInOrder.pollNextTask()) {
            sortedTasks.add(task);
        }
        return sortedTasks;
    }

    private void requeueAtMinTaskAge(PodInfo task) {
        planBuilder.requeueAt(getMovableTime(context, task));
    }

    private boolean canMove(PodInfo task) {
        return !activeReplacementNames.contains(task.name()) && isMovable(context, task);
    }

    private void requeueOnFeasibleNode(Predicate<NodeInfo> predicate) {
        NodeFilter nodeFilter = new NodeFilter(context.createPlacementRequest(template), context.clusterState());
        planBuilder.addQueueingHint(nodeInfo -> {
            FilterFailure failure = nodeFilter.findFailure(nodeInfo);
            return (failure == null || failure.dependsOnOtherPods()) && predicate.test(nodeInfo);
        });
        if (nodeFilter.dependsOnOtherPods()) planBuilder.requeueAfterPollInterval();
    }

    private StrategyChain getStrategyChain() {
        if (chain == null) chain = context.createStrategyChain(currentTasks);
        return chain;
    }

    private NodeProperties getNode(PodInfo task) {
        return context.clusterState().getNodeInfoOf(task).getNode();
    }
}
