package io.ecslike.planner;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.PodInfo;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.FitDiagnosis;
import io.ecslike.placement.StepResult;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.ScaleInOrder;
import io.ecslike.plan.TaskClassification;
import io.ecslike.state.NodeInfo;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A step-by-step explanation of a service's next placement and next scale-in.
 *
 * @param diagnosis the infeasible nodes, grouped by the first filter that they fail
 * @param capacityName the capacity type or provider that the next task is allocated to; "any" if the capacity is not
 *     partitioned
 * @param placementSteps how each strategy step narrows the feasible nodes of that capacity; the first node of the last step is
 *     selected
 * @param scaleInSteps how each reversed strategy step narrows the nodes of the first group of scale-in candidates
 * @param firstToStop null if there is no unprotected task
 */
public record PlacementExplanation(
        int nodeCount,
        FitDiagnosis diagnosis,
        String capacityName,
        List<StepResult> placementSteps,
        List<StepResult> scaleInSteps,
        @Nullable PodInfo firstToStop) {

    static PlacementExplanation of(PlanningContext<?> context, PersistedState persistedState) {
        String targetRevision = DeploymentState.resumeOrStart(
                        context.service(), persistedState.deployment(), context.now())
                .getTargetRevision();
        RevisionTemplate template =
                requireNonNull(context.service().templates().get(targetRevision), "template of the target revision");
        List<PodInfo> currentTasks = new TaskClassification(
                        context.service(), targetRevision, context.clusterState(), context.now())
                .currentTasks;
        int capacityIndex = context.capacityStrategy()
                .allocation()
                .selectScaleOutIndex(
                        context.capacityStrategy().countTasksByCapacity(currentTasks, context.clusterState()));
        Function<NodeInfo, @Nullable FilterFailure> nodeFilter =
                context.createNodeFilter(template, Set.of(capacityIndex));
        ScaleInOrder scaleInOrder = new ScaleInOrder(
                context,
                currentTasks,
                currentTasks.stream().filter(pod -> !context.isProtected(pod)).toList());
        return new PlacementExplanation(
                context.clusterState().getNodeCount(),
                FitDiagnosis.of(template.requirements(), context.clusterState().listNodeInfos(), nodeFilter),
                context.capacityStrategy().getCapacityName(capacityIndex),
                context.createPlacer(template, context.createStrategyChain(currentTasks), List.of())
                        .explainSteps(capacityIndex),
                scaleInOrder.explainSteps(),
                scaleInOrder.pollNextTask());
    }
}
