package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Ints;
import java.util.Optional;

/** A load balancer target group in any supported input format. */
record TargetGroup(TrackedField fields) {
    /** The HTTP status codes that the kubelet treats as success. */
    private static final String SUCCESS_CODES = "[23]\\d\\d([-,][23]\\d\\d){0,20}";

    /** Returns {@code ip} or {@code instance}, or empty if unset. */
    Optional<String> getTargetType() {
        return fields.getField("targetType").readResolvedString();
    }

    /** Returns the time allowed for in-flight requests to complete. */
    Optional<Integer> getDeregistrationDelaySeconds() {
        return fields.getField("deregistrationDelay")
                .readInteger()
                .or(() -> fields.getField("targetGroupAttributes").readObjects().stream()
                        .filter(attribute -> attribute
                                .getField("key")
                                .peekString()
                                .orElse("")
                                .equals("deregistration_delay.timeout_seconds"))
                        .findFirst()
                        .flatMap(attribute -> attribute.getField("value").readInteger()));
    }

    /** Converts the health check to a readiness probe. Falls back to tcpSocket if httpGet cannot express the check. */
    ObjectNode buildReadinessProbe(int trafficPort, TrackedField loadBalancer) {
        Optional<String> path = getHealthCheckField("healthCheckPath", "path").readResolvedString();
        boolean isHttpTarget =
                fields.getField("protocol").readKeyword().orElse("HTTP").startsWith("HTTP");
        String protocol = getHealthCheckField("healthCheckProtocol", "protocol")
                .readKeyword()
                .orElse(isHttpTarget || path.isPresent() ? "HTTP" : "TCP");
        String successCodes = fields.getField("matcher")
                .getField("httpCode")
                .readResolvedString()
                .or(() -> fields.getField("healthCheck").getField("matcher").readResolvedString())
                .orElse("200");
        int port = getHealthCheckField("healthCheckPort", "port")
                .readResolvedString()
                .map(Ints::tryParse)
                .orElse(trafficPort);
        boolean supportsHttpGet =
                !fields.getField("protocolVersion").readKeyword().orElse("").equals("GRPC")
                        && !getHealthCheckField("healthCheckPath", "path").isUnresolved();

        ObjectNode probe = JsonNodeFactory.instance.objectNode();
        if (protocol.startsWith("HTTP") && supportsHttpGet && successCodes.matches(SUCCESS_CODES)) {
            probe.putObject("httpGet")
                    .put("path", path.orElse("/"))
                    .put("port", port)
                    .put("scheme", protocol);
            loadBalancer.markChanged("the target group's health check became a readiness probe");
        } else {
            probe.putObject("tcpSocket").put("port", port);
            loadBalancer.markChanged("the target group's health check became a TCP readiness probe");
        }
        getHealthCheckField("healthCheckIntervalSeconds", "interval")
                .readNonZeroInteger()
                .ifPresent(seconds -> probe.put("periodSeconds", seconds));
        probe.put(
                "timeoutSeconds",
                getHealthCheckField("healthCheckTimeoutSeconds", "timeout")
                        .readNonZeroInteger()
                        .orElse(5));
        getHealthCheckField("unhealthyThresholdCount", "unhealthyThreshold")
                .readNonZeroInteger()
                .ifPresent(count -> probe.put("failureThreshold", count));
        return probe;
    }

    private TrackedField getHealthCheckField(String apiName, String terraformName) {
        return fields.getField(apiName).isPresent()
                ? fields.getField(apiName)
                : fields.getField("healthCheck").getField(terraformName);
    }
}
