package io.ecslike.reconcile;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.util.Objects.requireNonNull;

import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Executes plans. All services share a bounded number of pod writes in flight, in first-come order. */
public final class PlanExecutor {
    private static final int HTTP_UNPROCESSABLE_ENTITY = 422;
    private static final int HTTP_TOO_MANY_REQUESTS = 429;

    /** A write whose response was lost may still be in progress, so it is verified by a read only after this delay. */
    private static final Duration UNKNOWN_RESULT_DELAY = Duration.ofSeconds(3);

    /** An accepted write that the watch has not confirmed by then may have been reverted while the watch was down. */
    private static final Duration CONFIRMATION_TIMEOUT = Duration.ofSeconds(30);

    private final InstantSource clock;
    private final SchedulerCache schedulerCache;
    private final PodClient podClient;
    private final DaemonSetClient daemonSetClient;
    private final Semaphore writePermits;

    /**
     * A plan after its execution.
     *
     * @param plan with the persisted state that follows from the writes that succeeded
     * @param stallCause set if the DaemonSet is denied
     */
    record AppliedPlan(
            Plan plan,
            ExecutionResult execution,
            @Nullable StallCause stallCause,
            @Nullable ReconcileError error) {}

    public PlanExecutor(
            InstantSource clock,
            SchedulerCache schedulerCache,
            PodClient podClient,
            DaemonSetClient daemonSetClient,
            int maxWritesInFlight) {
        this.clock = clock;
        this.schedulerCache = schedulerCache;
        this.podClient = podClient;
        this.daemonSetClient = daemonSetClient;
        writePermits = new Semaphore(maxWritesInFlight, true);
    }

    /**
     * Writes the DaemonSet, if the plan has one, then creates, binds and patches pods, then stops pods. No task is
     * stopped for a deployment if its replacement could not be written.
     */
    AppliedPlan executePlan(PlannedService planned) {
        try {
            if (!applyDaemonSet(planned)) return skipPodWrites(planned, StallCause.NAME_TAKEN, null);
        } catch (ApiException e) {
            if (e.getResult().code() == HTTP_UNPROCESSABLE_ENTITY) {
                return skipPodWrites(
                        planned, StallCause.ofRejectedTemplate(e.getResult().message()), null);
            }
            var error = new ReconcileError(ReconcileError.DAEMON_SET_WRITE_FAILED, e.getMessage());
            return skipPodWrites(
                    planned, e.getResult().isDenied() ? new StallCause(error.reason(), error.message()) : null, error);
        } catch (RuntimeException e) {
            schedulerCache.discardPlan(planned.service(), planned.plan());
            throw e;
        }
        Map<Boolean, List<Action>> actionsByIsStop =
                planned.plan().actions().stream().collect(Collectors.partitioningBy(Action.StopPod.class::isInstance));
        WriteBatch batch = new WriteBatch(podClient.createWriter(planned));
        batch.sendWrites(requireNonNull(actionsByIsStop.get(false)));
        batch.sendWrites(requireNonNull(actionsByIsStop.get(true)));
        ExecutionResult result = new ExecutionResult(batch.accepted, batch.failed);
        Plan plan = schedulerCache.recordResult(planned.service(), planned.plan(), result, clock.instant());
        return new AppliedPlan(plan, result, null, findFailedWrite(result));
    }

    /** Reads the pods of the pending writes that are overdue. Returns whether no write of the workload is still pending. */
    boolean verifyPendingWrites(WorkloadId id) {
        for (Action action : schedulerCache.listWritesToVerify(id.key(), clock.instant())) {
            PodInfo livePod = podClient.getPod(id.namespace(), action.pod().name());
            boolean applied = action instanceof Action.CreatePod
                    ? livePod != null && livePod.ownerUid().equals(action.pod().ownerUid())
                    : livePod == null || action.isObservedIn(livePod);
            if (applied) {
                schedulerCache.scheduleVerification(action, clock.instant().plus(CONFIRMATION_TIMEOUT));
            } else {
                schedulerCache.forgetAction(action);
            }
        }
        return !schedulerCache.hasPendingWrites(id.key());
    }

