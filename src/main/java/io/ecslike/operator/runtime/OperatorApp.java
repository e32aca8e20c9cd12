package io.ecslike.operator.runtime;

import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.operator.KubernetesClientFactory;
import io.ecslike.operator.leader.LeaderElectionLoop;
import io.ecslike.operator.leader.LeaseElector;
import io.ecslike.operator.webhook.EvictionReviewer;
import io.ecslike.operator.webhook.EvictionServer;
import io.ecslike.operator.webhook.WebhookAddress;
import io.ecslike.operator.webhook.WebhookManager;
import io.ecslike.operator.webhook.WebhookRegistration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.ShutdownEvent;
import io.vertx.core.Vertx;
import io.vertx.core.net.SocketAddress;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.jboss.logging.Logger;

/** The entry point of the operator process. */
@Singleton
public class OperatorApp implements QuarkusApplication {

    private static final Logger LOG = Logger.getLogger(OperatorApp.class);
    private static final int INVALID_CONFIG_EXIT_CODE = 2;
    /** Shorter than the default termination grace period of 30 s. */
    private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(20);

    private final MeterRegistry meterRegistry;
    private final Vertx vertx;
    private final HealthChecks healthChecks;
    private final String host;
    private final CountDownLatch stopSignal = new CountDownLatch(1);
    private final CountDownLatch finishedSignal = new CountDownLatch(1);

    OperatorApp(
            MeterRegistry meterRegistry,
            Vertx vertx,
            HealthChecks healthChecks,
            @ConfigProperty(name = "quarkus.http.host") String host) {
        this.meterRegistry = meterRegistry;
        this.vertx = vertx;
        this.healthChecks = healthChecks;
        this.host = host;
    }

    @Override
    public int run(String... arguments) {
        try {
            OperatorConfig config;
            try {
                config = OperatorConfig.from(System.getenv(), KubernetesClientFactory.getCurrentNamespace());
            } catch (IllegalArgumentException e) {
                LOG.error(e.getMessage());
                return INVALID_CONFIG_EXIT_CODE;
            }
            runOperator(config);
            return 0;
        } finally {
            finishedSignal.countDown();
        }
    }

    private void runOperator(OperatorConfig config) {
        // The request timeout is a third of leaseDuration, which leaves time to retry before the lease expires.
        try (KubernetesClient client = KubernetesClientFactory.createLeaseAndWebhookClient(
                meterRegistry, config.leaseDuration().dividedBy(3))) {
            String identity = System.getenv().getOrDefault("HOSTNAME", "ecslike") + "_" + UUID.randomUUID();
            LOG.infof("Starting as %s against %s", identity, client.getMasterUrl());
            LeaderElectionLoop electionLoop = new LeaderElectionLoop(
                    new LeaseElector(client, config.namespace(), config.leaseDuration(), identity),
                    config.leaseDuration(),
                    meterRegistry,
                    config.watchedNamespaces(),
                    stopSignal);
            Optional<WebhookManager> webhookManager = config.webhook()
                    .map(address -> new WebhookManager(
                            client,
                            config.namespace(),
                            config.watchedNamespaces(),
                            address,
                            createEvictionServer(
                                    address,
                                    new EvictionReviewer(
                                            client, config.watchedNamespaces(), electionLoop::findEvictionHandler)),
                            electionLoop::isLeader));
            Gauge.builder("ecslike.leader", () -> electionLoop.isLeader() ? 1 : 0)
                    .description("1 on the replica that holds the lease")
                    .register(meterRegistry);
            healthChecks.setComponents(electionLoop, webhookManager);
            webhookManager.ifPresent(WebhookManager::startAsync);
            try {
                electionLoop.run();
            } finally {
                webhookManager.ifPresent(manager -> manager.stopAsync().awaitTerminated());
            }
        }
    }

    private EvictionServer createEvictionServer(WebhookAddress address, EvictionReviewer reviewer) {
        return new EvictionServer(
                vertx,
                SocketAddress.inetSocketAddress(address.port(), host),
                WebhookRegistration.TIMEOUT.minusSeconds(1),
                meterRegistry,
                reviewer::reviewEviction);
    }

    /** Blocks the shutdown until the lease is released, for at most SHUTDOWN_TIMEOUT. */
    void onShutdown(@Observes ShutdownEvent unused) {
        stopSignal.countDown();
        if (!Uninterruptibles.awaitUninterruptibly(finishedSignal, SHUTDOWN_TIMEOUT)) {
            LOG.warn("Exiting without releasing the lease");
        }
    }
}
