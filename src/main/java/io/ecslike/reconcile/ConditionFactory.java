package io.ecslike.reconcile;

import com.google.common.base.Ascii;
import io.ecslike.api.Condition;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Creates status conditions in the form that the health checks of Flux and Argo CD expect. */
public final class ConditionFactory {
    public static final String READY = "Ready";
    static final String RECONCILING = "Reconciling";
    public static final String STALLED = "Stalled";

    /** Present, and true, only while one of the operator's own requests or watches fails. */
    public static final String RECONCILE_ERROR = "ReconcileError";

    private static final int MAX_MESSAGE_LENGTH = 8000;

    private final List<Condition> oldConditions;
    private final long generation;
    private final Instant now;

    public ConditionFactory(List<Condition> oldConditions, long generation, Instant now) {
        this.oldConditions = oldConditions;
        this.generation = generation;
        this.now = now;
    }

    public static @Nullable Condition findCondition(List<Condition> conditions, String type) {
        return conditions.stream()
                .filter(condition -> type.equals(condition.type()))
                .findFirst()
                .orElse(null);
    }

    public static boolean isConditionTrue(List<Condition> conditions, String type) {
        Condition condition = findCondition(conditions, type);
        return condition != null && "True".equals(condition.status());
    }

    /** Updates {@code lastTransitionTime} only when the condition's status changes. */
    public Condition createCondition(String type, boolean isTrue, String reason, String message) {
        String status = isTrue ? "True" : "False";
        String lastTransitionTime = oldConditions.stream()
                .filter(oldCondition -> oldCondition.type().equals(type)
                        && oldCondition.status().equals(status))
                .map(Condition::lastTransitionTime)
                .findFirst()
                .orElse(now.truncatedTo(ChronoUnit.SECONDS).toString());
        return new Condition(
                type,
                status,
                reason,
                Ascii.truncate(message.strip(), MAX_MESSAGE_LENGTH, "..."),
                lastTransitionTime,
                generation);
    }
}
