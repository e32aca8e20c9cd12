package io.ecslike.operator;

import static java.util.Comparator.comparing;

import io.ecslike.api.ApiConstants;
import io.ecslike.kube.watch.WatchedResource;
import io.ecslike.reconcile.WatchHealth;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.net.HttpURLConnection;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Derives the health of the Java Operator SDK's informers on services from their requests. An informer reports that it
 * is watching for as long as it retries a failed watch.
 */
public final class ServiceInformerMonitor implements Interceptor, WatchHealth {
    /** An interceptor is not notified of a connection failure, so a request without a response counts as one after this time. */
    private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(5);

    private static final Pattern COLLECTION_PATH_PATTERN = Pattern.compile(
            "/" + ApiConstants.VERSION + "(/namespaces/[^/]+)?/" + WatchedResource.SERVICES.getPlural() + "$");

    private final InstantSource clock;
    /** The first request since the last successful one, for each informer. There is one informer per watched namespace. */
    private final Map<String, WatchFailure> attemptsByPath = new ConcurrentHashMap<>();

    public ServiceInformerMonitor(InstantSource clock) {
        this.clock = clock;
    }

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
        if (!isInformerRequest(request)) return;
        attemptsByPath.putIfAbsent(
                request.uri().getPath(), createFailure(clock.instant(), "no response from the API server"));
    }

    @Override
    public void after(HttpRequest request, HttpResponse<?> response, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
        if (!isInformerRequest(request)) return;
        attemptsByPath.computeIfPresent(
                request.uri().getPath(),
                (_, attempt) -> response.code() < HttpURLConnection.HTTP_BAD_REQUEST
                        ? null
                        : createFailure(attempt.since(), "HTTP " + response.code()));
    }

    @Override
    public @Nullable WatchFailure findWatchFailure() {
        return attemptsByPath.values().stream()
                .filter(attempt -> attempt.since().plus(RESPONSE_TIMEOUT).isBefore(clock.instant()))
                .min(comparing(WatchFailure::since))
                .orElse(null);
    }

    private static boolean isInformerRequest(HttpRequest request) {
        return COLLECTION_PATH_PATTERN.matcher(request.uri().getPath()).find();
    }

    private static WatchFailure createFailure(Instant since, String message) {
        return new WatchFailure(WatchedResource.SERVICES.getPath(), since, message);
    }
}
