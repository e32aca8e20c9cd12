package io.ecslike.operator.webhook;

import io.ecslike.convert.NodeConverter;
import io.ecslike.kube.HttpEvictionClient;
import io.ecslike.kube.HttpPodClient;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.EvictionAdmissionHandler;
import io.ecslike.reconcile.ReconcileQueue;
import io.ecslike.reconcile.SchedulerCache;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Passes evictions to an {@link EvictionAdmissionHandler}. While this replica's caches are unusable, it reads the
 * service's tasks and their nodes from the API server for each request, so that a failed watch lets no eviction through.
 */
public final class EvictionReviewer {
    /** A cache that serves one request has no reconciler to notify. */
    private static final ReconcileQueue DISCARDING_QUEUE = new ReconcileQueue() {
        @Override
        public void enqueue(WorkloadKey key) {}

        @Override
        public void enqueueMatching(Predicate<WorkloadKey> filter) {}
    };

    private final KubernetesClient client;
    private final Set<String> watchedNamespaces;
    private final Supplier<Optional<EvictionAdmissionHandler>> cachedHandler;

    /**
     * Creates a reviewer for the pods in {@code watchedNamespaces}, or in all namespaces if that set is empty.
     *
     * @param cachedHandler returns the handler that reads this replica's caches, if they are usable
     */
    public EvictionReviewer(
            KubernetesClient client,
            Set<String> watchedNamespaces,
            Supplier<Optional<EvictionAdmissionHandler>> cachedHandler) {
        this.client = client;
        this.watchedNamespaces = watchedNamespaces;
        this.cachedHandler = cachedHandler;
    }

    /** Returns why the eviction is denied for now, or an empty result to allow it. Blocks on the API server. */
    public Optional<String> reviewEviction(EvictionRequest eviction) {
        boolean watched = watchedNamespaces.isEmpty() || watchedNamespaces.contains(eviction.namespace());
        if (!watched || eviction.annotations().containsKey(MetadataKeys.OPERATOR_EVICTION)) return Optional.empty();
        return cachedHandler
                .get()
                .orElseGet(() -> createLiveHandler(eviction))
                .reviewEviction(eviction.namespace(), eviction.podName(), eviction.dryRun());
    }

    private EvictionAdmissionHandler createLiveHandler(EvictionRequest eviction) {
        var evictionClient = new HttpEvictionClient(client);
        var cache = new SchedulerCache(DISCARDING_QUEUE, new SplittableRandom(), Set::of);
        PodInfo pod = new HttpPodClient(client).getPod(eviction.namespace(), eviction.podName());
        if (pod != null && pod.ownerKind() == PodInfo.OwnerKind.REPLICA) {
            List<PodInfo> tasks = evictionClient.listTasks(
                    WorkloadId.ofService(pod.namespace(), pod.asTask().service(), pod.ownerUid()));
            tasks.stream()
                    .map(PodInfo::node)
                    .filter(Objects::nonNull)
                    .distinct()
                    .map(name -> client.nodes().withName(name).get())
                    .filter(Objects::nonNull)
                    .map(NodeConverter::of)
                    .forEach(cache::updateNode);
            tasks.forEach(cache::updatePod);
        }
        return new EvictionAdmissionHandler(InstantSource.system(), cache, evictionClient);
    }
}
