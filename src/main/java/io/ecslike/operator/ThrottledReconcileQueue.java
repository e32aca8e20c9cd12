package io.ecslike.operator;

import com.google.common.collect.Comparators;
import io.ecslike.api.EcsLikeService;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.ReconcileQueue;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * Delivers reconcile requests to the Java Operator SDK. A service's next reconcile is delayed by {@link
 * #REQUEUE_DELAY_MULTIPLIER} times its last planning time, so that no service can monopolize the cache's lock.
 */
final class ThrottledReconcileQueue implements ReconcileQueue {
    private static final int REQUEUE_DELAY_MULTIPLIER = 8;
    private static final Duration MAX_REQUEUE_DELAY = Duration.ofSeconds(1);

    private final SimpleInboundEventSource<EcsLikeService> eventSource = new SimpleInboundEventSource<>("cluster");
    private final Map<WorkloadKey, QueueEntry> entries = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer;

    private static final class QueueEntry {
        final ResourceID resourceId;
        final AtomicBoolean enqueued = new AtomicBoolean();
        volatile long notBeforeNanos = System.nanoTime();

        QueueEntry(WorkloadKey key) {
            resourceId = new ResourceID(key.name(), key.namespace());
        }
    }

    ThrottledReconcileQueue(ScheduledExecutorService timer) {
        this.timer = timer;
    }

    SimpleInboundEventSource<EcsLikeService> getEventSource() {
        return eventSource;
    }

    /** Must precede a reconcile's first read, so that no event between the read and the registration is lost. */
    void registerKey(WorkloadKey key) {
        entries.computeIfAbsent(key, QueueEntry::new);
    }

    void unregisterKey(WorkloadKey key) {
        entries.remove(key);
    }

    @Override
    public void recordPlanningTime(WorkloadKey key, Duration planningTime) {
        QueueEntry entry = entries.get(key);
        Duration delay = Comparators.min(MAX_REQUEUE_DELAY, planningTime.multipliedBy(REQUEUE_DELAY_MULTIPLIER));
        if (entry != null) entry.notBeforeNanos = System.nanoTime() + delay.toNanos();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void enqueue(WorkloadKey key) {
        QueueEntry entry = entries.get(key);
        if (entry == null || !entry.enqueued.compareAndSet(false, true)) return;
        timer.schedule(
                () -> {
                    entry.enqueued.set(false);
                    eventSource.propagateEvent(entry.resourceId);
                },
                entry.notBeforeNanos - System.nanoTime(),
                TimeUnit.NANOSECONDS);
    }

    @Override
    public void enqueueMatching(Predicate<WorkloadKey> filter) {
        entries.keySet().stream().filter(filter).forEach(this::enqueue);
    }
}
