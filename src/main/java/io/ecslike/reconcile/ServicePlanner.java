package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.Workload;
import io.ecslike.podtemplate.Revision;
import io.ecslike.validation.InvalidSpecException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans one service for one reconcile, from templates that a recent dry run has verified. */
final class ServicePlanner {
    private final InstantSource clock;
    private final SchedulerCache schedulerCache;
    private final RulesCache rulesCache;
    private final ServiceState state;
    private final EcsLikeService resource;
    private final ResolvedSpec spec;

    /** The revisions whose dry run this reconcile has attempted. */
    private final Set<String> dryRunHashes = new HashSet<>();

    /** The transient dry run errors that are not yet recorded in the planner, by revision hash. */
    private final Map<String, ApiResult> dryRunErrors = new HashMap<>();

    ServicePlanner(
            InstantSource clock,
            SchedulerCache schedulerCache,
            RulesCache rulesCache,
            ServiceState state,
            EcsLikeService resource,
            ResolvedSpec spec) {
        this.clock = clock;
        this.schedulerCache = schedulerCache;
        this.rulesCache = rulesCache;
        this.state = state;
        this.resource = resource;
        this.spec = spec;
    }

    /** Loads the templates of all revisions in use. Returns why the spec's revision cannot be deployed, or null. */
    @Nullable
    StallCause prepareTemplates() {
        String hash = spec.revision().getHash();
        Collection<Revision> revisions = state.revisions.retainRevisions(spec.revision(), listRevisionsInUse());
        InvalidSpecException renderError = state.templates.retainTemplates(resource, spec, revisions);
        if (renderError != null) return StallCause.ofInvalidSpec(renderError);
        boolean verified = state.statusWriter.hasObservedGeneration(spec.generation())
                && hash.equals(state.findDeployedRevision())
                && state.templates.findRejection(hash) == null;
        if (!verified) refreshDryRun(hash);
        return state.templates.findRejection(hash);
    }

    /**
     * Plans the service towards {@code revision} and assumes the actions. Dry runs are made only for the revisions that
     * the plan depends on, outside the cache's lock; if one changes a template, the plan is discarded and made again.
     */
    PlannedService planService(String revision) {
        while (true) {
            PlannedService planned = planAndAssume(revision);
            boolean valid = false;
            try {
                valid = verifyTemplates(planned);
                if (valid) return planned;
            } finally {
                if (!valid) schedulerCache.discardPlan(planned.service(), planned.plan());
            }
        }
    }

    /** Returns false if a dry run failed or changed a template. Each revision is tried once, so replanning ends. */
    private boolean verifyTemplates(PlannedService planned) {
        Set<String> unverified = listRevisionsToVerify(planned);
        if (unverified.isEmpty()) return true;
        unverified.forEach(this::refreshDryRun);
        return dryRunErrors.isEmpty() && planned.service().templates().equals(state.templates.getUsableTemplates());
    }

    private PlannedService planAndAssume(String revision) {
        dryRunErrors.keySet().forEach(this::adoptRequestsOfWaitingPod);
        Workload service = PodFactory.toWorkload(
                resource, spec.rules(), rulesCache::getPrices, revision, state.templates.getUsableTemplates());
        dryRunErrors.forEach((hash, error) -> schedulerCache.recordDryRunError(service, hash, error, clock.instant()));
        dryRunErrors.clear();
        Plan plan = schedulerCache.planAndAssume(service, state.persistedState, clock.instant());
        return new PlannedService(service, plan, state.templates.getPodFactories());
    }

    /** A running task is stopped for a deployment or a constraint only if its replacement is known to be admitted. */
    private Set<String> listRevisionsToVerify(PlannedService planned) {
        Plan plan = planned.plan();
        String target = plan.getDeployment().getTargetRevision();
        Set<String> hashes = new HashSet<>();
        for (Action action : plan.actions()) {
            switch (action) {
                case Action.CreatePod _, Action.BindPod _ ->
                    hashes.add(action.pod().asTask().revision());
                case Action.StopPod stop
                when stop.reason() == ActionReason.DEPLOYMENT || stop.reason() == ActionReason.CONSTRAINT ->
                    hashes.add(target);
                case Action.StopPod _, Action.PatchPod _ -> {}
            }
        }
        boolean daemonIsDeploying = planned.service() instanceof DaemonService
                && plan.getDeployment().state() == DeploymentState.RolloutState.IN_PROGRESS;
        if (daemonIsDeploying || plan.diagnosis() != null || state.templates.findRejection(target) != null) {
            hashes.add(target);
        }
        Instant now = clock.instant();
        hashes.removeIf(hash -> !state.templates.needsDryRun(hash, now) || dryRunHashes.contains(hash));
        return hashes;
    }

    private void refreshDryRun(String hash) {
        dryRunHashes.add(hash);
        ApiResult error = state.templates.refreshDryRun(hash, clock.instant());
        if (error != null) dryRunErrors.put(hash, error);
    }

    /**
     * Waiting pods can be bound without a dry run, for example when they fill the quota. They show what admission adds.
     * Must not run while a plan is assumed, because the pods that it binds no longer appear as waiting.
     */
    private void adoptRequestsOfWaitingPod(String hash) {
        schedulerCache.listTasks(state.id, PodInfo.OwnerKind.REPLICA).stream()
                .filter(pod -> pod.getBinding() == BindingState.WAITING
                        && pod.asTask().revision().equals(hash))
                .findFirst()
                .ifPresent(state.templates::adoptRequests);
    }

    private Set<String> listRevisionsInUse() {
        Set<String> hashes =
                new HashSet<>(schedulerCache.listTaskRevisions(state.id, PodFactory.getPodOwnerKind(resource)));
        hashes.add(spec.revision().getHash());
        DeploymentState deployment = state.persistedState.deployment();
        if (deployment != null) hashes.addAll(List.of(deployment.revision(), deployment.lastGoodRevision()));
        hashes.remove("");
        return hashes;
    }
}
