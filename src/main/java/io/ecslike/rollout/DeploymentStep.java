package io.ecslike.rollout;

import io.ecslike.plan.DeploymentState;

/**
 * A {@link DeploymentStrategy}'s decision for one plan.
 *
 * @param primary the target of the tasks at the deployment's target revision
 * @param stable the target of the tasks that provide availability until the primary set replaces them
 * @param deployment the next deployment state
 */
public record DeploymentStep(TaskSetTarget primary, TaskSetTarget stable, DeploymentState deployment) {}
