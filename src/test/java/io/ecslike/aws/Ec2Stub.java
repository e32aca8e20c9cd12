package io.ecslike.aws;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;

/**
 * A loopback stub of EC2's DescribeSpotPriceHistory. It returns the configured responses in order and repeats the last
 * one.
 */
public final class Ec2Stub implements AutoCloseable {
    public record StubResponse(int status, String body) {}

    private final HttpServer server;
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final Deque<StubResponse> responses = new ArrayDeque<>();

    public Ec2Stub() throws IOException {
        server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", this::handleRequest);
        server.start();
    }

    public static String createPriceRow(String instanceType, String zone, String price, String timestamp) {
        return "<item><instanceType>" + instanceType
                + "</instanceType><productDescription>Linux/UNIX</productDescription><spotPrice>" + price
                + "</spotPrice><timestamp>" + timestamp + "</timestamp><availabilityZone>" + zone
                + "</availabilityZone></item>";
    }

    public static StubResponse createPage(String nextToken, String... rows) {
        return new StubResponse(
                200,
                "<DescribeSpotPriceHistoryResponse xmlns=\"http://ec2.amazonaws.com/doc/2016-11-15/\">"
                        + "<requestId>1</requestId><spotPriceHistorySet>" + String.join("", rows)
                        + "</spotPriceHistorySet><nextToken>"
                        + nextToken + "</nextToken></DescribeSpotPriceHistoryResponse>");
    }

    public static StubResponse createErrorResponse(int status, String code) {
        return new StubResponse(
                status,
                "<Response><Errors><Error><Code>" + code + "</Code><Message>No</Message></Error></Errors></Response>");
    }

    public synchronized void setResponses(StubResponse... newResponses) {
        responses.clear();
        responses.addAll(List.of(newResponses));
    }

    /** Returns the URL-decoded request bodies. */
    public List<String> getRequests() {
        return requests;
    }

    public URI getEndpoint() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    public Ec2SpotPriceClient createClient() {
        return new Ec2SpotPriceClient(client -> client.endpointOverride(getEndpoint())
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("dummy", "dummy"))));
    }

    private synchronized void handleRequest(HttpExchange exchange) throws IOException {
        try (exchange) {
            requests.add(URLDecoder.decode(new String(exchange.getRequestBody().readAllBytes(), UTF_8), UTF_8));
            StubResponse response = responses.size() > 1 ? responses.remove() : responses.element();
            byte[] body = response.body().getBytes(UTF_8);
            exchange.getResponseHeaders().set("Connection", "close");
            exchange.sendResponseHeaders(response.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
