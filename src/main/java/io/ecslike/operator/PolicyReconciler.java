package io.ecslike.operator;

import io.ecslike.api.Condition;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicyStatus;
import io.ecslike.convert.PolicyParser;
import io.ecslike.reconcile.ConditionFactory;
import io.ecslike.reconcile.StallCause;
import io.ecslike.validation.InvalidSpecException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reports in each PlacementPolicy's status whether the policy is valid. */
final class PolicyReconciler implements Reconciler<PlacementPolicy> {
    @Override
    public UpdateControl<PlacementPolicy> reconcile(PlacementPolicy policy, Context<PlacementPolicy> context) {
        String error = findValidationError(policy);
        long generation = policy.getMetadata().getGeneration();
        PlacementPolicyStatus oldStatus = policy.getStatus();
        ConditionFactory conditionFactory =
                new ConditionFactory(oldStatus == null ? List.of() : oldStatus.conditions(), generation, Instant.now());
        String reason = error == null ? "InForce" : StallCause.INVALID_SPEC;
        String message = error == null
                ? "The policy is valid and active."
                : error
                        + " Until the policy is valid, services in its namespaces keep their deployed revision and their last valid rules.";
        List<Condition> conditions = List.of(
                conditionFactory.createCondition(ConditionFactory.READY, error == null, reason, message),
                conditionFactory.createCondition(ConditionFactory.STALLED, error != null, reason, message));
        PlacementPolicyStatus status = new PlacementPolicyStatus(generation, conditions);
        if (status.equals(oldStatus)) return UpdateControl.noUpdate();
        policy.setStatus(status);
        return UpdateControl.patchStatus(policy);
    }

    private static @Nullable String findValidationError(PlacementPolicy policy) {
        try {
            PolicyParser.parsePolicy(policy);
            return null;
        } catch (InvalidSpecException e) {
            return e.getMessage();
        }
    }
}
