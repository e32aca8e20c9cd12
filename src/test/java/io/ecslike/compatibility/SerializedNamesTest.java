package io.ecslike.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.MetadataKeys;
import io.ecslike.placement.FilterFailure;
import io.ecslike.placement.Strategy;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.Notice;
import org.junit.jupiter.api.Test;

/** Pods, status and alert rules contain these names. The literals are those of 0438cd0 and must not change. */
class SerializedNamesTest {
    @Test
    void moveReasonsAreUnchanged() {
        assertThat(ActionReason.DESIRED_COUNT.serializedName()).isEqualTo("DESIRED_COUNT");
        assertThat(ActionReason.DEPLOYMENT.serializedName()).isEqualTo("DEPLOYMENT");
        assertThat(ActionReason.NODE_DRAINING.serializedName()).isEqualTo("NODE_LEAVING");
        assertThat(ActionReason.SPOT_INTERRUPTION.serializedName()).isEqualTo("SPOT_INTERRUPTION");
        assertThat(ActionReason.EVICTION.serializedName()).isEqualTo("EVICTION");
        assertThat(ActionReason.NODE_LOST.serializedName()).isEqualTo("NODE_LOST");
        assertThat(ActionReason.TASK_TERMINATED.serializedName()).isEqualTo("ENDED");
        assertThat(ActionReason.INSUFFICIENT_CAPACITY.serializedName()).isEqualTo("NO_ROOM");
        assertThat(ActionReason.CAPACITY_NOT_NEEDED.serializedName()).isEqualTo("NOT_ASKED_FOR");
        assertThat(ActionReason.DISPLACED.serializedName()).isEqualTo("DISPLACED");
        assertThat(ActionReason.CONSTRAINT.serializedName()).isEqualTo("CONSTRAINT");
        assertThat(ActionReason.PRICE.serializedName()).isEqualTo("PRICE");
        assertThat(ActionReason.CAPACITY_ALLOCATION.serializedName()).isEqualTo("CAPACITY_SPLIT");
        assertThat(ActionReason.ZONE_BALANCE.serializedName()).isEqualTo("ZONE_BALANCE");
        assertThat(ActionReason.STRATEGY.serializedName()).isEqualTo("STRATEGY");
        assertThat(ActionReason.CONSOLIDATION.serializedName()).isEqualTo("CONSOLIDATION");
        assertThat(ActionReason.MOVE_ABANDONED.serializedName()).isEqualTo("MOVE_ABANDONED");
    }

    @Test
    void noticeReasonsAreUnchanged() {
        assertThat(Notice.Kind.CREATE_REJECTED.serializedName()).isEqualTo("CreateRefused");
        assertThat(Notice.Kind.ROLLOUT_BLOCKED.serializedName()).isEqualTo("RolloutBlocked");
        assertThat(Notice.Kind.UNSCHEDULABLE.serializedName()).isEqualTo("NoRoom");
        assertThat(Notice.Kind.LAUNCH_THROTTLED.serializedName()).isEqualTo("LaunchThrottled");
        assertThat(Notice.Kind.LARGE_SCALE_DISRUPTION.serializedName()).isEqualTo("NodeLossBrake");
        assertThat(Notice.Kind.TASKS_FAILING.serializedName()).isEqualTo("TasksFailing");
        assertThat(Notice.Kind.TASKS_PROTECTED.serializedName()).isEqualTo("TasksProtected");
        assertThat(Notice.Kind.DISRUPTION_BUDGET.serializedName()).isEqualTo("DisruptionBudget");
        assertThat(Notice.Kind.CONSTRAINTS_VIOLATED.serializedName()).isEqualTo("TasksMisplaced");
        assertThat(Notice.Kind.MOVES_PAUSED.serializedName()).isEqualTo("MovesPaused");
        assertThat(Notice.Kind.INEXACT_AFFINITY.serializedName()).isEqualTo("HiddenFromAutoscalers");
    }

