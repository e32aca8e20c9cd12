package io.ecslike.operator.webhook;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.AbstractScheduledService;
import io.ecslike.operator.FailureLogger;
import io.ecslike.operator.KubernetesClientFactory;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.bouncycastle.cert.X509CertificateHolder;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Syncs the webhook's Secret, server and registration. Every replica serves the webhook; only the leader registers it.
 */
public final class WebhookManager extends AbstractScheduledService {
    private static final Logger LOG = Logger.getLogger(WebhookManager.class);
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(10);
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final WebhookAddress address;
    private final EvictionServer server;
    private final BooleanSupplier leaderCheck;
    private final WebhookRegistration registration;
    private final Secret emptySecret;
    private final Stopwatch timeSinceRefresh = Stopwatch.createUnstarted();
    private Duration refreshDelay = Duration.ZERO;
    private boolean wasLeader;
    private @Nullable Credentials activeCredentials;

    private record Credentials(X509CertificateHolder signer, String token) {}

    public WebhookManager(
            KubernetesClient client,
            String namespace,
            Set<String> watchedNamespaces,
            WebhookAddress address,
            EvictionServer server,
            BooleanSupplier leaderCheck) {
        this.client = client;
        this.address = address;
        this.server = server;
        this.leaderCheck = leaderCheck;
        registration = new WebhookRegistration(client, namespace, watchedNamespaces, address);
        emptySecret = new SecretBuilder()
                .withNewMetadata()
                .withNamespace(namespace)
                .withName("ecslike-webhook")
                .endMetadata()
                .build();
    }

    public boolean isListening() {
        return server.isListening();
    }

    @Override
    protected Scheduler scheduler() {
        // Most iterations only check whether leadership has changed.
        return Scheduler.newFixedDelaySchedule(Duration.ZERO, Duration.ofMillis(200));
    }

    @Override
    protected void runOneIteration() {
        boolean isLeader = leaderCheck.getAsBoolean();
        if (isLeader == wasLeader && timeSinceRefresh.elapsed().compareTo(refreshDelay) < 0) return;
        wasLeader = isLeader;
        timeSinceRefresh.reset().start();
        try {
            Instant now = Instant.now();
            WebhookSecret secret = syncSecret(now);
            configureServer(secret.getSigningAuthority(now), secret.token());
            if (isLeader) registration.syncConfiguration(secret);
            refreshDelay = REFRESH_INTERVAL;
        } catch (RuntimeException e) {
            FailureLogger.logWarning(LOG, "set up the eviction webhook", e);
            refreshDelay = server.isListening() ? REFRESH_INTERVAL : RETRY_INTERVAL;
        }
    }

    /** If two replicas write concurrently, one gets a conflict and reads the other's Secret on its next refresh. */
    private WebhookSecret syncSecret(Instant now) {
        Secret storedSecret = KubernetesClientFactory.getOrCreate(client, emptySecret);
        WebhookSecret secret = WebhookSecret.loadOrRenew(storedSecret.getData(), now);
        if (!secret.toSecretData().equals(storedSecret.getData())) {
            storedSecret.setData(secret.toSecretData());
            client.resource(storedSecret).update();
        }
        return secret;
    }

    private void configureServer(CertificateWithKey signer, String token) {
        var desiredCredentials = new Credentials(signer.x509(), token);
        if (desiredCredentials.equals(activeCredentials)) return;
        int port = server.startOrReconfigure(
                signer.issueServerCertificate(address.url().getHost()), token);
        LOG.infof("Eviction webhook is listening on port %d", port);
        activeCredentials = desiredCredentials;
    }

    @Override
    protected void shutDown() {
        server.close();
    }
}
