package io.ecslike.reconcile;

import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import java.util.Map;

/**
 * A service's spec, validated and merged with its policies. It is reused while the first three components match.
 *
 * @param revision the spec's task definition and pod template
 */
record ResolvedSpec(
        long generation,
        long policyVersion,
        Map<String, String> namespaceLabels,
        EffectiveRules rules,
        Revision revision) {}
