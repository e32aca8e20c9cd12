package io.ecslike.simulation;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.RolloutStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.InvalidPolicyException;
import io.ecslike.convert.RulesStatusConverter;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.validation.InvalidSpecException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Checks the order of dry runs, pod writes and status writes, and that the final status describes the cluster. */
final class ReconcileLoopChecker {
    private static final Duration MAX_DRY_RUN_AGE = Duration.ofSeconds(10);

    private final Simulation simulation;
    private final Map<Map<String, String>, DryRun> dryRunsByPodLabels = new HashMap<>();
    private final Set<RolledBackRevision> recordedRollbacks = new HashSet<>();

    private record DryRun(Instant time, Resources requests) {}

    private record RolledBackRevision(WorkloadId service, String revision, String startedAt) {}

    ReconcileLoopChecker(Simulation simulation) {
        this.simulation = simulation;
    }

    void recordDryRun(RevisionTemplate template) {
        dryRunsByPodLabels.put(
                template.requirements().labels(),
                new DryRun(simulation.clock.instant(), template.requirements().requests()));
    }

    void checkPodWrite(Workload service, Plan plan, Action action) {
        String name = service.id().name();
        assertInvariant(simulation.faults.watchFailure == null, name, "writes a pod while a watch is down");
        DeploymentState deployment = plan.getDeployment();
        assertInvariant(
                deployment.state() != DeploymentState.RolloutState.ROLLED_BACK
                        || recordedRollbacks.contains(new RolledBackRevision(
                                service.id(),
                                deployment.revision(),
                                deployment.startedAt().toString())),
                name,
                "acts on a rollback that its status has not recorded");
        if (action instanceof Action.CreatePod) {
            DryRun dryRun = dryRunsByPodLabels.get(action.pod().labels());
            assertInvariant(
                    dryRun != null && !dryRun.time().plus(MAX_DRY_RUN_AGE).isBefore(simulation.clock.instant()),
                    name,
                    "creates a pod without a recent dry run");
            assertInvariant(
                    dryRun.requests().equals(action.pod().reservation().requests()),
                    name,
                    "does not reserve the requests of the admitted pod");
        }
    }

    void checkPruning(WorkloadId service, Set<String> hashesInUse) {
        ServiceStatus status = simulation.getStatus(service.name());
        String lastGood = status == null || status.rollout() == null
                ? null
                : status.rollout().lastGoodRevision();
        assertInvariant(
                lastGood == null
                        || hashesInUse.contains(lastGood)
                        || !simulation.resources.revisions.contains(service, lastGood),
                service.name(),
                "prunes status.rollout.lastGoodRevision");
    }

    void checkStatusWrite(WorkloadId service, ServiceStatus status) {
        RolloutStatus rollout = status.rollout();
        if (rollout != null && rollout.state() == RolloutStatus.State.ROLLED_BACK) {
            recordedRollbacks.add(new RolledBackRevision(service, rollout.revision(), rollout.startedAt()));
        }
        assertInvariant(
                !isTrue(status, "Ready") || status.healthyCount() >= status.desiredCount(),
                service.name(),
                "is Ready with fewer healthy tasks than desiredCount");
    }

    private void checkRulesRoundTrip(Workload service) {
        EffectiveRules restored =
                RulesStatusConverter.toRules(RulesStatusConverter.toStatus(service.rules(), Duration.ZERO));
        assertInvariant(
                service.rules().equals(restored), service.id().name(), "has rules that status.rules does not restore");
    }

    /** For a service in a stable cluster without faults. */
    void checkFinalStatus(EcsLikeService resource) {
        String name = resource.getMetadata().getName();
        ServiceStatus status = resource.getStatus();
        assertInvariant(
                status != null
                        && status.observedGeneration() == resource.getMetadata().getGeneration(),
                name,
                "has no status for its generation");
        assertInvariant(!isTrue(status, "ReconcileError"), name, "still reports a ReconcileError");
        if (!(simulation.getLastReport(name) instanceof StatusReport.Planned report)) {
            assertInvariant(
                    isTrue(status, "Stalled") && !isResolvable(resource),
                    name,
                    "is not planned, and is valid or not Stalled");
            return;
        }
        checkRulesRoundTrip(report.service());
        DeploymentState deployment = report.plan().getDeployment();
        boolean resolvable = isResolvable(resource);
        assertInvariant(resolvable || isTrue(status, "Stalled"), name, "is invalid and not Stalled");
        String specRevision = resolvable ? Revision.of(resource.getSpec()).getHash() : deployment.revision();
        assertInvariant(
                status.rollout().revision().equals(specRevision)
                        && status.rollout()
                                .state()
                                .name()
                                .equals(deployment.state().name()),
                name,
                "has a stale status.rollout");
        assertInvariant(
                simulation.resources.revisions.contains(report.service().id(), specRevision),
                name,
                "has not stored its revision");
        long readyCount =
                simulation.listTasks(name).stream().filter(PodInfo::isReady).count();
        // minReadySeconds, and the limit on status writes, delay the count.
        boolean recentlyChanged =
                simulation.cluster.lastPodChangeAt.plusSeconds(45).isAfter(simulation.clock.instant());
        assertInvariant(
                recentlyChanged || status.healthyCount() == readyCount,
                name,
                "has healthyCount " + status.healthyCount() + " with " + readyCount + " ready tasks");
    }

    /** Whether the service is Stalled on a target revision whose write failed before a restart. */
    boolean hasLostTargetRevision(StatusReport.Planned report) {
        String target = report.plan().getDeployment().getTargetRevision();
        if (report.service().templates().containsKey(target)) return false;
        WorkloadId id = report.service().id();
        assertInvariant(!simulation.resources.revisions.contains(id, target), id.name(), "ignores a stored revision");
        assertInvariant(
                isTrue(simulation.getStatus(id.name()), "Stalled"), id.name(), "has no template and is not Stalled");
        return true;
    }

    private boolean isResolvable(EcsLikeService resource) {
        try {
            ServiceRulesResolver.of(
                    resource, simulation.resources.policies.values(), simulation.resources.namespaceLabels);
            return true;
        } catch (InvalidSpecException | InvalidPolicyException _) {
            return false;
        }
    }

    private static boolean isTrue(ServiceStatus status, String type) {
        return status.conditions().stream()
                .anyMatch(condition ->
                        condition.type().equals(type) && condition.status().equals("True"));
    }

    private static void assertInvariant(boolean condition, String service, String failureMessage) {
        if (!condition) throw new AssertionError(service + " " + failureMessage);
    }
}
