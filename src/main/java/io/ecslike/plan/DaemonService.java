package io.ecslike.plan;

import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.policy.EffectiveRules;
import java.time.Duration;
import java.util.Map;

/** A service with {@code schedulingStrategy: DAEMON}. Its DaemonSet creates one pod on each eligible node. */
public record DaemonService(
        WorkloadId id,
        EffectiveRules rules,
        Duration progressDeadline,
        String revision,
        Map<String, RevisionTemplate> templates)
        implements Workload {
    @Override
    public PodInfo.OwnerKind getPodOwnerKind() {
        return PodInfo.OwnerKind.DAEMON;
    }
}
