package io.ecslike.reconcile;

import io.ecslike.api.SpotMarket;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.Plan;
import io.ecslike.plan.TaskCounts;
import io.ecslike.plan.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one reconcile found. Status, events and metrics are derived from it. */
public sealed interface StatusReport {
    int desiredCount();

    TaskCounts counts();

    @Nullable
    StallCause stallCause();

    /**
     * The service was planned and the plan executed.
     *
     * @param stallCause set if the spec's revision or the DaemonSet cannot be deployed
     * @param market null if the service uses none, or it does not exist
     * @param ignoredPreferences the pod template's scheduling preferences that the strategy chain overrides
     */
    record Planned(
            Workload service,
            Plan plan,
            ExecutionResult execution,
            TaskCounts counts,
            @Nullable StallCause stallCause,
            @Nullable ReconcileError error,
            @Nullable SpotMarket market,
            List<String> ignoredPreferences)
            implements StatusReport {
        @Override
        public int desiredCount() {
            return plan.desiredCount();
        }
    }

    /** The spec or a policy is invalid, and there is no earlier revision with valid rules. Running tasks are left as they are. */
    record Suspended(int desiredCount, TaskCounts counts, StallCause stallCause) implements StatusReport {}

    /** A watch or a read failed before the service could be planned. */
    record Failed(int desiredCount, TaskCounts counts, ReconcileError error) implements StatusReport {
        @Override
        public @Nullable StallCause stallCause() {
            return null;
        }
    }
}
