package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.InvalidPolicyException;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.TaskCounts;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.reconcile.SyncResult.StatusUpdate;
import io.ecslike.validation.InvalidSpecException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The reconcile loop for EcsLikeServices. The operator, {@code ecslike plan} and the simulation all run it, each with
 * its own clock and clients. One reconcile:
 *
 * <ol>
 *   <li>waits until the watches are up and have confirmed the service's earlier writes;
 *   <li>resolves the spec against the policies ({@link RulesCache});
 *   <li>plans and assumes pod writes ({@link ServicePlanner}, {@link SchedulerCache});
 *   <li>executes the plan outside the cache's lock ({@link PlanExecutor});
 *   <li>stores the revision ({@link RevisionHistory}) and writes the status ({@link StatusWriter}), also after a failure.
 * </ol>
 *
 * <p>Different services may be synced concurrently. Calls for one service must not overlap.
 */
public final class ServiceSyncer {
    /** While a write is unconfirmed or has failed, or a watch is down. */
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

    /** After a {@link ReconcileError}, whose end no event announces. */
    private static final Duration ERROR_RETRY_INTERVAL = Duration.ofSeconds(5);

    /** While a service is stalled. No event announces that admission has started to accept its pods. */
    private static final Duration STALL_RECHECK_INTERVAL = Duration.ofSeconds(30);

    /** A shorter watch failure is not reported in status: every restart of an API server causes one. */
    private static final Duration WATCH_FAILURE_GRACE_PERIOD = Duration.ofSeconds(15);

    private final InstantSource clock;
    private final WatchHealth watchHealth;
    private final SchedulerCache schedulerCache;
    private final RulesCache rulesCache;
    private final PlanExecutor planExecutor;
    private final ServiceStates states;

    public ServiceSyncer(
            InstantSource clock,
            WatchHealth watchHealth,
            SchedulerCache schedulerCache,
            RulesCache rulesCache,
            PlanExecutor planExecutor,
            ServiceStates states) {
        this.clock = clock;
        this.watchHealth = watchHealth;
        this.schedulerCache = schedulerCache;
        this.rulesCache = rulesCache;
        this.planExecutor = planExecutor;
        this.states = states;
    }

    public SyncResult syncService(EcsLikeService resource) {
        WorkloadId id = PodFactory.getWorkloadId(resource);
        if (states.hasOtherUid(id)) forgetService(id.key());
        ServiceState state = states.getOrCreateState(resource);

        StatusReport report;
        try {
            report = reconcile(state, resource);
        } catch (RuntimeException e) {
            var error = new ReconcileError(ReconcileError.UNEXPECTED_ERROR, e.toString());
            state.statusWriter.updateStatus(reportFailure(resource, error), resource, clock.instant());
            throw e;
        }
        if (report == null) return new SyncResult.Deferred(clock.instant().plus(RETRY_INTERVAL));

        StatusUpdate update = state.statusWriter.updateStatus(report, resource, clock.instant());
        if (report instanceof StatusReport.Planned planned) {
            state.advancePersistedState(planned.plan().persistedState(), update.error() == null);
        }
        return new SyncResult.Completed(report, update, computeRequeueTime(report, update));
    }

    /** Drops the state of a deleted service. There is no finalizer: the garbage collector deletes its pods. */
    public void forgetService(WorkloadKey key) {
        states.removeState(key);
        rulesCache.forgetService(key);
        schedulerCache.forgetWorkload(key);
    }

    /** Runs the work that no event triggers: timeouts of reservations, the move budget and consolidation. */
    public void runPeriodicWork() {
        if (watchHealth.findWatchFailure() == null) schedulerCache.runPeriodicWork(clock.instant());
    }

    /** Returns null if the caches are not current and there is nothing to report. */
    private @Nullable StatusReport reconcile(ServiceState state, EcsLikeService resource) {
        WatchHealth.WatchFailure watchFailure = watchHealth.findWatchFailure();
        if (watchFailure != null) return reportWatchFailure(resource, watchFailure);
        try {
            if (!planExecutor.verifyPendingWrites(state.id)) return null;
            ResolvedSpec spec;
            try {
                spec = rulesCache.resolveSpec(state.id.key(), resource, state.resolvedSpec);
            } catch (InvalidSpecException e) {
                return maintainDeployedRevision(state, resource, StallCause.ofInvalidSpec(e));
            } catch (InvalidPolicyException e) {
                return maintainDeployedRevision(state, resource, StallCause.ofInvalidPolicy(e));
            }
            state.resolvedSpec = spec;
            return spec == null ? null : planAndExecute(state, resource, spec, null);
        } catch (ApiException e) {
            return reportFailure(resource, new ReconcileError(ReconcileError.READ_FAILED, e.getMessage()));
        }
    }

    /** Fails static: while the spec or a policy is invalid, the deployed revision keeps running under the last valid rules. */
    private StatusReport maintainDeployedRevision(ServiceState state, EcsLikeService resource, StallCause cause) {
        EffectiveRules rules = state.findLastValidRules();
        String hash = state.findDeployedRevision();
        Revision revision = hash == null ? null : state.revisions.findRevision(hash);
        ResolvedSpec spec = rules == null || revision == null
                ? null
                : rulesCache.resolveLastValidSpec(state.id.key(), resource, rules, revision);
        if (spec == null) {
            return suspendService(resource, cause.withNote("No task is started or stopped until this is fixed."));
        }
        state.resolvedSpec = spec;
        return planAndExecute(
                state, resource, spec, cause.withNote("The deployed revision keeps running under status.rules."));
    }

