package io.ecslike.podtemplate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.TaskDefinition;
import io.ecslike.validation.JsonBinder;
import io.ecslike.validation.SchemaValidator;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The task definition and pod template of a service, as declared in its spec. A hash change starts a deployment, so the
 * hash must never depend on the operator version.
 */
public final class Revision {
    private static final int HASH_LENGTH = 10;
    private static final ObjectMapper JSON = new ObjectMapper();
    /**
     * Fields for which an empty object equals an absent one. Elsewhere an empty object is significant, as in {@code
     * emptyDir} or a label selector.
     */
    private static final Set<String> OMIT_IF_EMPTY_FIELDS = Set.of(
            "podTemplate",
            "metadata",
            "labels",
            "annotations",
            "spec",
            "nodeSelector",
            "affinity",
            "resources",
            "requests",
            "limits",
            "securityContext",
            "runtimePlatform",
            "host");

    private final JsonNode json;
    private final String hash;

    private Revision(JsonNode rawJson) {
        json = canonicalizeJson(rawJson);
        byte[] digest = Hashing.sha256()
                .hashString(json.toString(), StandardCharsets.UTF_8)
                .asBytes();
        hash = BaseEncoding.base32Hex().lowerCase().encode(digest).substring(0, HASH_LENGTH);
    }

    public static Revision of(ServiceSpec spec) {
        ObjectNode rawJson = JSON.createObjectNode();
        rawJson.set("taskDefinition", JSON.valueToTree(spec.taskDefinition()));
        rawJson.withObjectProperty("taskDefinition").remove("placementConstraints");
        rawJson.set("podTemplate", spec.podTemplate());
        return new Revision(rawJson);
    }

    public static Revision fromJson(JsonNode json) {
        return new Revision(json);
    }

    public JsonNode toJson() {
        return json.deepCopy();
    }

    /** Returns a hash of {@code HASH_LENGTH} characters that is valid in label values and object names. */
    public String getHash() {
        return hash;
    }

    /** Validates the task definition, because a stored revision may have been edited. */
    TaskDefinition parseTaskDefinition() {
        // A revision stored by a later release must still be readable after a downgrade.
        return SchemaValidator.requireValid(
                TaskContainer.TASK_DEFINITION_PATH,
                JsonBinder.IGNORING_UNKNOWN_FIELDS.bind(
                        json.get("taskDefinition"), TaskDefinition.class, TaskContainer.TASK_DEFINITION_PATH));
    }

    /** Returns a copy of the pod template, or an empty object if there is none. */
    JsonNode copyPodTemplate() {
        return json.has("podTemplate") ? json.get("podTemplate").deepCopy() : JSON.createObjectNode();
    }

    private static JsonNode canonicalizeJson(JsonNode node) {
        if (node.isArray()) {
            return JSON.createArrayNode()
                    .addAll(node.valueStream().map(Revision::canonicalizeJson).toList());
        }
        if (!node.isObject()) return node;
        SortedMap<String, JsonNode> fields = new TreeMap<>();
        node.forEachEntry((name, rawJson) -> {
            JsonNode value = canonicalizeJson(rawJson);
            boolean omitAsEmpty =
                    value.isEmpty() && (value.isArray() || (value.isObject() && OMIT_IF_EMPTY_FIELDS.contains(name)));
            if (!value.isNull() && !omitAsEmpty) fields.put(name, value);
        });
        return JSON.createObjectNode().setAll(fields);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Revision revision && hash.equals(revision.hash);
    }

    @Override
    public int hashCode() {
        return hash.hashCode();
    }

    @Override
    public String toString() {
        return hash;
    }
}
