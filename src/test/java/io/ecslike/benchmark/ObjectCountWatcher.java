package io.ecslike.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.Unchecked;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Counts the live objects of a collection that match a predicate. Does not parse JSON, because it shares two cores with the system under
 * test.
 */
final class ObjectCountWatcher implements AutoCloseable {
    static final String METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    static final String BOUND = "fieldSelector=spec.nodeName!%3D";
    static final String RUNNING = "fieldSelector=status.phase%3DRunning";
    private static final Pattern GENERATION = Pattern.compile("\"generation\":(\\d+)");
    private static final Pattern OBSERVED_GENERATION = Pattern.compile("\"observedGeneration\":(\\d+)");

    private final Set<String> matchingUids = new HashSet<>();
    private final String pathAndQuery;
    private final String acceptHeader;
    private final Predicate<String> eventPredicate;
    private final Thread readerThread;
    private volatile boolean closed;
    private volatile Socket socket = new Socket();
    private String resourceVersion = "0";

    /** Counts the pods that match {@code selectors} and are not terminating. */
    static ObjectCountWatcher watchPods(Sandbox sandbox, String selectors) {
        return new ObjectCountWatcher(
                sandbox, BenchmarkEnvironment.PODS_PATH + "?" + selectors, METADATA_ONLY, _ -> true);
    }

    /** Counts the workloads whose {@code status.observedGeneration} equals their {@code metadata.generation}. */
    static ObjectCountWatcher watchObservedWorkloads(Sandbox sandbox, String collectionPath, String selectors) {
        return new ObjectCountWatcher(
                sandbox,
                collectionPath + "?" + selectors,
                "application/json",
                ObjectCountWatcher::hasObservedGeneration);
    }

    private ObjectCountWatcher(
            Sandbox sandbox, String pathAndQuery, String acceptHeader, Predicate<String> eventPredicate) {
        this.pathAndQuery = pathAndQuery;
        this.acceptHeader = acceptHeader;
        this.eventPredicate = eventPredicate;
        readerThread = new Thread(() -> {
            while (!closed) Unchecked.call(() -> readWatchStream(sandbox));
        });
        readerThread.setDaemon(true);
        readerThread.setUncaughtExceptionHandler((thread, failure) -> {
            if (!closed) failure.printStackTrace();
        });
        readerThread.start();
    }

    synchronized void awaitCount(int expectedCount) {
        long deadlineNanos = System.nanoTime() + Duration.ofMinutes(10).toNanos();
        while (matchingUids.size() != expectedCount) {
            if (!readerThread.isAlive() || System.nanoTime() > deadlineNanos) {
                throw new IllegalStateException("expected %d objects in %s, found %d"
                        .formatted(expectedCount, pathAndQuery, matchingUids.size()));
            }
            Unchecked.call(() -> {
                wait(1000);
                return null;
            });
        }
    }

    /** Uses HTTP/1.0, so that the response has no chunked transfer encoding. */
    private Void readWatchStream(Sandbox sandbox) throws IOException {
        try (Socket tcpSocket =
                        new Socket("127.0.0.1", URI.create(sandbox.getApiUrl()).getPort());
                Socket tlsSocket = sandbox.getSslContext()
                        .getSocketFactory()
                        .createSocket(tcpSocket, "127.0.0.1", tcpSocket.getPort(), true)) {
            socket = tcpSocket;
            tlsSocket
                    .getOutputStream()
                    .write("GET /%s&watch&resourceVersion=%s HTTP/1.0\r\nAccept: %s\r\nAuthorization: Bearer %s\r\n\r\n"
                            .formatted(
                                    pathAndQuery,
                                    resourceVersion,
                                    acceptHeader,
                                    sandbox.getClient().getConfiguration().getAutoOAuthToken())
                            .getBytes(UTF_8));
            var responseReader = new BufferedReader(new InputStreamReader(tlsSocket.getInputStream(), UTF_8));
            String statusLine = responseReader.readLine();
            if (!statusLine.contains(" 200 ")) throw new IOException(statusLine);
            responseReader.lines().filter(line -> line.startsWith("{")).forEach(this::handleEvent);
            return null;
        }
    }

    private synchronized void handleEvent(String event) {
        if (event.startsWith("{\"type\":\"ERROR\"")) throw new IllegalStateException(event);
        String uid = extractField(event, "uid");
        if (event.startsWith("{\"type\":\"DELETED\"")
                || event.contains("\"deletionTimestamp\":\"")
                || !eventPredicate.test(event)) {
            matchingUids.remove(uid);
        } else {
            matchingUids.add(uid);
        }
        resourceVersion = extractField(event, "resourceVersion");
        notifyAll();
    }

    private static boolean hasObservedGeneration(String event) {
        Matcher generation = GENERATION.matcher(event);
        Matcher observedGeneration = OBSERVED_GENERATION.matcher(event);
        return generation.find()
                && observedGeneration.find()
                && generation.group(1).equals(observedGeneration.group(1));
    }

    private static String extractField(String json, String fieldName) {
        int startIndex = json.indexOf('"' + fieldName + "\":\"") + fieldName.length() + 4;
        return json.substring(startIndex, json.indexOf('"', startIndex));
    }

    @Override
    public void close() {
        closed = true;
        Unchecked.call(() -> {
            socket.close();
            return null;
        });
    }
}
