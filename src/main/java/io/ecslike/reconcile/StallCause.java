package io.ecslike.reconcile;

import io.ecslike.convert.InvalidPolicyException;
import io.ecslike.validation.InvalidSpecException;
import org.jspecify.annotations.Nullable;

/**
 * Why a service cannot make progress until a user changes something: the reason and message of {@code Stalled}.
 *
 * @param validationError set if the spec or a policy is invalid; the CLI locates its fields in the user's files
 */
public record StallCause(
        String reason, String message, @Nullable RuntimeException validationError) {
    public static final String INVALID_SPEC = "InvalidSpec";
    public static final String INVALID_POLICY = "BrokenPolicy";
    public static final String TEMPLATE_REJECTED = "TemplateRefused";

    static final StallCause NAME_TAKEN = new StallCause(
            "NameTaken", "metadata.name: a DaemonSet of this name exists, and this service does not own it.");

    public StallCause(String reason, String message) {
        this(reason, message, null);
    }

    static StallCause ofInvalidSpec(InvalidSpecException error) {
        return new StallCause(INVALID_SPEC, String.valueOf(error.getMessage()), error);
    }

    static StallCause ofInvalidPolicy(InvalidPolicyException error) {
        return new StallCause(INVALID_POLICY, String.valueOf(error.getMessage()), error);
    }

    StallCause withNote(String sentence) {
        return new StallCause(reason, message + (message.endsWith(".") ? " " : ". ") + sentence, validationError);
    }

    static StallCause ofMissingRevision(String revision) {
        return new StallCause(
                "RevisionNotFound",
                "No task can be started: the ControllerRevision of revision " + revision
                        + " is missing. Deploy a new task definition or pod template.");
    }

    static StallCause ofRejectedTemplate(String message) {
        return new StallCause(
                TEMPLATE_REJECTED,
                "The API server rejects the pod rendered from spec.taskDefinition and spec.podTemplate: " + message);
    }
}
