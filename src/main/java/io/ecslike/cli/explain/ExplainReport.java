package io.ecslike.cli.explain;

import static java.util.Comparator.comparing;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.cli.plan.InMemoryOperator;
import io.ecslike.cli.plan.SimulatedService;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.ReadinessSummary;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.BindingState;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.StepResult;
import io.ecslike.placement.Strategy;
import io.ecslike.placement.StrategyStep;
import io.ecslike.plan.Action;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.Plan;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.Workload;
import io.ecslike.planner.PlacementExplanation;
import io.ecslike.reconcile.ConditionFactory;
import io.ecslike.reconcile.StallCause;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.state.ClusterState;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A service's next placement and scale-in decisions, as shown by {@code explain}.
 *
 * @param placed the number of tasks that have a node
 * @param unplaced the number of missing tasks for which no node is feasible
 * @param troubled the tasks that are waiting or not ready
 * @param notes the messages that the operator would report in the status
 * @param pools the pool ranking, for a service that uses spot
 * @param next null for a DAEMON service, which has no placement strategy, and if the target revision yields no pod
 */
public record ExplainReport(
        String namespace,
        String name,
        int desired,
        int placed,
        int unplaced,
        List<TaskDiagnosis> troubled,
        List<String> notes,
        List<RankedPool> pools,
        @Nullable NextDecision next) {

    /** {@code node} is null for a waiting task. */
    public record TaskDiagnosis(String task, @Nullable String node, String why) {}

    /** The pool is acceptable if {@code out} is empty. */
    public record RankedPool(
            String pool,
            @Nullable BigDecimal price,
            @Nullable BigDecimal score,
            String out) {}

    /**
     * The decisions for adding one task and for removing one.
     *
     * @param capacity the capacity type or provider that the next task is allocated to
     * @param nearest the resources missing on the closest node, if no node fits
     * @param node null if no node fits
     * @param stop null if no task may be stopped
     */
    public record NextDecision(
            int nodes,
            String capacity,
            List<FilterSummary> filters,
            String nearest,
            List<StepSummary> placing,
            @Nullable String node,
            List<StepSummary> stopping,
            @Nullable TaskDiagnosis stop) {}

    /** A filter, with the number of nodes that it is the first to reject and the number remaining. */
    public record FilterSummary(String rule, int rejected, int left) {}

    /** A strategy step, with the nodes that it keeps and the criterion that they meet. */
    public record StepSummary(String step, String keeps, List<String> nodes) {}

    /**
     * Reconciles {@code resource} once, in memory, which yields the target revision and any blockers.
     *
     * @throws InputException if the service or one of its policies is invalid
     */
    static ExplainReport of(ClusterSnapshot snapshot, EcsLikeService resource) {
        var operator = new InMemoryOperator(snapshot, Set.of());
        EcsLikeService stored = operator.toStoredService(resource, true);
        ClusterState clusterState = operator.getCluster().getState();
        WorkloadId id = PodFactory.getWorkloadId(stored);
        List<PodInfo> tasks = clusterState.listTasks(id, PodFactory.getPodOwnerKind(stored)).stream()
                .filter(PodInfo::isActive)
                .sorted(comparing(PodInfo::name))
                .toList();
        int placedCount =
                (int) tasks.stream().filter(SimulatedService::isPlaced).count();

        StatusReport report = operator.syncService(stored).report();
        StallCause stallCause = report.stallCause();
        if (stallCause != null && stallCause.validationError() != null) {
            throw snapshot.toInputException(resource, stallCause.validationError());
        }
        List<String> notes = collectNotes(snapshot, resource, report);
        if (!(report instanceof StatusReport.Planned planned)) {
            return new ExplainReport(
                    id.namespace(),
                    id.name(),
                    report.desiredCount(),
                    placedCount,
                    0,
                    List.of(),
                    notes,
                    List.of(),
                    null);
        }

        Workload service = planned.service();
        Plan plan = planned.plan();
        boolean canExplain = service instanceof ReplicaService
                && service.templates().containsKey(plan.getDeployment().getTargetRevision());
        // A second operator, because the first one's cache now includes the plan's writes.
        NextDecision next = canExplain
                ? buildNextDecision(new InMemoryOperator(snapshot, Set.of()).explainPlacement(planned))
                : null;
        List<TaskDiagnosis> unreadyTasks = tasks.stream()
                .filter(task -> !task.isReady())
                .map(task -> diagnoseTask(task, plan))
                .toList();
        return new ExplainReport(
                id.namespace(),
                id.name(),
                plan.desiredCount(),
                placedCount,
                countUnplacedTasks(service, plan, clusterState),
                unreadyTasks,
                notes,
                listRankedPools(plan),
                next);
    }

    private static int countUnplacedTasks(Workload service, Plan plan, ClusterState plannedState) {
        List<PodInfo> tasks = service.listPods(plannedState).stream()
                .filter(PodInfo::isActive)
                .toList();
        if (service instanceof DaemonService) {
            return (int) tasks.stream()
                    .filter(task -> !SimulatedService.isPlaced(task))
                    .count();
        }
        if (plan.diagnosis() == null) return 0;
        return Math.max(0, plan.desiredCount() - SimulatedService.countUpToDateTasks(tasks, plan, plannedState));
    }

    /** Only the running operator knows about rejected writes and back-offs, so those notes come from the status. */
    private static List<String> collectNotes(ClusterSnapshot snapshot, EcsLikeService resource, StatusReport report) {
        Map<String, String> notes = new LinkedHashMap<>();
        if (report instanceof StatusReport.Planned planned) {
            planned.plan().notices().forEach(notice -> notes.put(notice.kind().serializedName(), notice.message()));
        }
        ServiceStatus status = resource.getStatus();
        if (status != null && !snapshot.isModifiedByFiles(resource)) {
            status.notices().forEach(notice -> notes.putIfAbsent(notice.reason(), notice.message()));
            var stalledCondition = ReadinessSummary.of(resource).stalledCondition();
            if (stalledCondition != null) notes.put(ConditionFactory.STALLED, stalledCondition.message());
        }
        StallCause stallCause = report.stallCause();
        if (stallCause != null) notes.putIfAbsent(ConditionFactory.STALLED, stallCause.message());
        ReadinessSummary.findReconcileError(resource)
                .ifPresent(error -> notes.put(ConditionFactory.RECONCILE_ERROR, error));
        return List.copyOf(notes.values());
    }

    private static TaskDiagnosis diagnoseTask(PodInfo pod, Plan plan) {
        TaskInfo task = pod.asTask();
        if (pod.getBinding() != BindingState.WAITING) {
            return new TaskDiagnosis(
                    pod.name(),
                    pod.node(),
                    pod.getStatus().detail().isEmpty()
                            ? "is not ready"
                            : pod.getStatus().detail());
        }
        for (Action action : plan.actions()) {
            if (action instanceof Action.BindPod && action.pod().name().equals(pod.name())) {
                return new TaskDiagnosis(
                        pod.name(),
                        null,
                        "is about to be placed on " + action.pod().node());
            }
        }
        if (task.moveSource() != null) {
            return new TaskDiagnosis(pod.name(), null, "requests a new node as the destination of a move");
        }
        return new TaskDiagnosis(
                pod.name(),
                null,
                "waits for a node"
                        + (plan.diagnosis() == null
                                ? ""
                                : ": "
                                        + plan.diagnosis().nodeCountsByFailure().keySet().stream()
                                                .max(comparing(FilterFailure::reason))
                                                .map(FilterFailure::getMessage)
                                                .orElse("the cluster has no nodes")));
    }

    private static List<RankedPool> listRankedPools(Plan plan) {
        if (plan.poolRanking() == null) return List.of();
        return plan.poolRanking().listScoredPools().stream()
                .map(entry ->
                        new RankedPool(entry.pool().getLabel(), entry.price(), entry.score(), entry.exclusionReason()))
                .toList();
    }

    private static NextDecision buildNextDecision(PlacementExplanation explanation) {
        List<FilterSummary> filters = new ArrayList<>();
        int remainingCount = explanation.nodeCount();
        for (var failureEntry : explanation.diagnosis().nodeCountsByFailure().entrySet().stream()
                .sorted(comparing(entry -> entry.getKey().reason()))
                .toList()) {
            remainingCount -= failureEntry.getValue();
            filters.add(new FilterSummary(failureEntry.getKey().getMessage(), failureEntry.getValue(), remainingCount));
        }
        List<StepSummary> placementSteps = summarizeSteps(explanation.placementSteps(), "fewest", "least");
        String node =
                placementSteps.isEmpty() ? null : placementSteps.getLast().nodes.getFirst();
        PodInfo taskToStop = explanation.firstToStop();
        return new NextDecision(
                explanation.nodeCount(),
                explanation.capacityName(),
                filters,
                node == null ? explanation.diagnosis().nearestNodeMessage() : "",
                placementSteps,
                node,
                summarizeSteps(explanation.scaleInSteps(), "most", "most"),
                taskToStop == null
                        ? null
                        : new TaskDiagnosis(
                                taskToStop.name(),
                                taskToStop.node(),
                                taskToStop.isReady()
                                        ? "the newest remaining task"
                                        : "tasks that are not ready are stopped first"));
    }

    private static List<StepSummary> summarizeSteps(
            List<StepResult> steps, String taskCountQualifier, String capacityQualifier) {
        return steps.stream()
                .map(step -> new StepSummary(
                        step.step().getLabel(),
                        formatStepCriterion(step, taskCountQualifier, capacityQualifier),
                        step.remainingNodes()))
                .toList();
    }

    private static String formatStepCriterion(
            StepResult stepResult, String taskCountQualifier, String capacityQualifier) {
        long value = stepResult.value();
        return switch (stepResult.step()) {
            case Strategy.SpreadByAttribute _ -> taskCountQualifier + " tasks in the domain (" + value + ")";
            case Strategy.SpreadByInstance _ -> taskCountQualifier + " tasks on the node (" + value + ")";
            case StrategyStep.PoolRank _ -> taskCountQualifier.equals("most") ? "the worst pool" : "the best pool";
            case Strategy.Binpack binpack ->
                binpack.resource() == Strategy.BinpackResource.CPU
                        ? capacityQualifier + " CPU free (" + value + "m)"
                        : capacityQualifier + " memory free (" + DisplayFormat.formatMebibytes(value) + ")";
            case Strategy.RandomStrategy _ -> "a random node";
            case StrategyStep.FreeNow _, StrategyStep.FewestOutgoing _ -> "a tie-break";
        };
    }
}
