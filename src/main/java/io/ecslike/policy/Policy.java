package io.ecslike.policy;

import io.ecslike.model.LabelSelector;
import io.ecslike.placement.Constraints;
import io.ecslike.query.Expression;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A parsed, valid placement policy.
 *
 * @param attributes attribute name to node label
 * @param providers capacity provider name to its node expression
 */
public record Policy(
        String name,
        int priority,
        LabelSelector namespaceSelector,
        OverridableRules defaults,
        Constraints requiredConstraints,
        Map<String, String> attributes,
        Map<String, Expression> providers,
        EffectiveRules.@Nullable MoveBudget moveBudget) {

    /** Orders by descending priority, then by name. */
    static final Comparator<Policy> PRECEDENCE =
            Comparator.comparingInt(Policy::priority).reversed().thenComparing(Policy::name);
}
