package io.ecslike.plan;

/** A message for the service's owner that explains why tasks are waiting or are not being replaced. */
public record Notice(Kind kind, String message) {

    /** Declared in descending order of priority. */
    public enum Kind {
        CREATE_REJECTED("CreateRefused"),
        ROLLOUT_BLOCKED("RolloutBlocked"),
        UNSCHEDULABLE("NoRoom"),
        LAUNCH_THROTTLED("LaunchThrottled"),
        LARGE_SCALE_DISRUPTION("NodeLossBrake"),
        TASKS_FAILING("TasksFailing"),
        TASKS_PROTECTED("TasksProtected"),
        DISRUPTION_BUDGET("DisruptionBudget"),
        CONSTRAINTS_VIOLATED("TasksMisplaced"),
        MOVES_PAUSED("MovesPaused"),
        INEXACT_AFFINITY("HiddenFromAutoscalers");

        private final String serializedName;

        Kind(String serializedName) {
            this.serializedName = serializedName;
        }

        /** The value of {@code status.notices[].reason} and the event reason. It must not change. */
        public String serializedName() {
            return serializedName;
        }
    }
}
