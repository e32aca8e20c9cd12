package io.ecslike.operator;

import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** Writes events in order on one thread, so that no reconcile waits for them. As in client-go, a full queue drops events. */
final class EventQueue implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(EventQueue.class);

    private final Consumer<Event> eventWriter;
    private final Counter droppedCounter;
    private final ExecutorService executor;

    EventQueue(Consumer<Event> eventWriter, int capacity, MeterRegistry meterRegistry) {
        this.eventWriter = eventWriter;
        droppedCounter = Counter.builder("ecslike.events.dropped")
                .description("Events that did not fit in the queue, or whose write failed")
                .register(meterRegistry);
        executor = new ThreadPoolExecutor(
                1,
                1,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(capacity),
                Thread.ofPlatform().name("event-writer").daemon().factory(),
                (_, _) -> droppedCounter.increment());
    }

    void enqueueEvent(Event event) {
        executor.execute(() -> writeEvent(event));
    }

    /** Accepts no more events, and waits at most {@code timeout} for the queued ones to be written. */
    void flushEvents(Duration timeout) {
        executor.shutdown();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(executor, timeout)) {
            LOG.warnf("Dropping the events that were not written within %d ms of the shutdown", timeout.toMillis());
        }
    }

    @Override
    public void close() {
        executor.shutdownNow();
    }

    private void writeEvent(Event event) {
        try {
            eventWriter.accept(event);
        } catch (KubernetesClientException e) {
            droppedCounter.increment();
            LOG.debugf("Cannot write an event: %s", e.getMessage());
        }
    }
}
