package io.ecslike.scenarios;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.Unchecked;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A proxy between the operator and the API server that can reject writes, drop responses or close all connections. */
final class FaultInjectionProxy implements AutoCloseable {
    private static final Pattern CONTENT_LENGTH_PATTERN = Pattern.compile("(?i)content-length: *(\\d+)");
    private static final Pattern WRITE_REQUEST_PATTERN =
            Pattern.compile("(POST|PATCH|DELETE) \\S+/(pods|ecslikeservices|controllerrevisions)");

    final AtomicInteger faultCount = new AtomicInteger();
    volatile double faultRate;
    volatile boolean dropStatusResponses;

    private final Sandbox sandbox;
    private final ServerSocket listener;
    private final ExecutorService executor = Executors.newCachedThreadPool();
    private final Set<Socket> openSockets = ConcurrentHashMap.newKeySet();
    private final Random random = new Random(1);
    private volatile boolean disconnected;

    FaultInjectionProxy(Sandbox sandbox) {
        this.sandbox = sandbox;
        listener = Unchecked.call(() -> new ServerSocket(0, 200, InetAddress.getLoopbackAddress()));
        executor.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                executor.submit(() -> handleConnection(client));
            }
        });
    }

    /** Writes a copy of {@code originalKubeconfig} whose server is this proxy, and returns its path. */
    String writeKubeconfig(Path originalKubeconfig) {
        return Unchecked.call(() -> Files.writeString(
                        sandbox.getDirectory().resolve("proxied-kubeconfig"),
                        Files.readString(originalKubeconfig)
                                .replaceFirst(
                                        "server: [^}]+", "server: 'http://127.0.0.1:" + listener.getLocalPort() + "'"))
                .toString());
    }

    void setDisconnected(boolean value) throws IOException {
        disconnected = value;
        for (Socket socket : openSockets) socket.close();
    }

    private Void handleConnection(Socket client) throws IOException {
        openSockets.add(client);
        try (client;
                Socket server = sandbox.getSslContext()
                        .getSocketFactory()
                        .createSocket(
                                "127.0.0.1", URI.create(sandbox.getApiUrl()).getPort())) {
            var dropResponse = new AtomicBoolean();
            executor.submit(() -> copyResponses(server, client, dropResponse));
            var requestStream = new BufferedInputStream(client.getInputStream());
            while (!disconnected) {
                String headers = readHeaders(requestStream);
                Matcher contentLength = CONTENT_LENGTH_PATTERN.matcher(headers);
                byte[] body =
                        requestStream.readNBytes(contentLength.find() ? Integer.parseInt(contentLength.group(1)) : 0);
                int faultType = WRITE_REQUEST_PATTERN.matcher(headers).lookingAt() && random.nextDouble() < faultRate
                        ? faultCount.incrementAndGet() % 3
                        : -1;
                if (faultType > 0) {
                    client.getOutputStream()
                            .write("HTTP/1.1 %d Fault\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n"
                                    .formatted(faultType == 1 ? 429 : 500)
                                    .getBytes(UTF_8));
                    continue;
                }
                dropResponse.set(faultType == 0 || (dropStatusResponses && headers.matches("(?s)PATCH \\S+/status.*")));
                server.getOutputStream().write(headers.getBytes(UTF_8));
                server.getOutputStream().write(body);
                if (headers.contains("websocket")) requestStream.transferTo(server.getOutputStream());
            }
            return null;
        } finally {
            openSockets.remove(client);
        }
    }

    private static Void copyResponses(Socket server, Socket client, AtomicBoolean dropResponse) throws IOException {
        try (client) {
            byte[] buffer = new byte[65_536];
            for (int byteCount = server.getInputStream().read(buffer);
                    byteCount > 0 && !dropResponse.get();
                    byteCount = server.getInputStream().read(buffer)) {
                client.getOutputStream().write(buffer, 0, byteCount);
            }
            return null;
        }
    }

    private static String readHeaders(InputStream input) throws IOException {
        var headers = new StringBuilder();
        while (headers.length() < 4 || headers.indexOf("\r\n\r\n", headers.length() - 4) < 0) {
            int nextByte = input.read();
            if (nextByte < 0) throw new EOFException();
            headers.append((char) nextByte);
        }
        return headers.toString();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        setDisconnected(true);
        executor.shutdownNow();
    }
}
