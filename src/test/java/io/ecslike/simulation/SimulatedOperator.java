package io.ecslike.simulation;

import io.ecslike.api.EcsLikeService;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.EvictionAdmissionHandler;
import io.ecslike.reconcile.PlanExecutor;
import io.ecslike.reconcile.ReconcileQueue;
import io.ecslike.reconcile.RulesCache;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.ServiceStates;
import io.ecslike.reconcile.ServiceSyncer;
import io.ecslike.reconcile.SpotMarketIndex;
import io.ecslike.reconcile.SyncResult;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** One operator process: the production reconcile loop on the virtual clock, with a work queue in place of the SDK's. */
final class SimulatedOperator implements ReconcileQueue {
    private static final Duration STATUS_RETRY_DELAY = Duration.ofSeconds(1);
    private static final long PERIODIC_WORK_INTERVAL_MILLIS = 2000;

    final SchedulerCache schedulerCache;
    final RulesCache rulesCache = new RulesCache(this, new SpotMarketIndex());
    final EvictionAdmissionHandler evictionHandler;

    private final Simulation simulation;
    private final VirtualClock clock;
    private final FakeApiClient client;
    private final ServiceSyncer syncer;
    private final Map<String, Instant> reconcileTimeByService = new HashMap<>();
    private boolean terminated;

    SimulatedOperator(Simulation simulation) {
        this.simulation = simulation;
        clock = simulation.clock;
        client = new FakeApiClient(simulation);
        schedulerCache = new SchedulerCache(this, new SplittableRandom(simulation.random.nextLong()), Set::of);
        syncer = new ServiceSyncer(
                clock,
                () -> simulation.faults.watchFailure,
                schedulerCache,
                rulesCache,
                new PlanExecutor(clock, schedulerCache, client, client, 32),
                new ServiceStates(client, client, client));
        evictionHandler = new EvictionAdmissionHandler(clock, schedulerCache, client);
        schedulePeriodicWork();
    }

    void terminate() {
        terminated = true;
        client.disconnect();
    }

    @Override
    public void enqueue(WorkloadKey key) {
        scheduleReconcile(key.name(), clock.instant().plusMillis(1));
    }

    @Override
    public void enqueueMatching(Predicate<WorkloadKey> filter) {
        simulation.resources.services.keySet().stream()
                .map(name -> WorkloadKey.ofService(FakeResourceStore.NAMESPACE, name))
                .filter(filter)
                .forEach(this::enqueue);
    }

    private void schedulePeriodicWork() {
        clock.scheduleAfter(PERIODIC_WORK_INTERVAL_MILLIS, () -> {
            if (terminated) return;
            syncer.runPeriodicWork();
            schedulePeriodicWork();
        });
    }

    private void scheduleReconcile(String name, Instant time) {
        Instant scheduledTime = reconcileTimeByService.get(name);
        if (scheduledTime != null && !scheduledTime.isAfter(time)) return;
        reconcileTimeByService.put(name, time);
        clock.scheduleAt(time, () -> {
            if (!terminated && reconcileTimeByService.remove(name, time)) reconcileService(name);
        });
    }

    private void reconcileService(String name) {
        EcsLikeService resource = simulation.resources.services.get(name);
        if (resource == null) return;
        simulation.invariantChecker.recordPlanStart();
        SyncResult result = syncer.syncService(resource);
        if (terminated) return;
        Instant requeueAt = result.requeueAt();
        if (result instanceof SyncResult.Completed completed) {
            simulation.recordReport(name, completed.report());
            if (completed.statusUpdate().error() != null) {
                requeueAt = clock.instant().plus(STATUS_RETRY_DELAY);
            }
        }
        if (requeueAt != null) scheduleReconcile(name, requeueAt);
    }
}
