package io.ecslike.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The API requests of service accounts. In a sandbox, only the operator uses a service account. */
public final class AuditLog {
    private static final ObjectMapper JSON = new ObjectMapper();

    /**
     * One audited request.
     *
     * @param resource includes the subresource, as in {@code pods/eviction}
     * @param denied whether RBAC denied the request
     */
    public record Request(
            String verb,
            String resource,
            String namespace,
            String name,
            int statusCode,
            boolean denied,
            boolean dryRun) {
        /** Excludes dry runs and writes to leases and webhook configurations. */
        public boolean isWrite() {
            return !Set.of("get", "list", "watch").contains(verb)
                    && !Set.of("leases", "validatingwebhookconfigurations").contains(resource)
                    && !dryRun;
        }
    }

    private final Path file;

    AuditLog(Path file) {
        this.file = file;
    }

    public List<Request> readRequests() {
        String text = Unchecked.call(() -> Files.readString(file));
        // The last line may be incomplete.
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(AuditLog::parseRequest)
                .toList();
    }

    private static Request parseRequest(String line) {
        JsonNode event = Unchecked.call(() -> JSON.readTree(line));
        JsonNode objectRef = event.path("objectRef");
        String subresource = objectRef.has("subresource")
                ? "/" + objectRef.path("subresource").asText()
                : "";
        return new Request(
                event.path("verb").asText(),
                objectRef.path("resource").asText() + subresource,
                objectRef.path("namespace").asText(),
                objectRef.path("name").asText(),
                event.at("/responseStatus/code").asInt(),
                event.path("annotations")
                        .path("authorization.k8s.io/decision")
                        .asText()
                        .equals("forbid"),
                event.path("requestURI").asText().contains("dryRun=All"));
    }
}
