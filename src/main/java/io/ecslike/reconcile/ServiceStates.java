package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link ServiceState} of each service that has been synced. Thread-safe. */
public final class ServiceStates {
    private final Map<WorkloadKey, ServiceState> statesByKey = new ConcurrentHashMap<>();
    private final AdmissionClient admissionClient;
    private final RevisionStore revisionStore;
    private final StatusSink statusSink;

    public ServiceStates(AdmissionClient admissionClient, RevisionStore revisionStore, StatusSink statusSink) {
        this.admissionClient = admissionClient;
        this.revisionStore = revisionStore;
        this.statusSink = statusSink;
    }

    ServiceState getOrCreateState(EcsLikeService resource) {
        return statesByKey.computeIfAbsent(
                PodFactory.getWorkloadId(resource).key(),
                _ -> new ServiceState(resource, admissionClient, revisionStore, statusSink));
    }

    /** Whether the state belongs to a deleted service of the same name. */
    boolean hasOtherUid(WorkloadId id) {
        ServiceState state = statesByKey.get(id.key());
        return state != null && !state.id.equals(id);
    }

    void removeState(WorkloadKey key) {
        statesByKey.remove(key);
    }
}
