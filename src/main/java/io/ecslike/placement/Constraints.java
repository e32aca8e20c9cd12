package io.ecslike.placement;

import io.ecslike.query.Expression;
import java.util.List;
import java.util.stream.Stream;

/** The placement constraints of a service, combined from its spec, its task definition and its policies. */
public record Constraints(boolean distinctInstance, List<MemberOf> memberOf) {
    public static final Constraints NONE = new Constraints(false, List.of());

    /** One expression, with the name of the policy that requires it; empty for the service's own. */
    public record MemberOf(Expression expression, String policy) {}

    public Constraints {
        memberOf = List.copyOf(memberOf);
    }

    public Constraints and(Constraints other) {
        return new Constraints(
                distinctInstance || other.distinctInstance,
                Stream.concat(memberOf.stream(), other.memberOf.stream()).toList());
    }

    public boolean referencesAttribute(String attribute) {
        return memberOf.stream()
                .anyMatch(constraint -> constraint.expression().getAttributes().contains(attribute));
    }
}
