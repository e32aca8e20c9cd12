package io.ecslike.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EventQueueTest {
    private static final Duration FLUSH_TIMEOUT = Duration.ofMinutes(1);

    private final MeterRegistry meterRegistry = new SimpleMeterRegistry();
    private final List<String> writtenReasons = new CopyOnWriteArrayList<>();
    private final CountDownLatch serverResponds = new CountDownLatch(1);

    @AutoClose
    private final EventQueue queue = new EventQueue(
            event -> {
                Uninterruptibles.awaitUninterruptibly(serverResponds);
                if (event.getReason().equals("rejected")) throw new KubernetesClientException("forbidden");
                writtenReasons.add(event.getReason());
            },
            2,
            meterRegistry);

    @Test
    void fullQueueDropsEventsWithoutBlocking() {
        enqueueAndFlush("in flight", "queued 1", "queued 2", "overflow");

        assertThat(writtenReasons).containsExactly("in flight", "queued 1", "queued 2");
        assertThat(meterRegistry.counter("ecslike.events.dropped").count()).isOne();
    }

    @Test
    void failedWriteDropsOnlyItsEvent() {
        enqueueAndFlush("rejected", "accepted");

        assertThat(writtenReasons).containsExactly("accepted");
        assertThat(meterRegistry.counter("ecslike.events.dropped").count()).isOne();
    }

    private void enqueueAndFlush(String... reasons) {
        for (String reason : reasons) {
            queue.enqueueEvent(new EventBuilder().withReason(reason).build());
        }
        serverResponds.countDown();
        queue.flushEvents(FLUSH_TIMEOUT);
    }
}
