package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.RulesStatus;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.EvictionPolicy;
import io.ecslike.policy.EffectiveRules;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Decides the eviction webhook's requests, on any replica. It records a request on the pod, which makes the leader start
 * a replacement, and denies the eviction until the service keeps its minimum of healthy tasks without that pod.
 */
public final class EvictionAdmissionHandler {
    private final InstantSource clock;
    private final SchedulerCache schedulerCache;
    private final EvictionClient client;

    public EvictionAdmissionHandler(InstantSource clock, SchedulerCache schedulerCache, EvictionClient client) {
        this.clock = clock;
        this.schedulerCache = schedulerCache;
        this.client = client;
    }

    /** Returns why the eviction is denied for now, or an empty result to allow it. Blocks on the API server. */
    public Optional<String> reviewEviction(String namespace, String podName, boolean dryRun) {
        Instant now = clock.instant();
        PodInfo task = schedulerCache.findTaskToProtect(PodInfo.buildKey(namespace, podName), now);
        if (task == null) return Optional.empty();

        var serviceId = WorkloadId.ofService(namespace, task.asTask().service(), task.ownerUid());
        EcsLikeService resource = client.getService(serviceId.key());

        if (resource == null
                || resource.isMarkedForDeletion()
                || !serviceId.uid().equals(resource.getMetadata().getUid())) {
            return Optional.empty();
        }
        int desiredCount = resource.getSpec().desiredCountOrDefault();
        RulesStatus rules =
                resource.getStatus() == null ? null : resource.getStatus().rules();
        // A missing status is no reason to lose a task, so the default limits apply until it is written.
        var limits = rules == null
                ? EffectiveRules.DeploymentLimits.REPLICA
                : new EffectiveRules.DeploymentLimits(
                        rules.minimumHealthyPercent(), rules.maximumPercent(), false, false);
        int minimumHealthy = limits.getMinimumHealthyCount(desiredCount);
        // These limits allow neither an extra task nor a missing one, so a denial would never end.
        if (limits.getMaximumRunningCount(desiredCount) <= desiredCount && minimumHealthy >= desiredCount) {
            return Optional.empty();
        }

        if (!dryRun && EvictionPolicy.findRequestTime(task, now) == null) client.recordEvictionRequest(task, now);
        if (task.asTask().isProtectedAt(now)) {
            return Optional.of("Task " + podName + " is protected by " + MetadataKeys.PROTECTED_UNTIL + ".");
        }
        Duration minReady = Duration.ofSeconds(rules == null ? 0 : rules.minReadySeconds());
        Predicate<List<PodInfo>> keepsMinimum =
                tasks -> schedulerCache.countRemainingTasks(task, tasks, minReady, now) >= minimumHealthy;
        // The cache is enough to deny. Allowing needs a list made after the request was recorded, because only that
        // list is certain to show concurrent evictions.
        if (keepsMinimum.test(schedulerCache.listTasks(serviceId, PodInfo.OwnerKind.REPLICA))
                && keepsMinimum.test(client.listTasks(serviceId))) {
            return Optional.empty();
        }
        return Optional.of("Task %s stops once its replacement is healthy: service %s keeps %d healthy."
                .formatted(podName, serviceId.name(), minimumHealthy));
    }
}
