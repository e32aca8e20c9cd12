package io.ecslike.operator.leader;

import com.google.common.base.Ticker;
import io.ecslike.kube.HttpEvictionClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.util.regex.Pattern;

/**
 * Allows writes only while this replica is known to hold the lease. It never reopens, because after the lease expires
 * another replica may have placed tasks that are missing from this replica's cluster state.
 */
final class WriteFence implements Interceptor {
    private static final Pattern POD_PATH_PATTERN = Pattern.compile(".*/api/v1/namespaces/[^/]+/pods/[^/]+");

    private enum State {
        WAITING,
        OPEN,
        CLOSED
    }

    private final Ticker ticker;
    private State state = State.WAITING;
    private long deadlineNanos;

    WriteFence(Ticker ticker) {
        this.ticker = ticker;
    }

    /** {@code deadlineNanos} is a {@code ticker} value. */
    synchronized void openUntil(long deadlineNanos) {
        if (refreshState() != State.CLOSED) {
            state = State.OPEN;
            this.deadlineNanos = deadlineNanos;
        }
    }

    synchronized void close() {
        state = State.CLOSED;
    }

    boolean isOpen() {
        return refreshState() == State.OPEN;
    }

    boolean isClosed() {
        return refreshState() == State.CLOSED;
    }

    private synchronized State refreshState() {
        if (state == State.OPEN && ticker.read() - deadlineNanos >= 0) state = State.CLOSED;
        return state;
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        if (request.method().equals("GET") || isOpen() || isEvictionAnnotationPatch(request)) return;
        throw new KubernetesClientException("not the leader: rejected " + request.method() + " "
                + request.uri().getPath());
    }

    private static boolean isEvictionAnnotationPatch(HttpRequest request) {
        return request.method().equals("PATCH")
                && request.headers(HttpEvictionClient.ANY_REPLICA_HEADER).contains("true")
                && POD_PATH_PATTERN.matcher(request.uri().getPath()).matches();
    }
}
