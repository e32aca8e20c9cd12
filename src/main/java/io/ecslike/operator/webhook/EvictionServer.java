package io.ecslike.operator.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.ecslike.operator.FailureLogger;
import io.fabric8.kubernetes.api.model.StatusBuilder;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionRequest;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionResponse;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionResponseBuilder;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionReview;
import io.fabric8.kubernetes.api.model.admission.v1.AdmissionReviewBuilder;
import io.fabric8.kubernetes.api.model.policy.v1.Eviction;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.SSLOptions;
import io.vertx.core.net.SocketAddress;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Serves AdmissionReviews for evictions, and fails open if the handler throws or exceeds {@code decisionTimeout}.
 * Denying an eviction starts a move, so requests without the secret token in their path are rejected.
 */
public final class EvictionServer implements AutoCloseable {
    public static final String PATH = "/evictions";
    static final String METER_NAME = "ecslike.evictions";

    private static final Logger LOG = Logger.getLogger(EvictionServer.class);
    private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();
    private static final ThreadFactory DECISION_THREADS =
            Thread.ofVirtual().name("ecslike-eviction-", 0).factory();

    private final Vertx vertx;
    private final SocketAddress address;
    private final Duration decisionTimeout;
    private final Function<EvictionRequest, Optional<String>> admissionHandler;
    private final Counter deniedCounter;
    private final Counter allowedCounter;
    private final Counter failedOpenCounter;
    private volatile String secretPath = "";
    private volatile @Nullable HttpServer server;

    public EvictionServer(
            Vertx vertx,
            SocketAddress address,
            Duration decisionTimeout,
            MeterRegistry meterRegistry,
            Function<EvictionRequest, Optional<String>> admissionHandler) {
        this.vertx = vertx;
        this.address = address;
        this.decisionTimeout = decisionTimeout;
        this.admissionHandler = admissionHandler;
        deniedCounter = meterRegistry.counter(METER_NAME, "answer", "held");
        allowedCounter = meterRegistry.counter(METER_NAME, "answer", "allowed");
        failedOpenCounter = meterRegistry.counter(METER_NAME, "answer", "failed_open");
    }

    /** Starts listening, or replaces the certificate and token without closing connections. Returns the port. */
    int startOrReconfigure(CertificateWithKey certificate, String token) {
        secretPath = PATH + "/" + token;
        PemKeyCertOptions keyCertOptions = new PemKeyCertOptions()
                .setCertValue(Buffer.buffer(certificate.getCertificatePem()))
                .setKeyValue(Buffer.buffer(certificate.getKeyPem()));
        HttpServer httpServer = server;
        if (httpServer == null) {
            HttpServerOptions options = new HttpServerOptions()
                    .setSsl(true)
                    .setKeyCertOptions(keyCertOptions)
                    .setIdleTimeout(120);
            httpServer = awaitResult(vertx.createHttpServer(options)
                    .requestHandler(this::handleRequest)
                    .listen(address));
            server = httpServer;
        } else {
            awaitResult(httpServer.updateSSLOptions(new SSLOptions().setKeyCertOptions(keyCertOptions)));
        }
        return httpServer.actualPort();
    }

    boolean isListening() {
        return server != null;
    }

    private void handleRequest(HttpServerRequest request) {
        byte[] path = String.valueOf(request.path()).getBytes(UTF_8);
        if (!MessageDigest.isEqual(path, secretPath.getBytes(UTF_8))) {
            request.response().setStatusCode(404).end();
            return;
        }
        request.body()
                .compose(body -> Future.fromCompletionStage(processReview(body), vertx.getOrCreateContext()))
                .onSuccess(reviewResponse -> request.response()
                        .putHeader("Content-Type", "application/json")
                        .end(SERIALIZATION.asJson(reviewResponse)))
                .onFailure(e -> request.response().setStatusCode(400).end("not an AdmissionReview"));
    }

    /** Throws if {@code body} is not an AdmissionReview of an Eviction. */
    private CompletableFuture<AdmissionReview> processReview(Buffer body) {
        AdmissionRequest request =
                SERIALIZATION.unmarshal(body.toString(), AdmissionReview.class).getRequest();
        EvictionRequest eviction =
                EvictionRequest.of(request, SERIALIZATION.convertValue(request.getObject(), Eviction.class));
        return startDecision(eviction)
                .handle((reason, failure) -> {
                    if (failure == null) {
                        (reason.isPresent() ? deniedCounter : allowedCounter).increment();
                        return reason;
                    }
                    failedOpenCounter.increment();
                    FailureLogger.logWarning(
                            LOG,
                            "review the eviction of " + eviction.namespace() + "/" + eviction.podName(),
                            requireNonNullElse(failure.getCause(), failure));
                    return Optional.<String>empty();
                })
                .thenApply(reason -> buildReviewResponse(request.getUid(), reason));
    }

    /** Runs the handler on its own virtual thread, which is interrupted after {@code decisionTimeout}. */
    private CompletableFuture<Optional<String>> startDecision(EvictionRequest eviction) {
        var decision = new CompletableFuture<Optional<String>>();
        Thread thread = DECISION_THREADS.newThread(() -> decision.complete(admissionHandler.apply(eviction)));
        thread.setUncaughtExceptionHandler((_, failure) -> decision.completeExceptionally(failure));
        thread.start();
        return decision.orTimeout(decisionTimeout.toMillis(), TimeUnit.MILLISECONDS)
                .whenComplete((_, failure) -> {
                    if (failure instanceof TimeoutException) thread.interrupt();
                });
    }

    private static AdmissionReview buildReviewResponse(String uid, Optional<String> denialReason) {
        AdmissionResponse response = new AdmissionResponseBuilder()
                .withUid(uid)
                .withAllowed(denialReason.isEmpty())
                .build();
        // Eviction clients retry on HTTP 429, as they do for a PodDisruptionBudget.
        denialReason.ifPresent(reason -> response.setStatus(new StatusBuilder()
                .withApiVersion(null)
                .withKind(null)
                .withCode(429)
                .withReason("TooManyRequests")
                .withMessage(reason)
                .build()));
        return new AdmissionReviewBuilder().withResponse(response).build();
    }

    private static <T> T awaitResult(Future<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        HttpServer httpServer = server;
        if (httpServer != null) awaitResult(httpServer.close());
    }
}
