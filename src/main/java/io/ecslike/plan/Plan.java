package io.ecslike.plan;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.NodeSelector;
import io.ecslike.placement.FitDiagnosis;
import io.ecslike.spot.PoolRanking;
import io.ecslike.state.NodeInfo;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The result of planning one service: the actions to execute, the status to report and the requeue time.
 *
 * @param desiredCount the number of tasks that should run; for a daemon, its eligible nodes
 * @param progressDeadlineExceeded whether the deployment has made no progress within its progress deadline
 * @param zoneSkew the difference between the highest and lowest task count per zone; 0 if zone rebalancing is disabled
 * @param diagnosis why tasks are unschedulable; null if none is
 * @param poolRanking the ranked spot pools; null if the service does not use spot
 * @param daemonSet the desired DaemonSet of a daemon service; otherwise null
 * @param requeueTime when the earliest timer expires; null if there is no timer
 * @param queueingHint matches the nodes whose change requires a new plan; null if there are none
 * @param nextState the in-memory state after this plan's observations, and before the results of its actions
 */
public record Plan(
        List<Action> actions,
        int desiredCount,
        PersistedState persistedState,
        boolean progressDeadlineExceeded,
        int zoneSkew,
        List<Notice> notices,
        @Nullable FitDiagnosis diagnosis,
        @Nullable PoolRanking poolRanking,
        @Nullable DesiredDaemonSet daemonSet,
        @Nullable Instant requeueTime,
        @Nullable Predicate<NodeInfo> queueingHint,
        MoveStatus moveStatus,
        PlanningState nextState) {

    /**
     * The desired state of a daemon service's DaemonSet.
     *
     * @param nodeNames the names of the nodes that should run a task
     */
    public record DesiredDaemonSet(String revision, NodeSelector selector, Set<String> nodeNames) {}

    public DeploymentState getDeployment() {
        return requireNonNull(persistedState.deployment());
    }

    public Plan withDeployment(DeploymentState deployment) {
        return new Plan(
                actions,
                desiredCount,
                new PersistedState(deployment, persistedState.spotFallback()),
                progressDeadlineExceeded,
                zoneSkew,
                notices,
                diagnosis,
                poolRanking,
                daemonSet,
                requeueTime,
                queueingHint,
                moveStatus,
                nextState);
    }
}
