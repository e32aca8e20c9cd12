package io.ecslike.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import io.ecslike.model.PodInfo;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Evaluates the readiness and health of tasks at a fixed instant. */
public final class TaskHealthEvaluator {
    /**
     * A failing image pull, or a health check that never passes, counts as at most one additional failure per this
     * interval.
     */
    private static final Duration MIN_ATTEMPT_DURATION = Duration.ofSeconds(30);

    private final ClusterState clusterState;
    private final Function<String, Duration> minReadyByRevision;
    private final Instant now;

    /**
     * Creates an evaluator for the instant {@code now}.
     *
     * @param minReadyByRevision returns the {@code minReadySeconds} of a revision
     */
    public TaskHealthEvaluator(ClusterState clusterState, Function<String, Duration> minReadyByRevision, Instant now) {
        this.clusterState = clusterState;
        this.minReadyByRevision = minReadyByRevision;
        this.now = now;
    }

    /**
     * Creates an evaluator for {@code service}. A revision without a template uses the minReady of the spec's revision.
     */
    public static TaskHealthEvaluator of(Workload service, ClusterState clusterState, Instant now) {
        RevisionTemplate specTemplate = service.templates().get(service.revision());
        return new TaskHealthEvaluator(
                clusterState,
                revision -> {
                    RevisionTemplate template = service.templates().getOrDefault(revision, specTemplate);
                    return template == null ? Duration.ZERO : template.minReady();
                },
                now);
    }

    public boolean isReady(PodInfo pod) {
        return pod.isActive() && pod.isReady() && isOnReadyNode(pod);
    }

    public boolean isHealthy(PodInfo pod) {
        return isReady(pod) && !getHealthyTime(pod).isAfter(now);
    }

    /**
     * Returns when the ready task {@code pod} becomes healthy. Returns {@code Instant.MIN} if minReady is zero, so node
     * clock skew has no effect.
     */
    public Instant getHealthyTime(PodInfo pod) {
        Duration minReadyDuration = minReadyByRevision.apply(pod.asTask().revision());
        return minReadyDuration.isZero()
                ? Instant.MIN
                : requireNonNull(pod.getStatus().readySince()).plus(minReadyDuration);
    }

    /**
     * Returns the number of failed tasks that ECS would have counted for this pod, because ECS replaces tasks instead
     * of restarting containers.
     */
    int countFailures(PodInfo pod, @Nullable RevisionTemplate template) {
        if (isHealthy(pod) || !isOnReadyNode(pod)) return 0;
        RuntimeStatus runtimeStatus = pod.getStatus();
        long failedAttemptCount = 0;
        // Excludes the time spent waiting for a node and the time spent ready.
        Instant unreadySince = requireNonNullElse(runtimeStatus.unreadySince(), pod.getCreationTime());
        if (runtimeStatus.startFailed()) {
            if (runtimeStatus.restartCount() == 0) {
                failedAttemptCount = 1 + Duration.between(unreadySince, now).dividedBy(MIN_ATTEMPT_DURATION);
            }
        } else if (!pod.isReady() && runtimeStatus.runningSince() != null && template != null) {
            Duration attemptDuration = Comparators.max(MIN_ATTEMPT_DURATION, template.startupTime());
            failedAttemptCount = Duration.between(Comparators.max(unreadySince, runtimeStatus.runningSince()), now)
                    .dividedBy(attemptDuration);
        }
        return (int) Math.min(1000, Math.max(failedAttemptCount, runtimeStatus.restartCount()));
    }

    public static String formatFailureDetail(PodInfo pod) {
        String detail = pod.getStatus().detail();
        return "Task " + pod.name() + (detail.isEmpty() ? " is not ready." : ": " + detail);
    }

    private boolean isOnReadyNode(PodInfo pod) {
        NodeInfo nodeInfo = clusterState.findNodeInfo(pod.node());
        return nodeInfo != null && nodeInfo.getNode().isReady();
    }
}
