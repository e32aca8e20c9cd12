package io.ecslike.cli.plan;

import io.ecslike.api.EcsLikeService;
import io.ecslike.aws.InstanceTypes;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.ObjectStore;
import io.ecslike.documents.InputException;
import io.ecslike.model.WorkloadKey;
import io.ecslike.planner.PlacementExplanation;
import io.ecslike.reconcile.PlanExecutor;
import io.ecslike.reconcile.ReconcileQueue;
import io.ecslike.reconcile.RulesCache;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.ServiceSyncer;
import io.ecslike.reconcile.SpotMarketIndex;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.reconcile.SyncResult;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** The operator's {@link ServiceSyncer} and caches, on a virtual clock and with an {@link InMemoryCluster} as its API server. */
public final class InMemoryOperator implements ReconcileQueue {
    /** A fixed seed makes the result deterministic, even with the strategy {@code random}. */
    private static final long RANDOM_SEED = 1;

    private final ClusterSnapshot snapshot;
    private final SchedulerCache schedulerCache;
    private final InMemoryCluster cluster;
    private final ServiceSyncer syncer;
    private final Set<WorkloadKey> queue = new LinkedHashSet<>();
    private Instant now;

    /** The pods of {@code lostNodes} remain, so that the planner detects the node loss. */
    public InMemoryOperator(ClusterSnapshot snapshot, Set<String> lostNodes) {
        this.snapshot = snapshot;
        now = snapshot.getTimestamp();
        schedulerCache = new SchedulerCache(this, new SplittableRandom(RANDOM_SEED), InstanceTypes::getKnownTypes);
        var rulesCache = new RulesCache(this, new SpotMarketIndex());
        snapshot.loadRules(rulesCache, schedulerCache);
        cluster = new InMemoryCluster(snapshot, lostNodes, schedulerCache);
        InstantSource clock = this::getTime;
        syncer = new ServiceSyncer(
                clock,
                () -> null,
                schedulerCache,
                rulesCache,
                new PlanExecutor(clock, schedulerCache, cluster, cluster, 1),
                snapshot.createServiceStates());
        queue.clear();
    }

    /**
     * Returns {@code service} as the API server would store it.
     *
     * @param forceDryRun whether to advance the generation, which makes the loop check the spec with a dry run
     */
    public EcsLikeService toStoredService(EcsLikeService service, boolean forceDryRun) {
        if (service.getSpec() == null) {
            throw snapshot.toInputException(service, new InvalidSpecException("spec", "is required"));
        }
        long observedGeneration =
                service.getStatus() == null ? 0 : service.getStatus().observedGeneration();
        Long generation = service.getMetadata().getGeneration();
        if (generation != null && (!forceDryRun || generation > observedGeneration)) return service;

        var metadata = new ObjectMeta();
        metadata.setNamespace(service.getMetadata().getNamespace());
        metadata.setName(service.getMetadata().getName());
        metadata.setUid(service.getMetadata().getUid());
        metadata.setGeneration(observedGeneration + 1);
        var stored = new EcsLikeService();
        stored.setMetadata(metadata);
        stored.setSpec(service.getSpec());
        stored.setStatus(service.getStatus());
        return stored;
    }

    /**
     * Reconciles a result of {@link #toStoredService}. The clock must advance between two calls for one service.
     *
     * @throws InputException if a read from the live cluster fails
     */
    public SyncResult.Completed syncService(EcsLikeService service) {
        if (!(syncer.syncService(service) instanceof SyncResult.Completed result)) {
            throw new IllegalStateException(ObjectStore.getKey(service) + " has unconfirmed writes");
        }
        if (result.report() instanceof StatusReport.Failed failed) {
            throw new InputException(failed.error().message());
        }
        return result;
    }

    public PlacementExplanation explainPlacement(StatusReport.Planned report) {
        return schedulerCache.explainPlacement(report.service(), report.plan().persistedState(), now);
    }

    public InMemoryCluster getCluster() {
        return cluster;
    }

    @Override
    public void enqueue(WorkloadKey key) {
        queue.add(key);
    }

    /** Only rule and zone changes enqueue by filter, and those precede the first reconcile of every service. */
    @Override
    public void enqueueMatching(Predicate<WorkloadKey> filter) {}

    Instant getTime() {
        return now;
    }

    /** Advances the clock, and delivers the watch events that confirm all writes so far. */
    void advanceTime(Duration step) {
        now = now.plus(step);
        cluster.advancePods(now);
    }

    void runPeriodicWork() {
        syncer.runPeriodicWork();
    }

    /** Removes and returns the enqueued keys, in order. */
    List<WorkloadKey> drainQueue() {
        List<WorkloadKey> keys = List.copyOf(queue);
        queue.clear();
        return keys;
    }
}
