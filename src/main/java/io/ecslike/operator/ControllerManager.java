package io.ecslike.operator;

import io.ecslike.api.EcsLikeService;
import io.ecslike.aws.InstanceTypes;
import io.ecslike.kube.ControllerRevisionStore;
import io.ecslike.kube.DryRunAdmissionClient;
import io.ecslike.kube.HttpDaemonSetClient;
import io.ecslike.kube.HttpEvictionClient;
import io.ecslike.kube.HttpPodClient;
import io.ecslike.kube.HttpStatusSink;
import io.ecslike.reconcile.EvictionAdmissionHandler;
import io.ecslike.reconcile.PlanExecutor;
import io.ecslike.reconcile.RulesCache;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.ServiceStates;
import io.ecslike.reconcile.ServiceSyncer;
import io.ecslike.reconcile.SpotMarketIndex;
import io.ecslike.reconcile.WatchHealth;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.config.Cloner;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Wires the reconcile loop to the API server for one leadership term. An instance leads at most once. */
public final class ControllerManager implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(ControllerManager.class);
    private static final int MAX_POD_WRITES_IN_FLIGHT = 32;
    private static final int MAX_CONCURRENT_RECONCILES = 24;
    private static final long PERIODIC_WORK_INTERVAL_MILLIS = 250;
    /** Holds the events of several thousand services that are created at once. */
    private static final int EVENT_QUEUE_CAPACITY = 10_000;

    private static final Duration EVENT_FLUSH_TIMEOUT = Duration.ofSeconds(2);

    private final InstantSource clock = InstantSource.system();
    private final KubernetesClient client;
    private final MeterRegistry meterRegistry;
    private final Set<String> watchedNamespaces;
    private final BooleanSupplier isLeader;

    private final ScheduledExecutorService requeueTimer = createTimer("requeue");

    /** Separate from {@link #requeueTimer}, so that a consolidation run delays no requeue. */
    private final ScheduledExecutorService periodicWorkTimer = createTimer("periodic-work");

    private final ThrottledReconcileQueue queue = new ThrottledReconcileQueue(requeueTimer);
    private final SchedulerCache schedulerCache =
            new SchedulerCache(queue, new SplittableRandom(), InstanceTypes::getKnownTypes);
    private final SpotMarketIndex marketIndex = new SpotMarketIndex();
    private final RulesCache rulesCache = new RulesCache(queue, marketIndex);
    private final EventQueue eventQueue;
    private final ClusterWatches watches;
    private final EvictionAdmissionHandler evictionHandler;
    private @Nullable Operator operator;

    /**
     * Does nothing until {@link #startWatches()}.
     *
     * @param informerMonitor an interceptor of {@code client}
     * @param watchedNamespaces empty for all
     * @param isLeader whether this replica holds the lease
     */
    public ControllerManager(
            KubernetesClient client,
            ServiceInformerMonitor informerMonitor,
            MeterRegistry meterRegistry,
            Set<String> watchedNamespaces,
            BooleanSupplier isLeader) {
        this.client = client;
        this.meterRegistry = meterRegistry;
        this.watchedNamespaces = watchedNamespaces;
        this.isLeader = isLeader;
        eventQueue = new EventQueue(
                event -> client.v1().events().resource(event).create(), EVENT_QUEUE_CAPACITY, meterRegistry);
        watches = new ClusterWatches(client, meterRegistry, informerMonitor, schedulerCache, rulesCache, queue);
        evictionHandler = new EvictionAdmissionHandler(clock, schedulerCache, new HttpEvictionClient(client));
    }

    /** Starts filling the caches. Every replica calls it. */
    public void startWatches() {
        watches.start();
    }

    public boolean hasSynced() {
        return watches.hasSynced();
    }

    /** Starts the reconcilers and returns. Called once, on becoming leader with synced caches. {@code endTerm} runs if an informer stops permanently. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void startReconcilers(Runnable endTerm) {
        var metrics = new OperatorMetrics(meterRegistry);
        ServiceSyncer syncer = createServiceSyncer();
        var serviceReconciler =
                new ServiceReconciler(clock, syncer, queue, new EventRecorder(eventQueue), metrics, isLeader);
        var marketReconciler = new MarketReconciler(marketIndex::listInstanceTypes, Clock.systemUTC());
        marketIndex.setUsageListener(marketReconciler::onInstanceTypesChanged);

        Operator newOperator = createOperator(endTerm);
        GenericRetry retry =
                new GenericRetry().withoutMaxAttempts().setInitialInterval(500).setMaxInterval(16_000);
        newOperator.register(serviceReconciler, options -> {
            options.withRetry(retry).withGenerationAware(false).withOnUpdateFilter(ServiceReconciler::needsReconcile);
            if (!watchedNamespaces.isEmpty()) options.settingNamespaces(watchedNamespaces);
        });
        newOperator.register(new PolicyReconciler(), options -> options.withRetry(retry));
        newOperator.register(marketReconciler, options -> options.withRetry(retry));
        synchronized (this) {
            operator = newOperator;
        }
        watches.registerServiceInformerGauge();
        newOperator.start();
        periodicWorkTimer.scheduleWithFixedDelay(
                () -> runPeriodicWork(syncer, metrics), 1, PERIODIC_WORK_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }

    public WatchHealth getWatchHealth() {
        return watches;
    }

    /** Returns a handler that reads this instance's caches. Any replica may call it. */
    public EvictionAdmissionHandler getEvictionHandler() {
        return evictionHandler;
    }

    public void enqueueAllServices() {
        queue.enqueueAll();
    }

    /** Waits briefly for the queued events to be written. Later events are dropped. */
    public void flushEvents() {
        eventQueue.flushEvents(EVENT_FLUSH_TIMEOUT);
    }

    /** Stops the watches and all work. The caller closes the client and removes the meters. */
    @Override
    public synchronized void close() {
        watches.close();
        eventQueue.close();
        requeueTimer.shutdownNow();
        periodicWorkTimer.shutdownNow();
        if (operator != null) operator.stop();
    }

    private ServiceSyncer createServiceSyncer() {
        var planExecutor = new PlanExecutor(
                clock,
                schedulerCache,
                new HttpPodClient(client),
                new HttpDaemonSetClient(client, watches::findDaemonSetMetadata),
                MAX_POD_WRITES_IN_FLIGHT);
        var states = new ServiceStates(
                new DryRunAdmissionClient(client), new ControllerRevisionStore(client), new HttpStatusSink(client));
        return new ServiceSyncer(clock, watches, schedulerCache, rulesCache, planExecutor, states);
    }

    private Operator createOperator(Runnable endTerm) {
        return new Operator(options -> options.withKubernetesClient(client)
                .withCloseClientOnStop(false)
                .withResourceCloner(new Cloner() {
                    @Override
                    public <R extends HasMetadata> R clone(R resource) {
                        // The service reconciler never modifies its resource.
                        return resource instanceof EcsLikeService
                                ? resource
                                : client.getKubernetesSerialization().clone(resource);
                    }
                })
                .checkingCRDAndValidateLocalModel(false)
                .withUseSSAToPatchPrimaryResource(false)

                // The SDK would exit the process, and the eviction webhook with it. WatchHealth reports the failure
                // instead.
                .withStopOnInformerErrorDuringStartup(false)
                .withInformerStoppedHandler((informer, error) -> {
                    if (error == null) return;
                    LOG.errorf(
                            error,
                            "The informer of %s has stopped",
                            informer.getApiTypeClass().getSimpleName());
                    endTerm.run();
                })
                .withConcurrentReconciliationThreads(MAX_CONCURRENT_RECONCILES));
    }

    private void runPeriodicWork(ServiceSyncer syncer, OperatorMetrics metrics) {
        try {
            syncer.runPeriodicWork();
            metrics.updatePriceAgeGauges(rulesCache.listMarkets(), clock.instant());
        } catch (RuntimeException e) {
            LOG.error("Periodic work failed", e);
        }
    }

    private static ScheduledExecutorService createTimer(String threadName) {
        return new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().name(threadName).daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());
    }
}
