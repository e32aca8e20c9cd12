package io.ecslike.plan;

import io.ecslike.model.ExponentialBackoff;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Excludes the nodes that recently rejected a task of the workload from placement. Immutable. */
public final class NodeBackoff {
    static final NodeBackoff NONE = new NodeBackoff(Map.of());

    private static final Duration INITIAL_DELAY = Duration.ofSeconds(2);
    private static final Duration MAX_DELAY = Duration.ofMinutes(15);
    private static final ExponentialBackoff INITIAL_BACKOFF = new ExponentialBackoff(MAX_DELAY, 0);

    private final Map<String, ExponentialBackoff> backoffsByNode;

    private NodeBackoff(Map<String, ExponentialBackoff> backoffsByNode) {
        this.backoffsByNode = backoffsByNode;
    }

    public List<Instant> listRetryTimes() {
        return backoffsByNode.values().stream()
                .map(ExponentialBackoff::getRetryTime)
                .toList();
    }

    boolean isActiveAt(String nodeName, Instant now) {
        return backoffsByNode.getOrDefault(nodeName, INITIAL_BACKOFF).isActiveAt(now);
    }

    /** Ignores a failure during a node's active back-off, so simultaneous failures count once. */
    NodeBackoff withFailures(List<String> nodeNames, Instant now) {
        if (nodeNames.isEmpty()) return this;
        Map<String, ExponentialBackoff> backoffs = new HashMap<>(backoffsByNode);
        backoffs.values().removeIf(backoff -> !backoff.isActiveAt(now.minus(MAX_DELAY)));
        for (String nodeName : nodeNames) {
            ExponentialBackoff backoff = backoffs.getOrDefault(nodeName, INITIAL_BACKOFF);
            if (!backoff.isActiveAt(now)) backoffs.put(nodeName, backoff.withFailure(now, INITIAL_DELAY));
        }
        return new NodeBackoff(backoffs);
    }
}
