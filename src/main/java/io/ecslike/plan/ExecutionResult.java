package io.ecslike.plan;

import io.ecslike.model.ApiResult;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * The API server's responses to a plan's actions. An action that was skipped is in neither list.
 *
 * @param accepted in the order in which they were sent
 */
public record ExecutionResult(List<AcceptedWrite> accepted, List<FailedWrite> failed) {
    public record AcceptedWrite(Action action, Instant completedAt) {}

    public record FailedWrite(Action action, ApiResult result) {
        /** Whether the write failed because the pod differs from its cached state. A watch event or a read resolves that. */
        public boolean isStaleCache() {
            return result.code() == 409 || (result.code() == 404 && !(action instanceof Action.CreatePod));
        }
    }

    public List<Action> listAcceptedActions() {
        return accepted.stream().map(AcceptedWrite::action).toList();
    }

    /** Returns the stops for {@code reason} that were accepted or whose outcome is unknown. */
    public List<Action.StopPod> listPossiblyAppliedStops(ActionReason reason) {
        Stream<Action> unknown = failed.stream()
                .filter(write -> write.result().isOutcomeUnknown())
                .map(FailedWrite::action);
        return Stream.concat(accepted.stream().map(AcceptedWrite::action), unknown)
                .<Action.StopPod>mapMulti((action, stops) -> {
                    if (action instanceof Action.StopPod stop && stop.reason() == reason) stops.accept(stop);
                })
                .toList();
    }
}
