package io.ecslike.reconcile;

import io.ecslike.api.ServiceStatus;
import io.ecslike.model.WorkloadId;

/** Writes the status subresource of services. */
public interface StatusSink {
    /** Replaces the whole status. Fails if the service has been recreated with another UID. */
    void writeStatus(WorkloadId service, ServiceStatus status);
}
