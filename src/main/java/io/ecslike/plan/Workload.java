package io.ecslike.plan;

import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The planner's input: a resource whose pods are placed. Each kind has its own planner. */
public sealed interface Workload permits ReplicaService, DaemonService {
    WorkloadId id();

    EffectiveRules rules();

    Duration progressDeadline();

    /** The revision to deploy. */
    String revision();

    /** By revision. No pod is created at a revision that has no template. */
    Map<String, RevisionTemplate> templates();

    /** The kind of controller that owns the workload's pods. */
    PodInfo.OwnerKind getPodOwnerKind();

    default List<PodInfo> listPods(ClusterState clusterState) {
        return clusterState.listTasks(id(), getPodOwnerKind());
    }
}
