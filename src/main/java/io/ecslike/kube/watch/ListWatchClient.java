package io.ecslike.kube.watch;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.HttpClient;
import java.io.EOFException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Sends list and watch requests for one resource path, and decodes each response one object at a time. */
final class ListWatchClient<T extends HasMetadata> {
    private static final Logger LOG = Logger.getLogger(ListWatchClient.class);

    /** Slightly longer than the API server's own 60 s timeout for a list request. */
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(70);

    private static final int MAX_ERROR_BYTES = 4096;

    enum EventType {
        ADDED,
        MODIFIED,
        DELETED,
        BOOKMARK
    }

    /**
     * An object from the API server.
     *
     * @param complete false if a field could not be decoded, in which case only the metadata is valid
     */
    record DecodedObject<T>(T object, boolean complete) {}

    private final HttpClient httpClient;
    private final String path;
    private final String urlPrefix;
    private final Class<T> type;

    ListWatchClient(HttpClient httpClient, URL serverUrl, String path, Class<T> type) {
        this.httpClient = httpClient;
        this.path = path;
        this.type = type;
        String baseUrl = serverUrl.toString();
        this.urlPrefix = (baseUrl.endsWith("/") ? baseUrl : baseUrl + "/") + path + (path.contains("?") ? "&" : "?");
    }

    /** Lists one consistent snapshot, and returns its resource version. */
    String listObjects(int pageSize, Consumer<DecodedObject<T>> itemConsumer) throws IOException {
        ObjectReader reader = FieldFilteringDecoder.MAPPER.readerFor(type);
        String continueToken = "";
        while (true) {
            JsonNode metadata = FieldFilteringDecoder.MAPPER.missingNode();
            try (ResponseBodyStream response =
                            openStream("limit=" + pageSize + "&continue=" + urlEncode(continueToken), LIST_TIMEOUT);
                    JsonParser parser = FieldFilteringDecoder.MAPPER.createParser(response)) {
                requireNextToken(parser);
                while (requireNextToken(parser) == JsonToken.FIELD_NAME) {
                    String field = parser.currentName();
                    JsonToken valueToken = requireNextToken(parser);
                    if (field.equals("metadata")) {
                        metadata = parser.readValueAsTree();
                    } else if (field.equals("items") && valueToken == JsonToken.START_ARRAY) {
                        readItems(parser, reader, itemConsumer);
                    } else {
                        parser.skipChildren();
                    }
                }
                // Consume the rest of the body, so that the connection can be reused for the next page.
                parser.nextToken();
            }
            if (!metadata.has("resourceVersion")) {
                throw new IOException("the list response has no metadata.resourceVersion");
            }
            continueToken = metadata.path("continue").asText();
            if (continueToken.isEmpty()) return metadata.path("resourceVersion").asText();
        }
    }

    /**
     * Passes the events after {@code resourceVersion} to {@code eventConsumer}, until the server closes the watch after
     * {@code watchTimeout}.
     */
    void watchObjects(
            String resourceVersion,
            Duration watchTimeout,
            Runnable onOpen,
            BiConsumer<EventType, DecodedObject<T>> eventConsumer)
            throws IOException {
        ObjectReader reader = FieldFilteringDecoder.MAPPER.readerFor(type);
        String query = "watch=true&allowWatchBookmarks=true&timeoutSeconds=" + watchTimeout.toSeconds()
                + "&resourceVersion=" + urlEncode(resourceVersion);
        // The server closes the watch after watchTimeout, so a longer idle period indicates a dead connection.
        try (ResponseBodyStream response =
                openStream(query, watchTimeout.plus(watchTimeout.dividedBy(4)).plusSeconds(1))) {
            onOpen.run();
            try (JsonParser parser = FieldFilteringDecoder.MAPPER.createParser(response)) {
                while (parser.nextToken() != null) readEvent(parser, reader, eventConsumer);
            }
        }
    }

    private void readItems(JsonParser parser, ObjectReader reader, Consumer<DecodedObject<T>> itemConsumer)
            throws IOException {
        while (requireNextToken(parser) != JsonToken.END_ARRAY) {
            DecodedObject<T> item = readItem(parser, reader);
            if (item != null) itemConsumer.accept(item);
        }
    }

    private void readEvent(
            JsonParser parser, ObjectReader reader, BiConsumer<EventType, DecodedObject<T>> eventConsumer)
            throws IOException {
        String eventType = "";
        while (requireNextToken(parser) == JsonToken.FIELD_NAME) {
            String field = parser.currentName();
            requireNextToken(parser);
            if (field.equals("type")) {
                eventType = parser.getText();
            } else if (!field.equals("object")) {
                parser.skipChildren();
            } else if (eventType.equals("ERROR")) {
                Status status = parser.readValueAs(Status.class);
                throw createApiException(requireNonNullElse(status.getCode(), 0), status);
            } else {
                DecodedObject<T> item = readItem(parser, reader);
                if (item != null) eventConsumer.accept(EventType.valueOf(eventType), item);
            }
        }
    }

    /** Returns null if the metadata cannot be decoded. Always leaves {@code parser} at the end of the object. */
    private @Nullable DecodedObject<T> readItem(JsonParser parser, ObjectReader reader) throws IOException {
        int depth = parser.getParsingContext().getNestingDepth();
        T object = createEmptyObject();
        try {
            reader.withValueToUpdate(object).readValue(parser);
            return new DecodedObject<>(object, true);
        } catch (JsonMappingException e) {
            // Jackson also wraps connection errors in this exception. In that case requireNextToken throws too.
            while (parser.getParsingContext().getNestingDepth() >= depth) requireNextToken(parser);
            String name =
                    object.getMetadata() == null ? null : object.getMetadata().getName();
            LOG.warnf("Skipped an unreadable object (%s) of %s: %s", name, path, e.getMessage());
            return name == null ? null : new DecodedObject<>(object, false);
        }
    }

    private T createEmptyObject() {
        try {
            return type.getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(type + " needs a public constructor without parameters", e);
        }
    }

    private ResponseBodyStream openStream(String query, Duration readTimeout) throws IOException {
        ResponseBodyStream response = ResponseBodyStream.open(httpClient, urlPrefix + query, readTimeout);
        if (response.getStatusCode() == HttpURLConnection.HTTP_OK) return response;
        try (response) {
            throw createApiException(
                    response.getStatusCode(),
                    ApiStatusParser.parseStatus(
                            new String(response.readNBytes(MAX_ERROR_BYTES), StandardCharsets.UTF_8)));
        }
    }

    private KubernetesClientException createApiException(int statusCode, @Nullable Status status) {
        String message = ApiStatusParser.toResult(statusCode, status).message();
        return new KubernetesClientException(
                "Cannot read " + path + ": " + message + " (" + statusCode + ")", statusCode, status);
    }

    private static JsonToken requireNextToken(JsonParser parser) throws IOException {
        JsonToken token = parser.nextToken();
        if (token == null) throw new EOFException("the response was truncated");
        return token;
    }

    private static String urlEncode(String value) {
        return URLEncoder.encode(value, StandardCharsets.UTF_8);
    }
}
