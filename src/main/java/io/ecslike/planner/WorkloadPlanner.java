package io.ecslike.planner;

import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.PlanningContext;
import io.ecslike.plan.Workload;

/** Plans one kind of workload. Each action is applied to the context's ClusterState; nothing else is modified. */
sealed interface WorkloadPlanner<W extends Workload> permits ReplicaPlanner, DaemonPlanner {
    Plan planWorkload(PlanningContext<W> context, PersistedState persistedState);
}
