package io.ecslike.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.ecslike.documents.Document;
import io.ecslike.documents.DocumentReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A read-only API server on the loopback interface, for commands that need a live cluster. It echoes pod dry runs. */
public final class StubApiServer implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpServer server;
    private final Path kubeconfig;
    private final List<JsonNode> objects;
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private volatile String deniedRequestPattern = "";
    private volatile String denialMessage = "";

    public StubApiServer(ClusterDumpBuilder dump, Path tempDirectory) throws IOException {
        objects = DocumentReader.parseDocuments("cluster", dump.toString()).stream()
                .map(Document::getJson)
                .toList();
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::handleRequest);
        server.start();
        kubeconfig = Files.writeString(tempDirectory.resolve("kubeconfig"), """
                clusters: [{name: a, cluster: {server: "http://127.0.0.1:%d"}}]
                contexts: [{name: a, context: {cluster: a, namespace: default}}]
                current-context: a
                """.formatted(
                        server.getAddress().getPort()));
    }

    /** Responds with 403 to each request whose "METHOD path" matches {@code requestPattern}. */
    public void denyRequests(String requestPattern, String message) {
        deniedRequestPattern = requestPattern;
        denialMessage = message;
    }

    /** Returns the requests received so far, as "METHOD path?query". */
    public List<String> listRequests() {
        return List.copyOf(requests);
    }

    public CliResult runCli(String input, String commandLine) {
        return CliResult.withInput(
                input,
                Stream.concat(Stream.of(commandLine.split(" ")), Stream.of("--kubeconfig=" + kubeconfig))
                        .toArray(String[]::new));
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        String method = exchange.getRequestMethod();
        String path = exchange.getRequestURI().getPath();
        JsonNode requestBody = JSON.readTree(exchange.getRequestBody());
        requests.add(method + " " + exchange.getRequestURI());
        if ((method + " " + path).matches(deniedRequestPattern)) {
            sendStatus(exchange, 403, denialMessage);
        } else if (method.equals("POST")) {
            sendJson(exchange, 201, requestBody);
        } else if (path.contains("/namespaces/")) {
            sendObject(exchange, path);
        } else {
            sendList(exchange, path);
        }
    }

    private void sendObject(HttpExchange exchange, String path) throws IOException {
        for (JsonNode object : objects) {
            if (path.endsWith(
                    getResourcePath(object) + "/" + object.at("/metadata/name").asText())) {
                sendJson(exchange, 200, object);
                return;
            }
        }
        sendStatus(exchange, 404, "not found");
    }

    private void sendList(HttpExchange exchange, String path) throws IOException {
        List<JsonNode> items = objects.stream()
                .filter(object -> path.endsWith(getResourcePath(object)))
                .toList();
        sendJson(exchange, 200, Map.of("metadata", Map.of("resourceVersion", "1"), "items", items));
    }

    private static String getResourcePath(JsonNode object) {
        return "/" + object.path("kind").asText().toLowerCase(Locale.ROOT).replaceFirst("y$", "ie") + "s";
    }

    private static void sendStatus(HttpExchange exchange, int code, String message) throws IOException {
        sendJson(exchange, code, Map.of("apiVersion", "v1", "kind", "Status", "code", code, "message", message));
    }

    private static void sendJson(HttpExchange exchange, int code, Object body) throws IOException {
        try (exchange) {
            byte[] bytes = JSON.writeValueAsBytes(body);
            exchange.sendResponseHeaders(code, bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }
}