    @Test
    void rejectionReasonsAreUnchanged() {
        assertThat(FilterFailure.Reason.NOT_READY.serializedName()).isEqualTo("not_ready");
        assertThat(FilterFailure.Reason.DRAINING.serializedName()).isEqualTo("leaving");
        assertThat(FilterFailure.Reason.TAINT.serializedName()).isEqualTo("taint");
        assertThat(FilterFailure.Reason.NODE_SELECTOR.serializedName()).isEqualTo("node_selector");
        assertThat(FilterFailure.Reason.VOLUME.serializedName()).isEqualTo("volume");
        assertThat(FilterFailure.Reason.MEMBER_OF.serializedName()).isEqualTo("member_of");
        assertThat(FilterFailure.Reason.PLACEMENT_ONLY_MEMBER_OF.serializedName())
                .isEqualTo("member_of");
        assertThat(FilterFailure.Reason.CAPACITY.serializedName()).isEqualTo("capacity");
        assertThat(FilterFailure.Reason.NODE_BACKOFF.serializedName()).isEqualTo("refused");
        assertThat(FilterFailure.Reason.DISTINCT_INSTANCE.serializedName()).isEqualTo("distinct_instance");
        assertThat(FilterFailure.Reason.HOST_PORT.serializedName()).isEqualTo("host_port");
        assertThat(FilterFailure.Reason.POD_COUNT.serializedName()).isEqualTo("pod_count");
        assertThat(FilterFailure.Reason.CPU.serializedName()).isEqualTo("cpu");
        assertThat(FilterFailure.Reason.MEMORY.serializedName()).isEqualTo("memory");
        assertThat(FilterFailure.Reason.RESOURCE.serializedName()).isEqualTo("resource");
        assertThat(FilterFailure.Reason.POD_AFFINITY.serializedName()).isEqualTo("pod_affinity");
        assertThat(FilterFailure.Reason.POD_ANTI_AFFINITY.serializedName()).isEqualTo("pod_anti_affinity");
        assertThat(FilterFailure.Reason.OTHERS_ANTI_AFFINITY.serializedName()).isEqualTo("others_anti_affinity");
        assertThat(FilterFailure.Reason.TOPOLOGY_SPREAD.serializedName()).isEqualTo("topology_spread");
    }

    @Test
    void binpackFieldsAreUnchanged() {
        assertThat(Strategy.BinpackResource.CPU.serializedName()).isEqualTo("cpu");
        assertThat(Strategy.BinpackResource.MEMORY.serializedName()).isEqualTo("memory");
    }

    /** {@link UpgradeIT} covers the keys of ControllerRevisions and DaemonSets. */
    @Test
    void podLabelAndAnnotationKeysAreUnchanged() {
        assertThat(MetadataKeys.SCHEDULER_NAME).isEqualTo("ecslike");
        assertThat(MetadataKeys.SERVICE).isEqualTo("ecslike.io/service");
        assertThat(MetadataKeys.REVISION).isEqualTo("ecslike.io/revision");
        assertThat(MetadataKeys.WAITING).isEqualTo("ecslike.io/waiting");
        assertThat(MetadataKeys.DISTINCT).isEqualTo("ecslike.io/distinct");
        assertThat(MetadataKeys.PROTECTED_UNTIL).isEqualTo("ecslike.io/protected-until");
        assertThat(MetadataKeys.PROTECTION_APPLIED).isEqualTo("ecslike.io/guarded");
        assertThat(MetadataKeys.EVICTION_REQUESTED_AT).isEqualTo("ecslike.io/eviction-asked-at");
        assertThat(MetadataKeys.REPLACES).isEqualTo("ecslike.io/replaces");
        assertThat(MetadataKeys.MOVE_REASON).isEqualTo("ecslike.io/move-reason");
        assertThat(MetadataKeys.PINNED_TO).isEqualTo("ecslike.io/pinned-to");
        assertThat(MetadataKeys.CAPACITY_REQUEST).isEqualTo("ecslike.io/asks-for");
        assertThat(MetadataKeys.RESTARTED_AT).isEqualTo("ecslike.io/restarted-at");
    }
}
