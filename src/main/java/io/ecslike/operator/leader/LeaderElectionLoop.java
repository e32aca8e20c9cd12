package io.ecslike.operator.leader;

import com.google.common.base.Ticker;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.operator.FailureLogger;
import io.ecslike.reconcile.EvictionAdmissionHandler;
import io.ecslike.reconcile.WatchHealth;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.jboss.logging.Logger;

/**
 * Runs successive {@link LeadershipTerm}s, and acquires or renews the lease while the current term is synced or
 * leading. A replica whose watch failure has timed out ends its term, and does not lead until its watches recover.
 */
public final class LeaderElectionLoop {
    private static final Logger LOG = Logger.getLogger(LeaderElectionLoop.class);
    private static final Duration SYNC_POLL_INTERVAL = Duration.ofMillis(25);

    /** Twice the time after which a reconcile reports a watch failure in status. */
    private static final Duration MIN_WATCH_FAILURE_TIMEOUT = Duration.ofSeconds(30);

    private final LeaseElector elector;
    private final MeterRegistry meterRegistry;
    private final Set<String> watchedNamespaces;
    private final WatchFailureTimer watchFailureTimer;
    private final Duration renewInterval;
    /**
     * Two thirds of the lease duration. The last third lets in-flight writes complete before another replica can lead.
     */
    private final Duration renewDeadline;

    private final Duration livenessTimeout;
    private final CountDownLatch stopSignal;
    private volatile Optional<LeadershipTerm> currentTerm = Optional.empty();
    private volatile boolean anotherReplicaLeads;
    private volatile long lastIterationNanos = System.nanoTime();

    public LeaderElectionLoop(
            LeaseElector elector,
            Duration leaseDuration,
            MeterRegistry meterRegistry,
            Set<String> watchedNamespaces,
            CountDownLatch stopSignal) {
        this.stopSignal = stopSignal;
        this.elector = elector;
        this.meterRegistry = meterRegistry;
        this.watchedNamespaces = watchedNamespaces;
        watchFailureTimer = new WatchFailureTimer(
                Comparators.max(MIN_WATCH_FAILURE_TIMEOUT, leaseDuration.multipliedBy(6)), Ticker.systemTicker());
        renewInterval = leaseDuration.multipliedBy(2).dividedBy(15);
        renewDeadline = leaseDuration.multipliedBy(2).dividedBy(3);
        livenessTimeout = leaseDuration.multipliedBy(2).plusMinutes(1);
    }

    /** Blocks until {@code stopSignal} is counted down. */
    public void run() {
        do {
            try (LeadershipTerm term = new LeadershipTerm(meterRegistry, watchedNamespaces)) {
                currentTerm = Optional.of(term);
                runTerm(term);
            }
            // Release between terms, so that a replica whose controller fails repeatedly does not block the others.
            releaseLease();
        } while (!awaitStopSignal(renewInterval));
    }

    public boolean isLeader() {
        return currentTerm.filter(LeadershipTerm::isLeader).isPresent();
    }

    public boolean hasSynced() {
        return currentTerm.filter(LeadershipTerm::hasSynced).isPresent();
    }

    /**
     * Returns whether no iteration ran within {@code livenessTimeout}. An API server outage does not count, because a
     * restart would not fix it.
     */
    public boolean isUnresponsive() {
        return System.nanoTime() - lastIterationNanos > livenessTimeout.toNanos();
    }

    public boolean hasWatchFailureTimedOut() {
        return watchFailureTimer.hasTimedOut();
    }

    public boolean isAnotherReplicaLeader() {
        return anotherReplicaLeads;
    }

    /** Returns the handler that reads this replica's caches, unless they are incomplete or their watch failure has timed out. */
    public Optional<EvictionAdmissionHandler> findEvictionHandler() {
        return currentTerm
                .filter(term -> term.hasSynced() && !hasWatchFailureTimedOut())
                .map(term -> term.getControllerManager().getEvictionHandler());
    }

    private void runTerm(LeadershipTerm term) {
        while (!term.hasEnded()) {
            boolean awaitsSync = !term.isLeader() && !term.hasSynced() && !hasWatchFailureTimedOut();
            if (!awaitsSync) runIteration(term);
            if (awaitStopSignal(awaitsSync ? SYNC_POLL_INTERVAL : renewInterval)) return;
        }
    }

    private void runIteration(LeadershipTerm term) {
        try {
            anotherReplicaLeads =
                    hasWatchFailureTimedOut() ? elector.isHeldByAnotherReplica() : !acquireOrRenewLease(term);
            checkWatches(term);
        } catch (KubernetesClientException e) {
            anotherReplicaLeads = false;
            watchFailureTimer.recordApiServerOutage();
            FailureLogger.logWarning(LOG, "acquire or renew the lease", e);
        }
    }

    /** Returns false if another replica holds the lease. */
    private boolean acquireOrRenewLease(LeadershipTerm term) {
        // Read the clock before the request, so that a process pause cannot extend the write deadline.
        long requestStartNanos = System.nanoTime();
        boolean acquired = elector.tryAcquireOrRenew();
        if (acquired) {
            term.extendLeadership(requestStartNanos + renewDeadline.toNanos());
        } else if (term.isLeader()) {
            term.endTerm();
        }
        return acquired;
    }

    private void checkWatches(LeadershipTerm term) {
        WatchHealth.WatchFailure failure =
                term.getControllerManager().getWatchHealth().findWatchFailure();
        if (failure == null) {
            watchFailureTimer.recordHealthyWatches();
            return;
        }
        switch (watchFailureTimer.recordWatchFailure()) {
            case NONE -> {}
            // A service in steady state has no other reason to be reconciled.
            case REPORT_IN_STATUS -> term.getControllerManager().enqueueAllServices();
            case END_TERM -> {
                LOG.errorf(
                        "The watch of %s has been down since %s; this replica does not lead until it recovers: %s",
                        failure.resource(), failure.since(), failure.message());
                term.endTerm();
            }
        }
    }

    private void releaseLease() {
        try {
            elector.releaseLease();
        } catch (KubernetesClientException e) {
            FailureLogger.logWarning(LOG, "release the lease", e);
        }
    }

    private boolean awaitStopSignal(Duration timeout) {
        lastIterationNanos = System.nanoTime();
        return Uninterruptibles.awaitUninterruptibly(stopSignal, timeout);
    }
}
