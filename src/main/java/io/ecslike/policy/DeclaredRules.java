package io.ecslike.policy;

import io.ecslike.placement.Constraints;
import java.util.List;

/** The rules that a service declares, before policies are applied. */
public record DeclaredRules(
        boolean daemon,
        OverridableRules overridableRules,
        Constraints constraints,
        List<DeclaredCapacityProvider> capacityProviders) {
    /** An item of the capacity provider strategy, whose nodes a policy may define. */
    public record DeclaredCapacityProvider(String provider, int base, int weight) {}
}
