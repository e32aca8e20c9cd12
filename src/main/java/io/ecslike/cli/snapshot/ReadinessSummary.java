package io.ecslike.cli.snapshot;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.api.Condition;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.reconcile.ConditionFactory;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The status that the operator reports for a service's current generation.
 *
 * @param stalledCondition null unless the Stalled condition is True
 */
public record ReadinessSummary(boolean ready, @Nullable Condition stalledCondition, String message) {
    private static final ReadinessSummary NOT_OBSERVED =
            new ReadinessSummary(false, null, "The operator has not yet observed this spec.");

    public static ReadinessSummary of(EcsLikeService service) {
        ServiceStatus status = service.getStatus();
        if (status == null
                || status.observedGeneration()
                        < requireNonNullElse(service.getMetadata().getGeneration(), 0L)) {
            return NOT_OBSERVED;
        }
        Condition ready = ConditionFactory.findCondition(status.conditions(), ConditionFactory.READY);
        if (ready == null) return NOT_OBSERVED;
        return new ReadinessSummary(
                ConditionFactory.isConditionTrue(status.conditions(), ConditionFactory.READY),
                findTrueCondition(status, ConditionFactory.STALLED),
                ready.message());
    }

    /** Formats the ReconcileError condition, of any generation: a failed reconcile does not advance observedGeneration. */
    public static Optional<String> findReconcileError(EcsLikeService service) {
        return Optional.ofNullable(service.getStatus())
                .map(status -> findTrueCondition(status, ConditionFactory.RECONCILE_ERROR))
                .map(error -> error.type() + " (" + error.reason() + "): " + error.message());
    }

    private static @Nullable Condition findTrueCondition(ServiceStatus status, String type) {
        return ConditionFactory.isConditionTrue(status.conditions(), type)
                ? ConditionFactory.findCondition(status.conditions(), type)
                : null;
    }
}
