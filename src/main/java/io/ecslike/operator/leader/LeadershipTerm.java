package io.ecslike.operator.leader;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import io.ecslike.operator.ControllerManager;
import io.ecslike.operator.FailureLogger;
import io.ecslike.operator.KubernetesClientFactory;
import io.ecslike.operator.ServiceInformerMonitor;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;

/**
 * The lifecycle of one {@link ControllerManager}: it syncs its caches, waits as a standby, and leads until the lease
 * expires. No state is reused, so a replica that becomes leader again starts from the API server's state.
 */
final class LeadershipTerm implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(LeadershipTerm.class);
    private static final Duration CACHE_SYNC_TIMEOUT = Duration.ofMinutes(10);

    private final WriteFence fence = new WriteFence(Ticker.systemTicker());
    private final KubernetesClient client;
    /** Startup calls may block, so they run on a separate thread while the lease is renewed. */
    private final ExecutorService startupExecutor = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("ecslike-start").daemon().factory());

    private final Stopwatch timeSinceSynced = Stopwatch.createStarted();
    /** Exports this term's meters through the process's registry, until the term is closed. */
    private final CompositeMeterRegistry termRegistry = new CompositeMeterRegistry();

    private final MeterRegistry meterRegistry;
    private final ControllerManager controllerManager;
    private volatile boolean watchesStarted;
    private boolean leadershipStarted;

    LeadershipTerm(MeterRegistry meterRegistry, Set<String> watchedNamespaces) {
        this.meterRegistry = meterRegistry;
        termRegistry.add(meterRegistry);
        var informerMonitor = new ServiceInformerMonitor(InstantSource.system());
        client = KubernetesClientFactory.createFencedClient(meterRegistry, fence, informerMonitor);
        controllerManager =
                new ControllerManager(client, informerMonitor, termRegistry, watchedNamespaces, fence::isOpen);
        runStartupStep("watch the cluster", () -> {
            controllerManager.startWatches();
            watchesStarted = true;
        });
    }

    boolean hasSynced() {
        return watchesStarted && !fence.isClosed() && controllerManager.hasSynced();
    }

    boolean isLeader() {
        return fence.isOpen();
    }

    boolean hasEnded() {
        if (hasSynced()) timeSinceSynced.reset().start();
        return fence.isClosed() || timeSinceSynced.elapsed().compareTo(CACHE_SYNC_TIMEOUT) > 0;
    }

    /** {@code deadlineNanos} is a {@link System#nanoTime()} value. */
    void extendLeadership(long deadlineNanos) {
        fence.openUntil(deadlineNanos);
        if (!leadershipStarted && fence.isOpen()) {
            leadershipStarted = true;
            LOG.info("Leading");
            runStartupStep("start the controllers", () -> controllerManager.startReconcilers(this::endTerm));
        }
    }

    void endTerm() {
        fence.close();
    }

    ControllerManager getControllerManager() {
        return controllerManager;
    }

    private void runStartupStep(String operation, Runnable step) {
        startupExecutor.execute(() -> {
            boolean succeeded = false;
            try {
                step.run();
                succeeded = true;
            } catch (RuntimeException e) {
                if (!fence.isClosed()) FailureLogger.logWarning(LOG, operation, e);
            } finally {
                if (!succeeded) endTerm();
            }
        });
    }

    @Override
    public void close() {
        if (isLeader()) controllerManager.flushEvents();
        endTerm();
        if (leadershipStarted) LOG.info("No longer leading");
        startupExecutor.shutdownNow();
        try (client) {
            controllerManager.close();
        } finally {
            // Remove this term's meters, or they would shadow the gauges that the next term registers.
            termRegistry.clear();
            termRegistry.remove(meterRegistry);
        }
    }
}
