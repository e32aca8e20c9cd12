package io.ecslike.plan;

import com.google.common.collect.Sets;
import io.ecslike.model.TaskInfo;
import java.util.Set;

/** Why a task is started or stopped. The serialized names of move reasons are persisted in a pod annotation. */
public enum ActionReason {
    DESIRED_COUNT("DESIRED_COUNT", "to reach the desired count"),
    DEPLOYMENT("DEPLOYMENT", "for the deployment"),
    NODE_DRAINING("NODE_LEAVING", "because a node is draining"),
    SPOT_INTERRUPTION("SPOT_INTERRUPTION", "because a spot node is interrupted"),
    EVICTION("EVICTION", "because an eviction was requested"),
    NODE_LOST("NODE_LOST", "because a node is lost"),
    TASK_TERMINATED("ENDED", "after a task terminated or was rejected"),
    INSUFFICIENT_CAPACITY("NO_ROOM", "to request a new node"),
    CAPACITY_NOT_NEEDED("NOT_ASKED_FOR", "because the requested capacity is no longer needed"),
    DISPLACED("DISPLACED", "to free capacity for tasks of the last good revision"),
    CONSTRAINT("CONSTRAINT", "because a node violates the placement constraints"),
    PRICE("PRICE", "because a spot price exceeds maxPrice"),
    CAPACITY_ALLOCATION("CAPACITY_SPLIT", "to restore the allocation among capacity types or providers"),
    ZONE_BALANCE("ZONE_BALANCE", "to balance the zones"),
    STRATEGY("STRATEGY", "to follow the placement strategy"),
    CONSOLIDATION("CONSOLIDATION", "to empty a node"),
    MOVE_ABANDONED("MOVE_ABANDONED", "because a move could not be completed");

    /** The reasons for which a running task is moved to another node. */
    public static final Set<ActionReason> MOVE_REASONS =
            Sets.immutableEnumSet(CONSTRAINT, PRICE, CAPACITY_ALLOCATION, ZONE_BALANCE, STRATEGY, CONSOLIDATION);

    private final String serializedName;
    private final String description;

    ActionReason(String serializedName, String description) {
        this.serializedName = serializedName;
        this.description = description;
    }

    /** The value of the move-reason annotation and, in lower case, of the metric label. It must not change. */
    public String serializedName() {
        return serializedName;
    }

    /** Returns the clause that follows "started 2 tasks" or "stopped 2 tasks" in events and CLI output. */
    public String getDescription() {
        return description;
    }

    public static ActionReason fromMoveSource(TaskInfo.MoveSource moveSource) {
        for (ActionReason reason : values()) {
            if (reason.serializedName.equals(moveSource.reason())) return reason;
        }
        return STRATEGY;
    }
}
