package io.ecslike.plan;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.model.PodInfo;
import io.ecslike.state.ClusterState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Decides whether an external eviction of a task is delayed until the task has a replacement. */
public final class EvictionPolicy {
    private static final Duration MAX_DELAY = Duration.ofMinutes(10);
    /** Half of the 2-minute spot interruption notice, which leaves the task 60 s to shut down. */
    private static final Duration MAX_SPOT_DELAY = Duration.ofSeconds(60);
    /** Eviction requests within this interval are treated as concurrent, because their order is unreliable. */
    private static final Duration CONCURRENT_REQUEST_WINDOW = Duration.ofSeconds(3);

    private final ClusterState clusterState;
    private final TaskHealthEvaluator healthEvaluator;
    private final Instant now;

    public EvictionPolicy(ClusterState clusterState, Duration minReady, Instant now) {
        this.clusterState = clusterState;
        this.now = now;
        healthEvaluator = new TaskHealthEvaluator(clusterState, _ -> minReady, now);
    }

    /**
     * Returns when the task's eviction was first requested. Returns null if there is no request within
     * EVICTION_REQUEST_TTL of {@code now}.
     */
    public static @Nullable Instant findRequestTime(PodInfo task, Instant now) {
        Instant requestedAt = task.asTask().evictionRequestedAt();
        boolean active = requestedAt != null
                && requestedAt.isAfter(now.minus(DrainPolicy.EVICTION_REQUEST_TTL))
                && requestedAt.isBefore(now.plus(DrainPolicy.EVICTION_REQUEST_TTL));
        return active ? requestedAt : null;
    }

    /**
     * Whether the task is ready and its eviction has been delayed for less than MAX_DELAY (MAX_SPOT_DELAY on a spot
     * node).
     */
    public boolean shouldDelayEviction(PodInfo task) {
        if (!healthEvaluator.isReady(task)) return false;
        Instant requestedAt = requireNonNullElse(findRequestTime(task, now), now);
        return requestedAt
                .plus(clusterState.getNodeInfoOf(task).getNode().spot() ? MAX_SPOT_DELAY : MAX_DELAY)
                .isAfter(now);
    }

    /**
     * Counts the healthy tasks that are guaranteed to remain if {@code task} is evicted. A task whose own eviction was
     * requested later counts as remaining, unless the request for {@code task} is within CONCURRENT_REQUEST_WINDOW of
     * now.
     */
    public long countRemainingHealthyTasks(PodInfo task, Collection<PodInfo> tasks) {
        Instant requestedAt = requireNonNullElse(findRequestTime(task, now), now);
        boolean orderIsKnown = requestedAt.plus(CONCURRENT_REQUEST_WINDOW).isBefore(now);
        return tasks.stream()
                .filter(otherTask -> !otherTask.name().equals(task.name()) && healthEvaluator.isHealthy(otherTask))
                .filter(otherTask -> {
                    Instant otherRequestedAt = findRequestTime(otherTask, now);
                    if (otherRequestedAt == null) return true;
                    int comparison = otherRequestedAt.equals(requestedAt)
                            ? otherTask.name().compareTo(task.name())
                            : otherRequestedAt.compareTo(requestedAt);
                    return orderIsKnown && comparison > 0;
                })
                .count();
    }
}
