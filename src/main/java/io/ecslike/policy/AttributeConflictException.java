package io.ecslike.policy;

/** Thrown if one policy's attribute mapping would change the meaning of another policy's required constraint. */
public final class AttributeConflictException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String policyName;

    AttributeConflictException(String attribute, Policy mappingPolicy, Policy requiringPolicy) {
        super(
                "spec.attributes.%s: would change the meaning of a constraint that the policy %s requires; give both policies the same mapping"
                        .formatted(attribute, requiringPolicy.name()));
        this.policyName = mappingPolicy.name();
    }

    /** Returns the name of the policy that declares the mapping. */
    public String getPolicyName() {
        return policyName;
    }
}
