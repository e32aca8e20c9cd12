package io.ecslike.reconcile;

import io.ecslike.model.WorkloadKey;
import java.time.Duration;
import java.util.function.Predicate;

/** Requests reconciles. Called under the scheduler cache's lock, so no method may block. */
public interface ReconcileQueue {
    /** Ignores a key that belongs to no known workload. */
    void enqueue(WorkloadKey key);

    void enqueueMatching(Predicate<WorkloadKey> filter);

    default void enqueueAll() {
        enqueueMatching(_ -> true);
    }

    /** Reports how long a plan held the lock, so that the queue can throttle an expensive workload. */
    default void recordPlanningTime(WorkloadKey key, Duration planningTime) {}
}
