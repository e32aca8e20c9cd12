package io.ecslike.cli.plan;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.documents.InputException;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.Action;
import io.ecslike.reconcile.StallCause;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.reconcile.SyncResult;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;

/**
 * Drives an {@link InMemoryOperator} until the cluster converges. Each step advances the clock by {@code TIME_STEP}, in
 * which started tasks become ready and stopped tasks are removed. No node is added, and no task fails.
 */
final class PlanSimulator {
    private static final Duration TIME_STEP = Duration.ofSeconds(1);

    /** The simulation ends when no task has started or stopped for this duration plus the longest service delay. */
    private static final Duration IDLE_TIMEOUT = Duration.ofHours(1);

    private final ClusterSnapshot snapshot;
    private final InMemoryOperator operator;
    private final InMemoryCluster cluster;
    private final IntConsumer progress;
    private final Map<WorkloadKey, SimulatedService> simulatedServices = new LinkedHashMap<>();
    private final Set<WorkloadKey> waitingDaemonServices = new LinkedHashSet<>();
    private final PriorityQueue<Timer> timers =
            new PriorityQueue<>(comparing(Timer::scheduledTime).thenComparing(Timer::key));
    private Instant lastChangeAt;
    private int changeCount;

    private record Timer(Instant scheduledTime, WorkloadKey key) {}

    /** Reports the number of starts and stops so far to {@code progress}. */
    PlanSimulator(ClusterSnapshot snapshot, Set<String> lostNodes, IntConsumer progress) {
        this.snapshot = snapshot;
        this.progress = progress;
        operator = new InMemoryOperator(snapshot, lostNodes);
        cluster = operator.getCluster();
        lastChangeAt = operator.getTime();
    }

    ClusterState getClusterState() {
        return cluster.getState();
    }

    /**
     * Returns the simulated services, in the order of the snapshot. A service that the operator cannot plan because it or
     * one of its policies is invalid is omitted.
     *
     * @param errorHandler called once for each service with a validation error; may throw to end the simulation
     */
    Map<WorkloadKey, SimulatedService> runSimulation(BiConsumer<EcsLikeService, InputException> errorHandler) {
        cluster.startUnmanagedDaemonSets();
        operator.drainQueue();
        for (EcsLikeService service : snapshot.getObjectStore().listObjects(EcsLikeService.class)) {
            if (!service.isMarkedForDeletion()) addService(service, errorHandler);
        }
        Duration idleTimeout = IDLE_TIMEOUT.plus(simulatedServices.values().stream()
                .map(SimulatedService::computeMaxDelay)
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO));
        while (true) {
            Duration idleTime = Duration.between(lastChangeAt, operator.getTime());
            if (idleTime.compareTo(idleTimeout) >= 0) return simulatedServices;
            // Services with waiting tasks requeue indefinitely, so the step grows exponentially while idle.
            Duration idleStep = Comparators.min(idleTime.multipliedBy(3), idleTimeout.minus(idleTime));
            runStep(cluster.hasPendingPods() ? TIME_STEP : Comparators.max(TIME_STEP, idleStep));
        }
    }

    private void addService(EcsLikeService service, BiConsumer<EcsLikeService, InputException> errorHandler) {
        EcsLikeService stored =
                operator.toStoredService(service, snapshot.isOffline() || snapshot.isFromFiles(service));
        var simulatedService = new SimulatedService(stored, cluster.getState());
        SyncResult.Completed result = operator.syncService(stored);
        StallCause stallCause = result.report().stallCause();
        if (stallCause != null && stallCause.validationError() != null) {
            errorHandler.accept(service, snapshot.toInputException(service, stallCause.validationError()));
            if (result.report() instanceof StatusReport.Suspended) return;
        }
        simulatedServices.put(simulatedService.id.key(), simulatedService);
        recordResult(simulatedService, result);
    }

    private void runStep(Duration step) {
        if (cluster.hasPendingPods()) waitingDaemonServices.forEach(operator::enqueue);
        operator.advanceTime(step);
        while (!timers.isEmpty() && !timers.element().scheduledTime.isAfter(operator.getTime())) {
            Timer timer = timers.remove();
            if (timer.scheduledTime.equals(
                    requireNonNull(simulatedServices.get(timer.key)).getRequeueTime())) {
                operator.enqueue(timer.key);
            }
        }
        operator.runPeriodicWork();
        for (WorkloadKey key : operator.drainQueue()) {
            SimulatedService simulatedService = simulatedServices.get(key);
            if (simulatedService != null) {
                recordResult(simulatedService, operator.syncService(simulatedService.resource));
            }
        }
    }

    private void recordResult(SimulatedService simulatedService, SyncResult.Completed result) {
        WorkloadKey key = simulatedService.id.key();
        List<Action> actions = new ArrayList<>();
        if (result.report() instanceof StatusReport.Planned planned) {
            actions.addAll(planned.execution().listAcceptedActions());
            actions.addAll(cluster.runDaemonSet(planned, operator.getTime()));
        }
        simulatedService.recordResult(result, actions);
        for (Action action : actions) {
            if (action.pod().node() != null && !(action instanceof Action.PatchPod)) {
                lastChangeAt = operator.getTime();
                changeCount++;
            }
        }
        // The planner does not requeue a DAEMON service when capacity is freed; in a real cluster kube-scheduler
        // retries its pods.
        if (simulatedService.isMissingDaemonTasks()) waitingDaemonServices.add(key);
        else waitingDaemonServices.remove(key);
        Instant requeueAt = result.requeueAt();
        if (requeueAt != null) timers.add(new Timer(requeueAt, key));
        if (lastChangeAt.equals(operator.getTime())) progress.accept(changeCount);
    }
}
