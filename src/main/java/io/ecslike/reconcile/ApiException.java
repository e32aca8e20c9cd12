package io.ecslike.reconcile;

import io.ecslike.model.ApiResult;

/** A failed request to the API server. Every client interface of this package reports failures with it. */
public final class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient ApiResult result;

    /** The operation completes "Cannot ...", as in "write the status". */
    public ApiException(String operation, ApiResult result) {
        super("Cannot " + operation + ": " + result.message());
        this.result = result;
    }

    public ApiResult getResult() {
        return result;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