    /** {@code resolveError} is set if {@code spec} stands in for an invalid one. */
    private StatusReport planAndExecute(
            ServiceState state, EcsLikeService resource, ResolvedSpec spec, @Nullable StallCause resolveError) {
        var planner = new ServicePlanner(clock, schedulerCache, rulesCache, state, resource, spec);
        StallCause stallCause = planner.prepareTemplates();
        String revision = spec.revision().getHash();
        if (stallCause == null) {
            state.revisions.markDeployed(revision, spec.generation());
        } else {
            // The spec's revision yields no pod, so the deployed revision continues to be maintained.
            revision = state.findDeployedRevision();
            if (revision == null) return suspendService(resource, stallCause);
        }
        PlannedService planned = planner.planService(revision);

        PlanExecutor.AppliedPlan applied = planExecutor.executePlan(planned);
        // After the pod writes, which it would delay, and before the status, which names the revision.
        ReconcileError revisionError = saveRevisions(state);

        String target = applied.plan().getDeployment().getTargetRevision();
        if (resolveError != null) stallCause = resolveError;
        if (stallCause == null) stallCause = applied.stallCause();
        if (stallCause == null) stallCause = state.templates.findRejection(target);
        PodFactory podFactory = planned.podFactories().get(target);
        if (stallCause == null && podFactory == null) stallCause = StallCause.ofMissingRevision(target);
        return new StatusReport.Planned(
                planned.service(),
                applied.plan(),
                applied.execution(),
                schedulerCache.countTasks(planned.service(), clock.instant()),
                stallCause,
                revisionError != null ? revisionError : applied.error(),
                rulesCache.findMarket(spec.rules()),
                podFactory == null ? List.of() : podFactory.listIgnoredPreferences());
    }

    private static @Nullable ReconcileError saveRevisions(ServiceState state) {
        try {
            state.revisions.saveRevisions();
        } catch (ApiException e) {
            return new ReconcileError(
                    ReconcileError.REVISION_WRITE_FAILED,
                    e.getMessage()
                            + ". If the operator restarts before it is stored, a later deployment cannot roll back to it.");
        }
        try {
            state.revisions.pruneRevisions();
            return null;
        } catch (ApiException e) {
            return new ReconcileError(ReconcileError.REVISION_WRITE_FAILED, e.getMessage());
        }
    }

    private StatusReport suspendService(EcsLikeService resource, StallCause cause) {
        schedulerCache.forgetPlanningState(PodFactory.getWorkloadId(resource).key());
        TaskCounts counts = countTasksWithoutRules(resource);
        return new StatusReport.Suspended(getDesiredCount(resource, counts), counts, cause);
    }

    private @Nullable StatusReport reportWatchFailure(EcsLikeService resource, WatchHealth.WatchFailure failure) {
        if (failure.since().plus(WATCH_FAILURE_GRACE_PERIOD).isAfter(clock.instant())) return null;
        String message = "The watch of %s is down, so no task is placed or stopped: %s"
                .formatted(failure.resource(), failure.message());
        return reportFailure(resource, new ReconcileError(ReconcileError.WATCH_FAILED, message));
    }

    private StatusReport reportFailure(EcsLikeService resource, ReconcileError error) {
        schedulerCache.cancelMoveRequests(PodFactory.getWorkloadId(resource).key());
        TaskCounts counts = countTasksWithoutRules(resource);
        return new StatusReport.Failed(getDesiredCount(resource, counts), counts, error);
    }

    private TaskCounts countTasksWithoutRules(EcsLikeService resource) {
        return schedulerCache.countTasks(
                PodFactory.getWorkloadId(resource), PodFactory.getPodOwnerKind(resource), clock.instant());
    }

    /** Without a plan, a daemon's eligible nodes are unknown, so its existing tasks are counted instead. */
    private static int getDesiredCount(EcsLikeService resource, TaskCounts counts) {
        return resource.getSpec().isDaemon()
                ? counts.running() + counts.pending()
                : resource.getSpec().desiredCountOrDefault();
    }

    private @Nullable Instant computeRequeueTime(StatusReport report, StatusUpdate update) {
        Duration delay = switch (report) {
            case StatusReport.Planned planned -> computeRetryDelay(planned);
            case StatusReport.Suspended _ -> STALL_RECHECK_INTERVAL;
            case StatusReport.Failed _ -> ERROR_RETRY_INTERVAL;
        };
        return Stream.of(
                        delay == null ? null : clock.instant().plus(delay),
                        report instanceof StatusReport.Planned planned
                                ? planned.plan().requeueTime()
                                : null,
                        update.deferredUntil())
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    private @Nullable Duration computeRetryDelay(StatusReport.Planned report) {
        boolean unfinished =
                report.execution().accepted().size() < report.plan().actions().size()
                        || schedulerCache.hasPendingWrites(report.service().id().key());
        if (unfinished) return RETRY_INTERVAL;
        if (report.error() != null) return ERROR_RETRY_INTERVAL;
        return report.stallCause() != null ? STALL_RECHECK_INTERVAL : null;
    }
}
