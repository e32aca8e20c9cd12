package io.ecslike.rollout;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.TaskClassification;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A service's observed tasks as two task sets: the primary set at the target revision, and the stable set, which
 * provides availability during a deployment.
 *
 * @param primaryTemplate null if the deployment has failed or the target revision has no template
 * @param stableTemplate null if the deployment has finished or there is no earlier revision
 * @param stableTasks the outdated tasks that keep running until they are replaced: those that are ready, protected or
 *     at the stable revision
 * @param obsoleteTasks the other outdated tasks, which are stopped without waiting for a replacement
 * @param drainingStableCount the count of draining tasks at the stable revision; they are in neither list
 */
public record TaskSets(
        @Nullable RevisionTemplate primaryTemplate,
        List<PodInfo> healthyPrimaryTasks,
        @Nullable RevisionTemplate stableTemplate,
        List<PodInfo> stableTasks,
        List<PodInfo> obsoleteTasks,
        int drainingStableCount) {

    public static TaskSets of(
            PlanningContext<?> context, TaskClassification classification, DeploymentState deployment) {
        RevisionTemplate primaryTemplate = deployment.state() == DeploymentState.RolloutState.FAILED
                ? null
                : context.service().templates().get(deployment.getTargetRevision());
        RevisionTemplate stableTemplate = findStableTemplate(context, classification, deployment);
        List<PodInfo> stableTasks = new ArrayList<>();
        List<PodInfo> obsoleteTasks = new ArrayList<>();
        for (PodInfo pod : classification.outdatedTasks) {
            // Without a primaryTemplate no replacement can start, so unready tasks are retained too.
            boolean retained = primaryTemplate == null
                    || context.healthEvaluator().isReady(pod)
                    || isAtRevision(pod, stableTemplate)
                    || context.isProtected(pod);
            (retained ? stableTasks : obsoleteTasks).add(pod);
        }
        int drainingStableCount = (int) classification.drainingTasks.stream()
                .filter(drainingTask -> isAtRevision(drainingTask.task(), stableTemplate))
                .count();
        return new TaskSets(
                primaryTemplate,
                classification.currentTasks.stream()
                        .filter(context.healthEvaluator()::isHealthy)
                        .toList(),
                stableTemplate,
                stableTasks,
                obsoleteTasks,
                drainingStableCount);
    }

    static boolean isAtRevision(PodInfo pod, @Nullable RevisionTemplate template) {
        return template != null && pod.asTask().revision().equals(template.revision());
    }

    /** Returns the template of lastGoodRevision, or else of the outdated revision with the most ready tasks. */
    private static @Nullable RevisionTemplate findStableTemplate(
            PlanningContext<?> context, TaskClassification classification, DeploymentState deployment) {
        if (deployment.isFinished()) return null;
        Map<String, RevisionTemplate> templates = context.service().templates();
        if (!deployment.lastGoodRevision().equals(deployment.getTargetRevision())
                && templates.containsKey(deployment.lastGoodRevision())) {
            return templates.get(deployment.lastGoodRevision());
        }
        Multiset<String> readyCountsByRevision = TreeMultiset.create();
        classification.listPlacedTasks().stream()
                .filter(context.healthEvaluator()::isReady)
                .forEach(pod -> readyCountsByRevision.add(pod.asTask().revision()));
        return readyCountsByRevision.elementSet().stream()
                .filter(revision -> !revision.equals(deployment.getTargetRevision()))
                .max(Comparator.comparingInt(readyCountsByRevision::count))
                .map(templates::get)
                .orElse(null);
    }
}
