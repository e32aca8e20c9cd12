package io.ecslike.kube.watch;

import io.ecslike.kube.watch.ListWatchClient.DecodedObject;
import io.ecslike.kube.watch.ListWatchClient.EventType;
import io.ecslike.model.ExponentialBackoff;
import io.ecslike.reconcile.WatchHealth.WatchFailure;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Lists and then watches one resource path, and passes each object to its handler without storing it. A Fabric8 informer
 * can also page its list and store reduced objects, but it binds every field first; {@link FieldFilteringDecoder} skips
 * the fields that placement does not use.
 */
public final class Reflector<T extends HasMetadata> implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(Reflector.class);
    private static final Duration INITIAL_RETRY_DELAY = Duration.ofMillis(200);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(10);

    /** A watch that ends sooner counts as failed, even if it closed without an error. */
    private static final Duration MIN_WATCH_DURATION = Duration.ofSeconds(1);

    /**
     * Called on the reflector's thread, in the API server's order. Exceptions are logged and do not stop the reflector.
     */
    public interface EventHandler<T> {
        /**
         * Called for an added or modified object. A relist repeats known objects, and may deliver a known name with a
         * new UID.
         */
        void onAddOrUpdate(T object);

        void onDelete(T object);

        /**
         * Called after each complete list. Known objects that were not listed were deleted while no watch was open.
         *
         * @param keyWasListed takes {@code namespace/name}, or {@code name} for a cluster-scoped object
         */
        void onListComplete(Predicate<String> keyWasListed);
    }

    /**
     * The page size of lists and the timeout of watches.
     *
     * @param minWatchTimeout each watch lasts one to two times this duration, which bounds the time to detect a dead
     *     connection
     */
    record ListWatchOptions(int pageSize, Duration minWatchTimeout) {
        static final ListWatchOptions DEFAULT = new ListWatchOptions(2000, Duration.ofSeconds(25));
    }

    private final String path;
    private final ListWatchClient<T> listWatchClient;
    private final EventHandler<T> handler;
    private final ListWatchOptions options;
    private final Thread thread;

    private volatile boolean synced;
    private volatile boolean upToDate;
    private volatile boolean closed;
    private volatile WatchFailure lastFailure;

    /** The version from which the next watch resumes, or null if a list is required. */
    private @Nullable String resourceVersion;

    private final ExponentialBackoff backoff = new ExponentialBackoff(MAX_RETRY_DELAY, 0);

    /**
     * Creates a reflector without starting it.
     *
     * @param path such as {@code api/v1/pods}, with any selector as a URL-encoded query
     */
    public Reflector(KubernetesClient client, String path, Class<T> type, EventHandler<T> handler) {
        this(client, path, type, handler, ListWatchOptions.DEFAULT);
    }

    Reflector(KubernetesClient client, String path, Class<T> type, EventHandler<T> handler, ListWatchOptions options) {
        this.path = path;
        lastFailure = new WatchFailure(path, Instant.now(), "the first list has not completed");
        this.listWatchClient =
                new ListWatchClient<>(createClientWithoutRetries(client), client.getMasterUrl(), path, type);
        this.handler = handler;
        this.options = options;
        this.thread = Thread.ofPlatform().name("reflector " + path).daemon().unstarted(this::runListWatchLoop);
    }

    /**
     * Passes the objects of one consistent snapshot to {@code consumer}, on the calling thread.
     *
     * @throws KubernetesClientException if the list is rejected or truncated, possibly after some objects were
     *     delivered
     */
    public static <T extends HasMetadata> void listObjects(
            KubernetesClient client, String path, Class<T> type, Consumer<T> consumer) {
        try {
            new ListWatchClient<>(client.getHttpClient(), client.getMasterUrl(), path, type)
                    .listObjects(ListWatchOptions.DEFAULT.pageSize(), item -> {
                        if (item.complete()) consumer.accept(item.object());
                    });
        } catch (IOException e) {
            throw new KubernetesClientException("Cannot read " + path + ": " + e.getMessage(), e);
        }
    }

    public void start() {
        thread.start();
    }

    /** Returns whether the handler has received a complete list. Never reverts to false. */
    public boolean hasSynced() {
        return synced;
    }

    /** Returns whether the handler is up to date. Returns false between a failure and the recovery from it. */
    public boolean isHealthy() {
        return upToDate && !closed;
    }

    /** Returns null while the reflector {@link #isHealthy}. */
    public @Nullable WatchFailure findFailure() {
        return isHealthy() ? null : lastFailure;
    }

    /** Stops the reflector without waiting for a running handler call. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }

    /** Fabric8's retries would hide an outage from {@link #isHealthy}. */
    private static HttpClient createClientWithoutRetries(KubernetesClient client) {
        var requestConfig = new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
                .withRequestRetryBackoffLimit(0)
                .build();
        return client.getHttpClient().newBuilder().tag(requestConfig).build();
    }

    private void runListWatchLoop() {
        try {
            while (!closed) {
                try {
                    watchObjects(resourceVersion != null ? resourceVersion : relist());
                } catch (IOException | RuntimeException e) {
                    if (!closed) handleFailure(e);
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            upToDate = false;
        }
    }

    private String relist() throws IOException {
        Set<String> listedKeys = new HashSet<>();
        String listResourceVersion = listWatchClient.listObjects(options.pageSize(), item -> {
            // An undecodable object still exists, so its key is listed and the handler retains its last version.
            listedKeys.add(getObjectKey(item.object().getMetadata()));
            if (item.complete()) invokeHandler(handler::onAddOrUpdate, item.object());
        });
        invokeHandler(handler::onListComplete, (Predicate<String>) listedKeys::contains);
        resourceVersion = listResourceVersion;
        upToDate = true;
        synced = true;
        return listResourceVersion;
    }

    private void watchObjects(String startResourceVersion) throws IOException {
        long minTimeoutSeconds = options.minWatchTimeout().toSeconds();
        Duration watchTimeout =
                Duration.ofSeconds(ThreadLocalRandom.current().nextLong(minTimeoutSeconds, 2 * minTimeoutSeconds));
        long startNanos = System.nanoTime();
        boolean reachedMinDuration;
        try {
            listWatchClient.watchObjects(startResourceVersion, watchTimeout, () -> upToDate = true, this::handleEvent);
        } finally {
            reachedMinDuration = System.nanoTime() - startNanos >= MIN_WATCH_DURATION.toNanos();
            if (reachedMinDuration && upToDate) backoff.reset();
        }
        if (!reachedMinDuration) throw new IOException("the watch closed immediately");
    }

    private void handleEvent(EventType eventType, DecodedObject<T> item) {
        if (eventType == EventType.DELETED) {
            invokeHandler(handler::onDelete, item.object());
        } else if (eventType != EventType.BOOKMARK && item.complete()) {
            invokeHandler(handler::onAddOrUpdate, item.object());
        }
        resourceVersion = item.object().getMetadata().getResourceVersion();
    }

    private void handleFailure(Exception failure) throws InterruptedException {
        Instant now = Instant.now();
        lastFailure =
                new WatchFailure(path, upToDate ? now : lastFailure.since(), String.valueOf(failure.getMessage()));
        upToDate = false;
        backoff.recordFailure(now, INITIAL_RETRY_DELAY);
        long backoffMillis = Duration.between(now, backoff.getRetryTime()).toMillis();
        if (failure instanceof KubernetesClientException apiException
                && ApiStatusParser.parseException(apiException).isResourceVersionUnavailable()) {
            resourceVersion = null;
            LOG.infof("Listing %s again: %s", path, failure.getMessage());
        } else {
            LOG.warnf(
                    "Watch of %s failed at resourceVersion %s; retrying within %d ms: %s",
                    path, resourceVersion, backoffMillis, failure);
        }
        Thread.sleep(ThreadLocalRandom.current().nextLong(backoffMillis / 2, backoffMillis));
    }

    private <V> void invokeHandler(Consumer<V> callback, V value) {
        if (closed) return;
        try {
            callback.accept(value);
        } catch (RuntimeException e) {
            String description = value instanceof HasMetadata object ? getObjectKey(object.getMetadata()) : "the list";
            LOG.errorf(e, "Event handler failed for %s of %s", description, path);
        }
    }

    private static String getObjectKey(ObjectMeta metadata) {
        String namespace = metadata.getNamespace();
        return namespace == null || namespace.isEmpty() ? metadata.getName() : namespace + "/" + metadata.getName();
    }
}
