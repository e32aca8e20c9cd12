package io.ecslike.kube.watch;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Streams the body of a GET response. Fabric8's stream blocks indefinitely on a dead connection and switches threads
 * for every chunk. This stream fails after {@code readTimeout} without data, and prefetches at most
 * PREFETCH_CHUNK_COUNT chunks.
 */
final class ResponseBodyStream extends InputStream {
    private static final int PREFETCH_CHUNK_COUNT = 64;

    /** An empty list is the end-of-stream sentinel. */
    private final BlockingQueue<List<ByteBuffer>> chunks;

    private final HttpResponse<AsyncBody> response;
    private final Duration readTimeout;
    private Iterator<ByteBuffer> currentChunk = Collections.emptyIterator();
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private boolean endOfStream;

    @SuppressWarnings("FutureReturnValueIgnored") // awaitChunk checks the result when it reads the sentinel.
    private ResponseBodyStream(
            HttpResponse<AsyncBody> response, BlockingQueue<List<ByteBuffer>> chunks, Duration readTimeout) {
        this.response = response;
        this.chunks = chunks;
        this.readTimeout = readTimeout;
        response.body().done().whenComplete((done, failure) -> chunks.add(List.of()));
        for (int i = 0; i < PREFETCH_CHUNK_COUNT; i++) response.body().consume();
    }

    static ResponseBodyStream open(HttpClient httpClient, String url, Duration readTimeout) throws IOException {
        HttpRequest request = httpClient
                .newHttpRequestBuilder()
                .uri(url)
                .header("Accept", "application/json")
                .forStreaming()
                .build();
        BlockingQueue<List<ByteBuffer>> chunks = new LinkedBlockingQueue<>();
        var responseFuture = httpClient.consumeBytes(request, (buffers, body) -> {
            if (buffers.isEmpty()) body.consume();
            else chunks.add(buffers);
        });
        try {
            return new ResponseBodyStream(
                    responseFuture.get(readTimeout.toMillis(), TimeUnit.MILLISECONDS), chunks, readTimeout);
        } catch (ExecutionException e) {
            throw toIoException(e);
        } catch (TimeoutException _) {
            throw createTimeoutException(readTimeout);
        } catch (InterruptedException _) {
            throw createInterruptedException();
        } finally {
            responseFuture.cancel(true);
        }
    }

    int getStatusCode() {
        return response.code();
    }

    @Override
    public int read() throws IOException {
        return fillBuffer() ? Byte.toUnsignedInt(buffer.get()) : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (length == 0) return 0;
        if (!fillBuffer()) return -1;
        int byteCount = Math.min(length, buffer.remaining());
        buffer.get(target, offset, byteCount);
        return byteCount;
    }

    @Override
    public void close() {
        // A completed request has returned its connection to the pool, where another request may be using it.
        if (!response.body().done().isDone()) response.body().cancel();
    }

    private boolean fillBuffer() throws IOException {
        while (!buffer.hasRemaining()) {
            if (endOfStream) return false;
            if (currentChunk.hasNext()) buffer = currentChunk.next();
            else awaitChunk();
        }
        return true;
    }

    private void awaitChunk() throws IOException {
        try {
            List<ByteBuffer> nextChunk = chunks.poll(readTimeout.toMillis(), TimeUnit.MILLISECONDS);
            if (nextChunk == null) throw createTimeoutException(readTimeout);
            currentChunk = nextChunk.iterator();
            endOfStream = nextChunk.isEmpty();
            if (endOfStream) {
                response.body().done().get();
            } else if (!response.body().done().isDone()) {
                response.body().consume();
            }
        } catch (ExecutionException e) {
            throw toIoException(e);
        } catch (InterruptedException _) {
            throw createInterruptedException();
        }
    }

    private static IOException toIoException(ExecutionException e) {
        Throwable cause = requireNonNullElse(e.getCause(), e);
        return new IOException(requireNonNullElse(cause.getMessage(), cause.toString()), cause);
    }

    private static IOException createTimeoutException(Duration readTimeout) {
        return new SocketTimeoutException("no data received from the API server for " + readTimeout.toSeconds() + " s");
    }

    private static IOException createInterruptedException() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted");
    }
}
