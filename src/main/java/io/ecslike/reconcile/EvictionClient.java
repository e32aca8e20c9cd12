package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The requests that the eviction webhook makes. Standby replicas make them too. */
public interface EvictionClient {
    /** Reads from the API server, not from a cache. Returns null if the service does not exist. */
    @Nullable
    EcsLikeService getService(WorkloadKey key);

    /** Lists the service's tasks from the API server, not from a cache. */
    List<PodInfo> listTasks(WorkloadId service);

    /** Sets {@link MetadataKeys#EVICTION_REQUESTED_AT} on the task. */
    void recordEvictionRequest(PodInfo task, Instant requestedAt);
}
