package io.ecslike.simulation;

import static java.util.stream.Collectors.toSet;

import io.ecslike.model.BindingState;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.placement.ContainerInstanceView;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.Plan;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotPool;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks each write as it reaches the cluster. Violations that result from undelivered watch events are ignored. */
final class InvariantChecker {
    private final Set<String> stoppedByOperator = new HashSet<>();
    private final FakeCluster cluster;
    private final FakeWatchStream watchStream;
    private final VirtualClock clock;
    private boolean syncedAtPlanStart;
    private Instant lastWriteFailureAt = Instant.EPOCH;

    InvariantChecker(FakeCluster cluster, FakeWatchStream watchStream, VirtualClock clock) {
        this.cluster = cluster;
        this.watchStream = watchStream;
        this.clock = clock;
    }

    void checkAction(Workload service, Plan plan, Action action) {
        PodInfo pod = action.pod();
        PodInfo storedPod = cluster.pods.get(pod.name());
        boolean isPlacement = action instanceof Action.CreatePod
                ? storedPod == null && pod.node() != null
                : action instanceof Action.BindPod && storedPod != null;
        if (isPlacement) stoppedByOperator.remove(pod.name());
        if (isPlacement) checkPlacement((ReplicaService) service, pod);
        if (isPlacement && pod.asTask().moveSource() != null) checkMoveBudget(service, pod);
        if (action instanceof Action.StopPod stopPod
                && storedPod != null
                && storedPod.uid().equals(pod.uid())) {
            if (!stopPod.evict()
                    || !cluster.evictionBlockedServices.contains(service.id().name())) {
                stoppedByOperator.add(pod.name());
            }
            checkStop(service, plan, storedPod, stopPod.reason());
        }
    }

    private void checkPlacement(ReplicaService service, PodInfo pod) {
        NodeProperties node = watchStream.observedNodes.get(pod.node());
        List<PodInfo> knownPods = cluster.pods.values().stream()
                .filter(otherPod -> otherPod.ownerKind() == PodInfo.OwnerKind.REPLICA
                        || !watchStream.hasPendingPodEvent(otherPod.name()))
                .filter(otherPod -> FakeCluster.isBound(otherPod) || isAboutToBind(otherPod))
                .toList();
        ReferenceFilter referenceFilter = new ReferenceFilter(
                watchStream.observedNodes,
                knownPods,
                service,
                service.templates().get(pod.asTask().revision()).requirements());
        String failure = referenceFilter.findFailure(node);
        if (failure == null && isCacheUpToDate()) failure = referenceFilter.findInterPodFailure(node);
        assertInvariant(failure == null, pod, "is placed on a node that " + failure);

        EffectiveRules rules = service.rules();
        assertInvariant(
                listServiceTasks(service).stream()
                                .filter(otherPod ->
                                        otherPod.isActive() && otherPod.node() != null && !otherPod.isPinRejected())
                                .count()
                        < (long) service.desiredCount()
                                * rules.deploymentLimits().maximumPercent()
                                / 100,
                pod,
                "exceeds maximumPercent");
        assertInvariant(
                rules.providers().isEmpty()
                        || rules.providers().stream()
                                .anyMatch(provider -> provider.nodeExpression()
                                        .matches(ContainerInstanceView.of(node), rules.attributes())),
                pod,
                "is placed outside its capacity providers");
        if (rules.spot() != null && node.spot()) {
            assertInvariant(
                    rules.spot().enabled()
                            && PoolRanking.of(rules.spot(), service.spotPrices())
                                            .getRank(SpotPool.of(node))
                                    != PoolRanking.EXCLUDED_RANK,
                    pod,
                    "is placed in an excluded spot pool");
        }
    }

    private void checkMoveBudget(Workload service, PodInfo pod) {
        Set<String> livePodUids = cluster.pods.values().stream()
                .filter(PodInfo::isActive)
                .map(PodInfo::uid)
                .collect(toSet());
        long activeMoveCount = cluster.pods.values().stream()
                .filter(otherPod -> otherPod.isActive()
                        && otherPod.task() != null
                        && otherPod.node() != null
                        && !otherPod.isPinRejected())
                .filter(task -> task.asTask().moveSource() != null
                        && livePodUids.contains(task.asTask().moveSource().uid()))
                .filter(task ->
                        task.getCreationTime().plus(Duration.ofMinutes(14)).isAfter(clock.instant()))
                .count();
        assertInvariant(
                activeMoveCount < service.rules().moveBudget().maxConcurrent() || !isCacheUpToDate(),
                pod,
                "exceeds moves.maxConcurrent");
    }

