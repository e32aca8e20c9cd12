package io.ecslike.plan;

import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.SpotPrices;
import java.time.Duration;
import java.util.Map;

/** A service with {@code schedulingStrategy: REPLICA}. The operator creates its pods and chooses their nodes. */
public record ReplicaService(
        WorkloadId id,
        int desiredCount,
        EffectiveRules rules,
        SpotPrices spotPrices,
        Duration progressDeadline,
        String revision,
        Map<String, RevisionTemplate> templates)
        implements Workload {
    @Override
    public PodInfo.OwnerKind getPodOwnerKind() {
        return PodInfo.OwnerKind.REPLICA;
    }

    public int getMinHealthyCount() {
        return rules.deploymentLimits().getMinimumHealthyCount(desiredCount);
    }

    public int getMaxRunningCount() {
        return rules.deploymentLimits().getMaximumRunningCount(desiredCount);
    }
}
