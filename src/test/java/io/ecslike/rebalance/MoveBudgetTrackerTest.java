package io.ecslike.rebalance;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.WorkloadKey;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.simulation.VirtualClock;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class MoveBudgetTrackerTest {
    private static final Instant NOW = VirtualClock.START;
    private static final EffectiveRules.MoveBudget DEFAULT_BUDGET = EffectiveRules.MoveBudget.DEFAULT;

    private final MoveBudgetTracker tracker = new MoveBudgetTracker(new ClusterState());

    @Test
    void namespaceScopeIsDroppedWithItsLastService() {
        var teamBudget = new EffectiveRules.MoveBudget("team", 1, Duration.ZERO);
        WorkloadKey web = WorkloadKey.ofService("team", "web");
        WorkloadKey api = WorkloadKey.ofService("team", "api");
        tracker.beginPlan(web, teamBudget);
        tracker.beginPlan(api, teamBudget);
        tracker.recordStopFirstMove(WorkloadKey.ofService("team", "unplanned"), NOW);

        tracker.forgetService(web);
        assertThat(tracker.getRemainingBudget(DEFAULT_BUDGET, null, NOW)).isEqualTo(5);

        tracker.forgetService(api);
        assertThat(tracker.getRemainingBudget(DEFAULT_BUDGET, null, NOW))
                .as("a namespace without a scope counts against every budget")
                .isEqualTo(4);
    }

    @Test
    void stopFirstMoveBlocksAllMovesUntilNextPlan() {
        WorkloadKey web = WorkloadKey.ofService("default", "web");
        tracker.assumeStopFirstMove(web, NOW);
        assertThat(tracker.getRemainingBudget(DEFAULT_BUDGET, null, NOW)).isZero();

        tracker.recordStopFirstMove(web, NOW);
        tracker.beginPlan(web, DEFAULT_BUDGET);
        assertThat(tracker.getRemainingBudget(DEFAULT_BUDGET, null, NOW)).isEqualTo(4);
        assertThat(tracker.getRemainingBudget(DEFAULT_BUDGET, web, NOW)).isEqualTo(5);
    }
}
