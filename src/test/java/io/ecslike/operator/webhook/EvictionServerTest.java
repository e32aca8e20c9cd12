package io.ecslike.operator.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.util.concurrent.Uninterruptibles;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.net.SocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EvictionServerTest {
    private static final String REVIEW_JSON = """
            {"request": {"uid": "u1", "namespace": "shop", "name": "web-0", "dryRun": false,
                         "object": {"metadata": {"annotations": {"by": "drain"}}, "deleteOptions": {}}}}""";

    private final Vertx vertx = Vertx.vertx();
    private final MeterRegistry meterRegistry = new SimpleMeterRegistry();
    private final List<EvictionRequest> receivedRequests = new CopyOnWriteArrayList<>();
    private final CountDownLatch testEnded = new CountDownLatch(1);
    private volatile Supplier<Optional<String>> decision = () -> Optional.of("a \"replacement\" is starting");
    private final EvictionServer server = new EvictionServer(
            vertx, SocketAddress.inetSocketAddress(0, "127.0.0.1"), Duration.ofSeconds(4), meterRegistry, eviction -> {
                receivedRequests.add(eviction);
                return decision.get();
            });
    private CertificateWithKey authority = createAuthority();
    private final int port = server.startOrReconfigure(authority.issueServerCertificate("127.0.0.1"), "secret");

    @AfterEach
    void stopServer() {
        testEnded.countDown();
        server.close();
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void deniesEvictionWith429AndReason() throws Exception {
        assertThat(sendReview(REVIEW_JSON)).isEqualTo(new ObjectMapper().readTree("""
                {"uid": "u1", "allowed": false,
                 "status": {"code": 429, "reason": "TooManyRequests", "message": "a \\"replacement\\" is starting"}}"""));
        assertThat(receivedRequests)
                .containsExactly(new EvictionRequest("shop", "web-0", false, Map.of("by", "drain")));
        assertThat(getEvictionCount("held")).isOne();
    }

    @Test
    void detectsDryRunInRequestOrDeleteOptions() throws Exception {
        sendReview(REVIEW_JSON.replace("false", "true"));
        sendReview(REVIEW_JSON.replace("{}", "{\"dryRun\": [\"All\"]}"));

        assertThat(receivedRequests).extracting(EvictionRequest::dryRun).containsExactly(true, true);
    }

    @Test
    void allowsEvictionWhenHandlerAllowsThrowsOrTimesOut() throws Exception {
        decision = Optional::empty;
        assertThat(sendReview(REVIEW_JSON).path("allowed").asBoolean()).isTrue();
        decision = () -> {
            throw new KubernetesClientException("no response");
        };
        assertThat(sendReview(REVIEW_JSON).path("allowed").asBoolean()).isTrue();
        decision = () -> {
            Uninterruptibles.awaitUninterruptibly(testEnded);
            return Optional.of("too late");
        };
        assertThat(sendReview(REVIEW_JSON).path("allowed").asBoolean()).isTrue();

        assertThat(List.of(getEvictionCount("allowed"), getEvictionCount("failed_open")))
                .containsExactly(1.0, 2.0);
    }

    @Test
    void slowRequestsDoNotDelayTheNextAndAreInterruptedAtTheDeadline() throws Exception {
        int slowRequestCount = 20;
        var started = new CountDownLatch(slowRequestCount);
        var interrupted = new CountDownLatch(slowRequestCount);
        decision = () -> {
            started.countDown();
            try {
                testEnded.await();
            } catch (InterruptedException _) {
                interrupted.countDown();
            }
            return Optional.empty();
        };

        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            var slowResponses = Stream.generate(() -> executor.submit(() -> sendReview(REVIEW_JSON)))
                    .limit(slowRequestCount)
                    .toList();
            assertThat(started.await(60, TimeUnit.SECONDS))
                    .as("all slow requests reach the handler")
                    .isTrue();
            decision = () -> Optional.of("denied");

            assertThat(sendReview(REVIEW_JSON).at("/status/message").asText()).isEqualTo("denied");
            assertThat(interrupted.await(60, TimeUnit.SECONDS))
                    .as("all slow requests are interrupted")
                    .isTrue();
            for (var response : slowResponses) {
                assertThat(response.get().path("allowed").asBoolean()).isTrue();
            }
        }
    }

    @Test
    void rejectsInvalidTokenAndMalformedBody() throws Exception {
        for (String path : List.of("/evictions", "/evictions/", "/evictions/secre", "/evictions/secret/x")) {
            assertThat(sendPost(path, REVIEW_JSON).statusCode()).as(path).isEqualTo(404);
        }
        for (String body : List.of("", "{", "{}", "[]")) {
            assertThat(sendPost("/evictions/secret", body).statusCode())
                    .as(body)
                    .isEqualTo(400);
        }
        assertThat(receivedRequests).isEmpty();
    }

    @Test
    void reloadsCertificateAndTokenWithoutRestart() throws Exception {
        authority = createAuthority();
        server.startOrReconfigure(authority.issueServerCertificate("127.0.0.1"), "other");

        assertThat(sendPost("/evictions/other", REVIEW_JSON).statusCode()).isEqualTo(200);
        assertThat(sendPost("/evictions/secret", REVIEW_JSON).statusCode()).isEqualTo(404);
    }

    private static CertificateWithKey createAuthority() {
        return CertificateWithKey.createAuthority(
                Instant.now().minusSeconds(60), Instant.now().plusSeconds(3600));
    }

    private double getEvictionCount(String answerLabel) {
        return meterRegistry
                .get(EvictionServer.METER_NAME)
                .tag("answer", answerLabel)
                .counter()
                .count();
    }

    private JsonNode sendReview(String review) throws Exception {
        return new ObjectMapper()
                .readTree(sendPost("/evictions/secret?timeout=5s", review).body())
                .path("response");
    }

    private HttpResponse<String> sendPost(String path, String body) throws Exception {
        KeyStore trustStore = KeyStore.getInstance(KeyStore.getDefaultType());
        trustStore.load(null);
        trustStore.setCertificateEntry("ca", new JcaX509CertificateConverter().getCertificate(authority.x509()));
        TrustManagerFactory trustManagerFactory =
                TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trustManagerFactory.init(trustStore);
        SSLContext sslContext = SSLContext.getInstance("TLS");
        sslContext.init(null, trustManagerFactory.getTrustManagers(), null);
        HttpRequest request = HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + port + path))
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HttpClient.newBuilder()
                .sslContext(sslContext)
                .build()
                .send(request, HttpResponse.BodyHandlers.ofString());
    }
}
