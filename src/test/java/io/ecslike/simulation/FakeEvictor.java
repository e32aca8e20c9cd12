package io.ecslike.simulation;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.RulesStatus;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.reconcile.ApiException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;

/** Evicts one task as {@code kubectl drain} does, retrying while the webhook denies it, and checks each decision. */
final class FakeEvictor {
    private static final long RETRY_INTERVAL_MILLIS = 5000;
    private static final int MAX_ATTEMPTS = 20;

    /** The webhook's shortest limit on a denial, which applies on spot nodes. */
    private static final Duration MIN_DENIAL_LIMIT = Duration.ofSeconds(60);

    private static final RulesStatus DEFAULT_RULES = SpecMutations.JSON.convertValue(
            Map.of("minimumHealthyPercent", 100, "maximumPercent", 200), RulesStatus.class);

    private final Simulation simulation;
    private final PodInfo target;
    private int attemptCount;

    FakeEvictor(Simulation simulation, PodInfo target) {
        this.simulation = simulation;
        this.target = target;
    }

    void evictPod() {
        PodInfo pod = simulation.cluster.pods.get(target.name());
        if (pod == null || !pod.uid().equals(target.uid()) || !pod.isActive()) return;
        boolean cacheIsCurrent = !simulation.watchStream.hasPendingPodEvent(pod.name());
        boolean allPodsAreCurrent =
                !simulation.watchStream.hasPendingPodEvents() && simulation.invariantChecker.hasNoRecentWriteFailure();
        boolean allowed;
        try {
            allowed = simulation
                    .operator
                    .evictionHandler
                    .reviewEviction(pod.namespace(), pod.name(), false)
                    .isEmpty();
        } catch (ApiException _) {
            // The webhook fails open. It fails here only if its cache holds a deleted pod of the same name.
            assertInvariant(!cacheIsCurrent, "fails");
            allowed = true;
        }
        simulation.logEvent("eviction of " + pod.name() + (allowed ? " allowed" : " denied"));
        if (allowed) {
            if (cacheIsCurrent && simulation.invariantChecker.hasNoRecentWriteFailure()) checkAllowed(pod);
            simulation.cluster.deletePod(pod);
        } else {
            if (allPodsAreCurrent) checkDenied(pod);
            if (++attemptCount < MAX_ATTEMPTS) simulation.clock.scheduleAfter(RETRY_INTERVAL_MILLIS, this::evictPod);
        }
    }

    private void checkAllowed(PodInfo pod) {
        RulesStatus rules = findStoredRules(pod);
        Instant requestedAt = pod.asTask().evictionRequestedAt();
        boolean timedOut =
                requestedAt != null && !requestedAt.plus(MIN_DENIAL_LIMIT).isAfter(simulation.clock.instant());
        if (rules == null || timedOut || !isHealthy(pod, 0)) return;
        int desiredCount = getService(pod).getSpec().desiredCountOrDefault();
        int minimum = computeMinimum(pod, rules);
        if (minimum >= desiredCount && desiredCount * rules.maximumPercent() / 100 <= desiredCount) return;
        assertInvariant(
                !pod.asTask().isProtectedAt(simulation.clock.instant()), "is allowed although the task is protected");
        assertInvariant(
                streamOtherHealthyTasks(pod, rules).count() >= minimum,
                "is allowed below the minimum of healthy tasks");
    }

    private void checkDenied(PodInfo pod) {
        RulesStatus rules = findStoredRules(pod);
        assertInvariant(rules != null && pod.isReady(), "is denied although the task is not ready or has no service");
        long remainingCount = streamOtherHealthyTasks(pod, rules)
                .filter(other -> other.asTask().evictionRequestedAt() == null)
                .count();
        assertInvariant(
                pod.asTask().isProtectedAt(simulation.clock.instant()) || remainingCount < computeMinimum(pod, rules),
                "is denied although enough healthy tasks remain");
    }

    private Stream<PodInfo> streamOtherHealthyTasks(PodInfo pod, RulesStatus rules) {
        return simulation.cluster.listPodsOwnedBy(pod.ownerUid()).stream()
                .filter(other -> !other.name().equals(pod.name()) && isHealthy(other, rules.minReadySeconds()));
    }

    private boolean isHealthy(PodInfo pod, int minReadySeconds) {
        NodeProperties node = simulation.watchStream.observedNodes.get(pod.node());
        return pod.isActive()
                && pod.isReady()
                && node != null
                && node.isReady()
                && !pod.getStatus().readySince().plusSeconds(minReadySeconds).isAfter(simulation.clock.instant());
    }

    private int computeMinimum(PodInfo pod, RulesStatus rules) {
        return (getService(pod).getSpec().desiredCountOrDefault() * rules.minimumHealthyPercent() + 99) / 100;
    }

    /** Returns null for a daemon's task and for a task of a deleted service, and the default limits if the status has no rules. */
    private RulesStatus findStoredRules(PodInfo pod) {
        EcsLikeService service = getService(pod);
        if (!service.getMetadata().getUid().equals(pod.ownerUid())) return null;
        return service.getStatus() == null || service.getStatus().rules() == null
                ? DEFAULT_RULES
                : service.getStatus().rules();
    }

    private EcsLikeService getService(PodInfo pod) {
        return simulation.resources.services.get(pod.asTask().service());
    }

    private void assertInvariant(boolean condition, String failureMessage) {
        if (!condition) throw new AssertionError("the eviction of " + target.name() + " " + failureMessage);
    }
}
