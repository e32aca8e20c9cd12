package io.ecslike.reconcile;

import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.Action;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads and writes the pods of workloads. */
public interface PodClient {
    /** Sends the writes of one plan. It is used by one thread, so it may cache rendered pods. */
    interface PodWriter {
        /** Never completes exceptionally: a lost response has the code {@link ApiResult#NO_RESPONSE}. */
        CompletableFuture<ApiResult> writePod(Action action);
    }

    PodWriter createWriter(PlannedService planned);

    /** Reads from the API server, not from a cache. Returns null if the pod does not exist. */
    @Nullable
    PodInfo getPod(String namespace, String name);
}
