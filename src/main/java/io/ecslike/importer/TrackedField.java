package io.ecslike.importer;

import static java.util.Comparator.comparing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.documents.Placeholders;
import io.ecslike.documents.SourceLocation;
import io.ecslike.validation.FieldErrors;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A possibly absent value in an ECS document. Key matching ignores case and underscores, to cover the ECS API,
 * CloudFormation and Terraform. Each field tracks whether it was read, so unconverted fields are reported without an
 * explicit list.
 */
final class TrackedField {
    private final Document document;
    private final String path;
    private final String key;
    private final JsonNode json;
    private final Set<String> changes = new LinkedHashSet<>();
    private @Nullable List<TrackedField> children;
    private @Nullable String dropReason;
    private AccessState accessState = AccessState.UNREAD;

    enum AccessState {
        UNREAD,
        /** Some child fields were accessed. */
        TRAVERSED,
        /** The value is included in the output. */
        CONVERTED,
        /** The value affected the conversion but is not included in the output. */
        INSPECTED
    }

    TrackedField(Document document, String path, JsonNode json) {
        this(document, path, "", json);
    }

    private TrackedField(Document document, String path, String key, JsonNode json) {
        this.document = document;
        this.path = path;
        this.key = key;
        this.json = json;
    }

    /** Returns the first present child that matches one of {@code names}, or a missing field. */
    TrackedField getField(String... names) {
        // Terraform represents a single block as a one-element array.
        if (json.isArray() && json.size() == 1) {
            markTraversed();
            return getChildren().getFirst().getField(names);
        }
        if (!json.isObject()) {
            handleTypeMismatch("an object");
        }
        markTraversed();
        for (String name : names) {
            for (TrackedField child : getChildren()) {
                if (child.isPresent() && child.matchesKey(name)) {
                    return child;
                }
            }
        }
        return new TrackedField(
                document, FieldErrors.formatChildPath(path, names[0]), names[0], MissingNode.getInstance());
    }

    /** Returns a missing field, to substitute for a document that is not in the input. */
    TrackedField createMissingField() {
        return new TrackedField(document, path, MissingNode.getInstance());
    }

    /** Returns whether this is an object with the key {@code name}, even if its value is empty. */
    boolean hasField(String name) {
        return json.isObject() && getChildren().stream().anyMatch(child -> child.matchesKey(name));
    }

    boolean matchesKey(String name) {
        return key.replace("_", "").equalsIgnoreCase(name);
    }

    /** Returns the non-empty objects of an array. */
    List<TrackedField> readObjects() {
        List<TrackedField> objects = new ArrayList<>();
        for (TrackedField item : readItems()) {
            if (!item.json.isObject()) {
                item.handleTypeMismatch("an object");
            } else if (item.isPresent()) {
                objects.add(item);
            }
        }
        return objects;
    }

    List<TrackedField> readItems() {
        if (!json.isArray()) {
            handleTypeMismatch("a list");
            return List.of();
        }
        markTraversed();
        return getChildren().stream().filter(item -> !item.json.isNull()).toList();
    }

    List<String> readStrings() {
        return readItems().stream().map(item -> item.readString().orElse("")).toList();
    }

    /** Returns the entries of a map, sorted by key. */
    List<TrackedField> readEntries() {
        if (!json.isObject()) {
            handleTypeMismatch("an object");
            return List.of();
        }
        markTraversed();
        return getChildren().stream().sorted(comparing(TrackedField::getKey)).toList();
    }

    /** Returns the value and marks it CONVERTED. An empty string counts as absent. */
    Optional<String> readString() {
        Optional<String> text = peekString();
        accessState = AccessState.CONVERTED;
        return text;
    }

    /** Returns the value and marks it INSPECTED, unless it is already CONVERTED. */
    Optional<String> inspectString() {
        if (accessState != AccessState.CONVERTED) {
            accessState = AccessState.INSPECTED;
        }
        return peekString();
    }

    /** Returns the value without changing the access state, so the field can still be reported as dropped. */
    Optional<String> peekString() {
        if (!isPresent()) {
            return Optional.empty();
        }
        if (json.isContainerNode()) {
            throw createError("must be a scalar");
        }
        return Optional.of(json.asText());
    }

    String readRequiredString() {
        return readString().orElseThrow(() -> createError("is required"));
    }

    /** Returns the value. If it contains a placeholder, marks the field as dropped and returns empty. */
    Optional<String> readResolvedString() {
        if (isUnresolved()) {
            markDropped("its value is unknown");
            return Optional.empty();
        }
        return readString().map(String::strip);
    }

    /** Returns the resolved value in upper case. */
    Optional<String> readKeyword() {
        return readResolvedString().map(Ascii::toUpperCase);
    }

    Optional<Integer> readInteger() {
        return readResolvedString()
                .map(text -> Optional.ofNullable(Ints.tryParse(text.replaceFirst("\\.0+$", "")))
                        .orElseThrow(() -> createError("must be an integer, not " + text)));
    }

    /** Returns empty for 0, which tools write for an unset number. */
    Optional<Integer> readNonZeroInteger() {
        return readInteger().filter(number -> number != 0);
    }

    Optional<Boolean> readBoolean() {
        return readKeyword().map(text -> switch (text) {
            case "TRUE" -> true;
            case "FALSE" -> false;
            default -> throw createError("must be true or false");
        });
    }

    boolean isTrue() {
        return readBoolean().orElse(false);
    }

    /** Null, an empty string, and arrays or objects that contain only those all count as unset. */
    boolean isPresent() {
        return hasValue(json);
    }

    private static boolean hasValue(JsonNode node) {
        return node.isContainerNode()
                ? Iterables.any(node, TrackedField::hasValue)
                : !node.asText("").isEmpty();
    }

    boolean isUnresolved() {
        return json.isTextual() && !Placeholders.findAll(json.asText()).isEmpty();
    }

    void markDropped(String reason) {
        dropReason = reason;
    }

    void markChanged(String description) {
        changes.add(description);
    }

    InputException createError(String message) {
        return new InputException(getLocation(), message);
    }

    private void handleTypeMismatch(String expectedType) {
        if (isUnresolved()) {
            markDropped("its value is unknown");
        } else if (isPresent()) {
            throw createError("must be " + expectedType);
        }
    }

    private void markTraversed() {
        if (accessState == AccessState.UNREAD) {
            accessState = AccessState.TRAVERSED;
        }
    }

    List<TrackedField> getChildren() {
        if (children == null) {
            List<TrackedField> childFields = new ArrayList<>();
            for (Map.Entry<String, JsonNode> entry : json.properties()) {
                childFields.add(new TrackedField(
                        document, FieldErrors.formatChildPath(path, entry.getKey()), entry.getKey(), entry.getValue()));
            }
            for (int i = 0; json.isArray() && i < json.size(); i++) {
                childFields.add(new TrackedField(document, path + "[" + i + "]", json.get(i)));
            }
            children = childFields;
        }
        return children;
    }

    SourceLocation getLocation() {
        return document.locateField(path);
    }

    String getKey() {
        return key;
    }

    JsonNode getJson() {
        return json;
    }

    AccessState getAccessState() {
        return accessState;
    }

    Set<String> getChanges() {
        return changes;
    }

    Optional<String> getDropReason() {
        return Optional.ofNullable(dropReason);
    }
}
