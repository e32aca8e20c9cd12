package io.ecslike.operator.leader;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.ecslike.operator.leader.WatchFailureTimer.Step;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WatchFailureTimerTest {
    private long nanos;
    private final WatchFailureTimer timer = new WatchFailureTimer(Duration.ofSeconds(120), new Ticker() {
        @Override
        public long read() {
            return nanos;
        }
    });

    private Step recordFailureAt(int second) {
        nanos = TimeUnit.SECONDS.toNanos(second);
        return timer.recordWatchFailure();
    }

    @Test
    void reportsAtHalfTheTimeoutAndEndsTheTermOnce() {
        assertThat(Stream.of(0, 59, 60, 119, 120, 500).map(this::recordFailureAt))
                .containsExactly(Step.NONE, Step.NONE, Step.REPORT_IN_STATUS, Step.NONE, Step.END_TERM, Step.NONE);
    }

    @Test
    void apiServerOutageRestartsTheTimeout() {
        recordFailureAt(0);
        timer.recordApiServerOutage();

        assertThat(Stream.of(600, 659, 660).map(this::recordFailureAt))
                .containsExactly(Step.NONE, Step.NONE, Step.REPORT_IN_STATUS);
    }

    @Test
    void onlyHealthyWatchesClearTheTimeout() {
        Stream.of(0, 60, 120).forEach(this::recordFailureAt);

        timer.recordApiServerOutage();
        assertThat(timer.hasTimedOut()).isTrue();
        timer.recordHealthyWatches();
        assertThat(timer.hasTimedOut()).isFalse();
    }
}