    private boolean applyDaemonSet(PlannedService planned) {
        Plan.DesiredDaemonSet desired = planned.plan().daemonSet();
        PodFactory podFactory = desired == null ? null : planned.podFactories().get(desired.revision());
        return desired == null
                || podFactory == null
                || daemonSetClient.applyDaemonSet(planned.service().id(), podFactory, desired.selector());
    }

    private AppliedPlan skipPodWrites(
            PlannedService planned, @Nullable StallCause stallCause, @Nullable ReconcileError error) {
        schedulerCache.discardPlan(planned.service(), planned.plan());
        return new AppliedPlan(planned.plan(), new ExecutionResult(List.of(), List.of()), stallCause, error);
    }

    /** Rejected creates and evictions are left out: the planner backs off from them and reports them as notices. */
    private static @Nullable ReconcileError findFailedWrite(ExecutionResult result) {
        return result.failed().stream()
                .filter(write -> !write.isStaleCache())
                .filter(write -> !(write.action() instanceof Action.CreatePod) && !isEviction(write.action()))
                .findFirst()
                .map(write -> new ReconcileError(
                        ReconcileError.POD_WRITE_FAILED,
                        "Cannot write pod " + write.action().pod().name() + ": "
                                + write.result().message()))
                .orElse(null);
    }

    private static boolean isEviction(Action action) {
        return action instanceof Action.StopPod stop && stop.evict();
    }

    private record Response(Action action, ApiResult result, Instant completedAt) {}

    /** The pod writes of one plan. */
    private final class WriteBatch {
        final List<ExecutionResult.AcceptedWrite> accepted = new ArrayList<>();
        final List<ExecutionResult.FailedWrite> failed = new ArrayList<>();

        private final PodClient.PodWriter writer;
        private volatile boolean createFailed;
        private volatile boolean serverUnavailable;

        WriteBatch(PodClient.PodWriter writer) {
            this.writer = writer;
        }

        /** Returns when every response has arrived. */
        void sendWrites(List<Action> actions) {
            List<CompletableFuture<Response>> responses = new ArrayList<>();
            for (Action action : actions) {
                writePermits.acquireUninterruptibly();
                if (shouldSkipAction(action)) {
                    writePermits.release();
                    schedulerCache.forgetAction(action);
                } else {
                    responses.add(sendWrite(action));
                }
            }
            responses.forEach(response -> handleResponse(response.join()));
        }

        private boolean shouldSkipAction(Action action) {
            boolean dependsOnCreates = action instanceof Action.CreatePod
                    || (action instanceof Action.StopPod stop && stop.reason() == ActionReason.DEPLOYMENT);
            return serverUnavailable || (createFailed && dependsOnCreates);
        }

        private CompletableFuture<Response> sendWrite(Action action) {
            CompletableFuture<ApiResult> pendingResult;
            try {
                pendingResult = writer.writePod(action);
            } catch (RuntimeException e) {
                pendingResult = CompletableFuture.completedFuture(new ApiResult(ApiResult.NO_RESPONSE, e.toString()));
            }
            return pendingResult.thenApply(result -> {
                if (!result.isSuccess() && !isEviction(action)) {
                    if (action instanceof Action.CreatePod && result.code() != HTTP_CONFLICT) createFailed = true;
                    if (result.code() == ApiResult.NO_RESPONSE || result.code() == HTTP_TOO_MANY_REQUESTS) {
                        serverUnavailable = true;
                    }
                }
                writePermits.release();
                return new Response(action, result, clock.instant());
            });
        }

        private void handleResponse(Response response) {
            Action action = response.action();
            ApiResult result = response.result();
            Instant now = clock.instant();
            if (result.isSuccess()) {
                accepted.add(new ExecutionResult.AcceptedWrite(action, response.completedAt()));
                schedulerCache.scheduleVerification(action, now.plus(CONFIRMATION_TIMEOUT));
                return;
            }
            var write = new ExecutionResult.FailedWrite(action, result);
            failed.add(write);
            if (write.isStaleCache()) schedulerCache.scheduleVerification(action, now);
            else if (result.isOutcomeUnknown()) {
                schedulerCache.scheduleVerification(action, now.plus(UNKNOWN_RESULT_DELAY));
            } else {
                schedulerCache.forgetAction(action);
            }
        }
    }
}
