package io.ecslike.reconcile;

import io.ecslike.convert.PodFactory;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.WorkloadId;

/** Writes the DaemonSet of a DAEMON service. */
public interface DaemonSetClient {
    /**
     * Creates or updates the DaemonSet if it differs. Its watch event requeues the service.
     *
     * @return false if a DaemonSet of that name exists and has another owner
     */
    boolean applyDaemonSet(WorkloadId service, PodFactory podFactory, NodeSelector nodeSelector);
}
