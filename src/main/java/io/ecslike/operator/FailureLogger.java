package io.ecslike.operator;

import com.google.common.base.Throwables;
import io.ecslike.reconcile.ApiException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.concurrent.TimeoutException;
import org.jboss.logging.Logger;

/** Logs failures that will be retried. */
public final class FailureLogger {
    private FailureLogger() {}

    /**
     * Logs timeouts and API server errors as one line. Any other failure is a bug and is logged with its stack trace.
     */
    public static void logWarning(Logger logger, String operation, Throwable failure) {
        if (failure instanceof ApiException) {
            logger.warnf("Cannot %s: %s", operation, failure.getMessage());
        } else if (Throwables.getCausalChain(failure).stream().anyMatch(KubernetesClientException.class::isInstance)) {
            logger.warnf(
                    "Cannot %s: %s", operation, Throwables.getRootCause(failure).getMessage());
        } else if (failure instanceof TimeoutException) {
            logger.warnf("Cannot %s: timed out", operation);
        } else {
            logger.warnf(failure, "Cannot %s", operation);
        }
    }
}
