package io.ecslike.simulation;

import static java.util.Comparator.comparing;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.PriorityQueue;

/** A discrete-event clock: runs callbacks in time order without real delays. */
public final class VirtualClock implements InstantSource {
    public static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private final PriorityQueue<ScheduledEvent> queue =
            new PriorityQueue<>(comparing(ScheduledEvent::scheduledTime).thenComparingLong(ScheduledEvent::sequence));
    private Instant now = START;
    private long nextSequence;

    private record ScheduledEvent(Instant scheduledTime, long sequence, Runnable callback) {}

    @Override
    public Instant instant() {
        return now;
    }

    void scheduleAt(Instant time, Runnable callback) {
        queue.add(new ScheduledEvent(Comparators.max(time, now), nextSequence++, callback));
    }

    void scheduleAfter(long delayMillis, Runnable callback) {
        scheduleAt(now.plusMillis(delayMillis), callback);
    }

    void runFor(Duration duration) {
        Instant endTime = now.plus(duration);
        for (long eventCount = 0;
                !queue.isEmpty() && !queue.element().scheduledTime.isAfter(endTime);
                eventCount++) {
            if (eventCount > 2_000_000) {
                throw new AssertionError("livelock: more than 2000000 events in one run, at " + now);
            }
            ScheduledEvent event = queue.remove();
            now = event.scheduledTime;
            event.callback.run();
        }
        now = endTime;
    }
}
