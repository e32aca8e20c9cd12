package io.ecslike.compatibility;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.Unchecked;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Restores {@code objects.jsonl} into a cluster, remapping the UIDs, the names derived from them and the timestamps. */
final class StoredObjects {
    private static final Instant RECORDED_AT = Instant.parse("2027-01-08T12:26:11Z");
    private static final Pattern TIMESTAMP = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z");
    private static final ObjectMapper JSON = new ObjectMapper();

    private final TestCluster cluster;
    private final List<String> lines = Fixtures.readLines("objects.jsonl");
    private final Set<String> revisionHashes = lines.stream()
            .map(line -> parseObject(line)
                    .at("/metadata/labels/ecslike.io~1revision")
                    .asText())
            .filter(hash -> !hash.isEmpty())
            .collect(Collectors.toSet());
    private final Duration timeShift =
            Duration.between(RECORDED_AT, Instant.now().truncatedTo(ChronoUnit.SECONDS));

    /** Maps recorded UIDs and name prefixes to their values in this cluster. */
    private final Map<String, String> replacements = new HashMap<>();

    StoredObjects(TestCluster cluster) {
        this.cluster = cluster;
    }

    /** The file lists each object after those it refers to, except for the DaemonSet. */
    void restoreAll() {
        lines.forEach(this::restoreObject);
        await("the DaemonSet adopts its pods")
                .until(() -> listObjects("Pod").stream()
                        .allMatch(pod -> pod.get("metadata").has("ownerReferences")));
    }

    List<JsonNode> listObjects(String kind) {
        return parseObject(cluster.getClient().raw(getCollectionPath(kind)))
                .get("items")
                .valueStream()
                .toList();
    }

    /** A copy of the released formula, so that a change to the production code fails the test. */
    static String computeNamePrefix(String serviceName, String serviceUid, String revisionHash) {
        return serviceName + "-"
                + Hashing.sha256()
                        .hashString(serviceUid + revisionHash, UTF_16LE)
                        .toString()
                        .substring(0, 8) + "-";
    }

    private void restoreObject(String line) {
        ObjectNode object = remapObject(line);
        String kind = object.get("kind").asText();
        ObjectNode metadata = object.withObjectProperty("metadata");
        String name = metadata.get("name").asText();
        String recordedUid = metadata.remove("uid").asText();
        // Created before its pods, a DaemonSet would start new ones. Created after them, it adopts them.
        if (metadata.at("/ownerReferences/0/kind").asText().equals("DaemonSet")) metadata.remove("ownerReferences");

        String uid = parseObject(cluster.getClient().raw(getCollectionPath(kind), "POST", object.toString()))
                .at("/metadata/uid")
                .asText();
        replacements.put(recordedUid, uid);
        if (kind.equals("EcsLikeService")) {
            revisionHashes.forEach(hash ->
                    replacements.put(computeNamePrefix(name, recordedUid, hash), computeNamePrefix(name, uid, hash)));
        }
        // A node's status is accepted on creation, and a DaemonSet's is written by its controller.
        if (object.has("status") && !Set.of("Node", "DaemonSet").contains(kind)) {
            restoreStatus(
                    getCollectionPath(kind) + "/" + name, remapObject(line).get("status"));
        }
    }

    private void restoreStatus(String path, JsonNode status) {
        // A created object starts at generation 1.
        status.findParents("observedGeneration").forEach(parent -> ((ObjectNode) parent).put("observedGeneration", 1));
        ObjectNode object = parseObject(cluster.getClient().raw(path)).set("status", status);
        // An unconditional update of a pod cannot conflict with the kubelet's. Custom resources do not allow one.
        if (object.get("kind").asText().equals("Pod")) {
            object.withObjectProperty("metadata").remove("resourceVersion");
        }
        cluster.getClient().raw(path + "/status", "PUT", object.toString());
    }

    private ObjectNode remapObject(String line) {
        String text = TIMESTAMP
                .matcher(line)
                .replaceAll(
                        match -> Instant.parse(match.group()).plus(timeShift).toString());
        for (var replacement : replacements.entrySet()) {
            text = text.replace(replacement.getKey(), replacement.getValue());
        }
        return parseObject(text);
    }

    private String getCollectionPath(String kind) {
        String path = switch (kind) {
            case "Node" -> "/api/v1/nodes";
            case "Pod" -> "/api/v1/namespaces/%s/pods";
            case "ControllerRevision" -> "/apis/apps/v1/namespaces/%s/controllerrevisions";
            case "DaemonSet" -> "/apis/apps/v1/namespaces/%s/daemonsets";
            case "EcsLikeService" -> "/apis/ecslike.io/v1alpha1/namespaces/%s/ecslikeservices";
            case "PlacementPolicy" -> "/apis/ecslike.io/v1alpha1/placementpolicies";
            case "SpotMarket" -> "/apis/ecslike.io/v1alpha1/spotmarkets";
            default -> throw new IllegalArgumentException("Unsupported kind: " + kind);
        };
        return path.replace("%s", cluster.getNamespace());
    }

    private static ObjectNode parseObject(String json) {
        return Unchecked.call(() -> JSON.readValue(json, ObjectNode.class));
    }
}
