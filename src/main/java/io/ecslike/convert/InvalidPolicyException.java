package io.ecslike.convert;

/**
 * Thrown when a policy that selects a service's namespace is invalid, so that the effective rules are unknown.
 */
public final class InvalidPolicyException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    InvalidPolicyException(String policyName, RuntimeException cause) {
        super("PlacementPolicy " + policyName + ": " + cause.getMessage(), cause);
    }
}
