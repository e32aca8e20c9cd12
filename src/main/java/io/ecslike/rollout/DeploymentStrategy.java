package io.ecslike.rollout;

import io.ecslike.plan.DeploymentState;

/**
 * Decides how many tasks each task set should have. A strategy starts and stops nothing: {@link TaskSetScaler} reaches
 * its targets within minimumHealthyPercent and maximumPercent.
 */
public sealed interface DeploymentStrategy {
    /** {@code isNewDeployment} is true in the first plan of {@code deployment}. */
    DeploymentStep computeNextStep(
            TaskSets taskSets, int desiredCount, DeploymentState deployment, boolean isNewDeployment);

    /** Scales the primary set to desiredCount at once, and shrinks the stable set as primary tasks become healthy. */
    record Rolling() implements DeploymentStrategy {
        @Override
        public DeploymentStep computeNextStep(
                TaskSets taskSets, int desiredCount, DeploymentState deployment, boolean isNewDeployment) {
            var primary = new TaskSetTarget(taskSets.primaryTemplate(), desiredCount, desiredCount);
            int healthyCount = taskSets.healthyPrimaryTasks().size();
            int maxStableCount = Math.max(0, desiredCount - healthyCount);
            if (taskSets.stableTemplate() == null) {
                return new DeploymentStep(
                        primary, new TaskSetTarget(null, 0, maxStableCount), deployment.withStoppedEarlyCount(0));
            }
            // A task that was once healthy at the target revision (peakHealthyCount) is replaced at that revision, not
            // at the stable one.
            int coveredCount = taskSets.primaryTemplate() == null
                    ? healthyCount
                    : Math.max(healthyCount, deployment.peakHealthyCount());
            int deficitCount = Math.max(
                    0, desiredCount - coveredCount - taskSets.stableTasks().size());
            // Tasks that were missing before the deployment, or that were stopped early for it, are not restored.
            int stoppedEarlyCount = isNewDeployment
                    ? Math.max(0, deficitCount - taskSets.drainingStableCount())
                    : Math.min(deployment.stoppedEarlyCount(), deficitCount);
            int minStableCount = Math.max(0, desiredCount - coveredCount - stoppedEarlyCount);
            return new DeploymentStep(
                    primary,
                    new TaskSetTarget(taskSets.stableTemplate(), minStableCount, maxStableCount),
                    deployment.withStoppedEarlyCount(stoppedEarlyCount));
        }
    }
}
