package io.ecslike.documents;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.JsonBinder;
import java.util.function.Function;

/** One JSON or YAML document, or one list item, with the source line of each field. */
public final class Document {

    private final JsonNode json;
    private final Function<String, SourceLocation> locator;

    /** Creates a document. {@code locator} maps a field path to its source location. */
    public Document(JsonNode json, Function<String, SourceLocation> locator) {
        this.json = json;
        this.locator = locator;
    }

    /** Returns the content. Decimals are exact. */
    public JsonNode getJson() {
        return json;
    }

    /** Returns the Kubernetes kind, or an empty string. */
    public String getKind() {
        return json.path("kind").asText("");
    }

    /** Returns the Kubernetes API version, or an empty string. */
    public String getApiVersion() {
        return json.path("apiVersion").asText("");
    }

    /** Whether the object was exported from a cluster. Only an API server assigns UIDs. */
    public boolean isFromCluster() {
        return json.path("metadata").hasNonNull("uid");
    }

    /**
     * Returns the location of a path such as {@code spec.volumes[0].name}, or of the enclosing object if the field is
     * missing.
     */
    public SourceLocation locateField(String fieldPath) {
        return locator.apply(fieldPath);
    }

    /** Adds the source location of its field to {@code error}. */
    public Diagnostic locateError(InvalidSpecException.FieldError error) {
        return new Diagnostic(locateField(error.field()), error.message());
    }

    public InputException toInputException(InvalidSpecException exception) {
        return new InputException(
                exception.getErrors().stream().map(this::locateError).toList());
    }

    /** Binds the content to {@code type} with {@link JsonBinder#COERCING}. */
    public <T> T bindTo(Class<T> type) {
        try {
            return JsonBinder.COERCING.bind(json, type, "");
        } catch (InvalidSpecException e) {
            throw toInputException(e);
        }
    }
}