    /** Returns whether {@code reason} justifies stopping the ready replica task {@code pod}. */
    private boolean isStopReasonValid(
            Workload service, Plan plan, PodInfo pod, ActionReason reason, List<PodInfo> otherTasks) {
        NodeProperties node = watchStream.observedNodes.get(pod.node());
        List<PodInfo> placedTasks = otherTasks.stream()
                .filter(otherPod -> otherPod.isActive() && otherPod.node() != null)
                .toList();
        boolean hasHealthyReplacement = placedTasks.stream()
                .anyMatch(otherPod -> otherPod.asTask().moveSource() != null
                        && otherPod.asTask().moveSource().uid().equals(pod.uid())
                        && isHealthy(service, otherPod));
        return switch (reason) {
            case DESIRED_COUNT -> placedTasks.size() >= ((ReplicaService) service).desiredCount();
            case DEPLOYMENT ->
                !pod.asTask().revision().equals(plan.getDeployment().getTargetRevision());
            case NODE_DRAINING, SPOT_INTERRUPTION -> node.isDraining();
            case EVICTION -> pod.asTask().evictionRequestedAt() != null;
            case CONSTRAINT ->
                hasHealthyReplacement || placedTasks.stream().allMatch(otherPod -> isHealthy(service, otherPod));
            case PRICE, CAPACITY_ALLOCATION, ZONE_BALANCE, STRATEGY, CONSOLIDATION -> hasHealthyReplacement;
            case MOVE_ABANDONED -> pod.asTask().moveSource() != null;
            case NODE_LOST, TASK_TERMINATED, INSUFFICIENT_CAPACITY, CAPACITY_NOT_NEEDED, DISPLACED -> false;
        };
    }

    private void checkStop(Workload service, Plan plan, PodInfo pod, ActionReason reason) {
        if (!isReady(pod) || watchStream.hasPendingPodEvent(pod.name())) return;
        assertInvariant(
                !pod.asTask().isProtectedAt(clock.instant()) || reason == ActionReason.SPOT_INTERRUPTION,
                pod,
                "is stopped although it is protected");
        int desiredCount = service instanceof ReplicaService replicaService
                ? replicaService.desiredCount()
                : plan.daemonSet().nodeNames().size();
        int minHealthyCount = (desiredCount * service.rules().deploymentLimits().minimumHealthyPercent() + 99) / 100;
        // A daemon cannot surge, so it may always stop one task.
        if (service instanceof DaemonService) minHealthyCount = Math.min(minHealthyCount, desiredCount - 1);
        List<PodInfo> otherTasks = listServiceTasks(service).stream()
                .filter(otherPod -> !otherPod.name().equals(pod.name()))
                .toList();
        if (watchStream.hasPendingAvailabilityLoss(stoppedByOperator)) return;
        assertInvariant(
                service instanceof DaemonService
                        || !isCacheUpToDate()
                        || isStopReasonValid(service, plan, pod, reason, otherTasks),
                pod,
                "is stopped for a reason that does not apply: " + reason.getDescription());
        assertInvariant(
                otherTasks.stream().filter(this::isReady).count() >= minHealthyCount,
                pod,
                "is stopped below the minimum of ready tasks");
        if (reason != ActionReason.DESIRED_COUNT && isHealthy(service, pod)) {
            assertInvariant(
                    otherTasks.stream()
                                    .filter(otherPod -> isHealthy(service, otherPod))
                                    .count()
                            >= minHealthyCount,
                    pod,
                    "is stopped below the minimum of healthy tasks");
        }
    }

    /** Returns whether all pod events were delivered before planning, and no write has failed in the last 60 s. */
    private boolean isCacheUpToDate() {
        return syncedAtPlanStart && hasNoRecentWriteFailure();
    }

    boolean hasNoRecentWriteFailure() {
        return lastWriteFailureAt.plusSeconds(60).isBefore(clock.instant());
    }

    void recordPlanStart() {
        syncedAtPlanStart = !watchStream.hasPendingPodEvents();
    }

    void recordWriteFailure() {
        lastWriteFailureAt = clock.instant();
    }

    private boolean isAboutToBind(PodInfo pod) {
        return pod.getBinding() == BindingState.PINNED
                && watchStream.observedNodes.containsKey(pod.node())
                && FakeCluster.canFitOnNode(pod.reservation(), watchStream.observedNodes.get(pod.node()), List.of());
    }

    private List<PodInfo> listServiceTasks(Workload service) {
        return cluster.listServiceTasks(service.id().name()).stream()
                .filter(pod -> service instanceof DaemonService
                        ? pod.ownerKind() == PodInfo.OwnerKind.DAEMON
                        : pod.ownerUid().equals(service.id().uid()))
                .toList();
    }

    private boolean isReady(PodInfo pod) {
        NodeProperties node = watchStream.observedNodes.get(String.valueOf(pod.node()));
        return pod.isActive() && pod.isReady() && node != null && node.isReady();
    }

    private boolean isHealthy(Workload service, PodInfo pod) {
        Map<String, RevisionTemplate> templates = service.templates();
        RevisionTemplate template = templates.getOrDefault(pod.asTask().revision(), templates.get(service.revision()));
        Duration minReady = template == null ? Duration.ZERO : template.minReady();
        return isReady(pod) && !pod.getStatus().readySince().plus(minReady).isAfter(clock.instant());
    }

    private static void assertInvariant(boolean condition, PodInfo pod, String failureMessage) {
        if (!condition) throw new AssertionError(pod.name() + " on " + pod.node() + " " + failureMessage);
    }
}
