package io.ecslike.model;

import java.util.List;

/**
 * The result of one request to the API server.
 *
 * @param code the HTTP status, or {@link #NO_RESPONSE}
 * @param message the server's error message; empty on success
 * @param reason the {@code reason} of the server's Status; empty if there is none
 * @param causes the reasons in the Status's {@code details.causes}
 */
public record ApiResult(int code, String message, String reason, List<String> causes) {
    /** The request failed or timed out before a response arrived. */
    public static final int NO_RESPONSE = 0;

    public static final ApiResult OK = new ApiResult(200, "");

    public ApiResult(int code, String message) {
        this(code, message, "", List.of());
    }

    public boolean isSuccess() {
        return code / 100 == 2;
    }

    /** Whether the write may have been applied although it did not succeed. */
    public boolean isOutcomeUnknown() {
        return code == NO_RESPONSE || code >= 500;
    }

    /** Whether the server denied the request, so that an unchanged retry would be denied too. */
    public boolean isDenied() {
        return code == 400 || code == 403 || code == 413 || code == 422;
    }

    /** A create can also fail with HTTP 409 and the reason Conflict, when its update of a ResourceQuota loses a race. */
    public boolean isAlreadyExists() {
        return reason.equals("AlreadyExists");
    }

    /** Whether a watch's resource version is too old, or too new for an API server that was restored from a backup. */
    public boolean isResourceVersionUnavailable() {
        // Like client-go, also accepts the message without its cause.
        return code == 410
                || causes.contains("ResourceVersionTooLarge")
                || message.contains("Too large resource version");
    }

    /** Whether admission denied the object because of the state of its namespace, and not because of its content. */
    public boolean isTransientDenial() {
        // The ResourceQuota and ServiceAccount admission plugins report only Forbidden, without a cause.
        return causes.contains("NamespaceTerminating")
                || isQuotaExceeded()
                || message.contains("status unknown for quota")
                || message.contains("error looking up service account");
    }

    public boolean isQuotaExceeded() {
        return code == 403 && message.contains("exceeded quota");
    }

    /** Whether {@code message} is the authorizer's denial of a pod create. Its Status differs from admission's only in the text. */
    public static boolean isPodCreateUnauthorized(String message) {
        return message.contains("cannot create resource \"pods\"");
    }
}
