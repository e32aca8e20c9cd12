package io.ecslike.podtemplate;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import io.ecslike.api.ContainerDefinition;
import io.ecslike.api.ContainerDefinition.HealthCheck;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.NullSafeFields;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Renders a container's command, environment, mounts, security context and probes. */
final class ContainerRenderer {
    private static final int STARTUP_PERIOD_SECONDS = 5;

    private ContainerRenderer() {}

    static ObjectNode renderContainer(TaskContainer container, Duration gracePeriod, FieldErrors errors) {
        ContainerDefinition definition = container.definition();
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("name", definition.name())
                .put("image", definition.image());
        if (container.getRole() == TaskContainer.Role.SIDECAR) json.put("restartPolicy", "Always");
        definition
                .entryPoint()
                .forEach(argument -> json.withArrayProperty("command").add(escapeVariableReferences(argument)));
        definition
                .command()
                .forEach(argument -> json.withArrayProperty("args").add(escapeVariableReferences(argument)));
        if (definition.workingDirectory() != null) json.put("workingDir", definition.workingDirectory());
        for (ContainerDefinition.EnvironmentVariable variable : definition.environment()) {
            json.withArrayProperty("env")
                    .addObject()
                    .put("name", variable.name())
                    .put("value", escapeVariableReferences(NullSafeFields.emptyIfNull(variable.value())));
        }
        for (ContainerDefinition.MountPoint mountPoint : definition.mountPoints()) {
            ObjectNode mount = json.withArrayProperty("volumeMounts")
                    .addObject()
                    .put("name", mountPoint.sourceVolume())
                    .put("mountPath", mountPoint.containerPath());
            if (mountPoint.readOnly() != null) mount.put("readOnly", mountPoint.readOnly());
        }
        json.set("securityContext", renderSecurityContext(container, errors));
        if (json.get("securityContext").isEmpty()) json.remove("securityContext");
        if (definition.healthCheck() != null) {
            renderProbes(container, definition.healthCheck(), gracePeriod, json, errors);
        }
        return json;
    }

    /** Escapes {@code $(NAME)} and {@code $$}, which Kubernetes expands and ECS passes through unchanged. */
    private static String escapeVariableReferences(String text) {
        return text.replaceAll("\\$(?=[$(])", "\\$\\$");
    }

    private static ObjectNode renderSecurityContext(TaskContainer container, FieldErrors errors) {
        ContainerDefinition definition = container.definition();
        ObjectNode securityContext = JsonNodeFactory.instance.objectNode();
        if (definition.privileged() != null) securityContext.put("privileged", definition.privileged());
        if (definition.readonlyRootFilesystem() != null) {
            securityContext.put("readOnlyRootFilesystem", definition.readonlyRootFilesystem());
        }
        if (definition.user() != null) {
            List<Long> ids = Splitter.on(':')
                    .splitToStream(definition.user())
                    .map(Long::valueOf)
                    .toList();
            errors.require(
                    Collections.max(ids) <= Integer.MAX_VALUE,
                    container.fieldPath() + ".user",
                    "UID and GID must be at most" + Integer.MAX_VALUE);
            securityContext.put("runAsUser", ids.getFirst());
            if (ids.size() > 1) securityContext.put("runAsGroup", ids.get(1));
        }
        return securityContext;
    }

    private static void renderProbes(
            TaskContainer container,
            HealthCheck healthCheck,
            Duration gracePeriod,
            ObjectNode json,
            FieldErrors errors) {
        List<String> healthCheckCommand = healthCheck.command();
        if (healthCheckCommand.size() < 2 || !List.of("CMD", "CMD-SHELL").contains(healthCheckCommand.getFirst())) {
            errors.add(container.fieldPath() + ".healthCheck.command", HealthCheck.FORM);
            return;
        }
        List<String> command = healthCheckCommand.subList(1, healthCheckCommand.size());
        if (healthCheckCommand.getFirst().equals("CMD-SHELL")) {
            command = List.of("/bin/sh", "-c", String.join(" ", command));
        }
        int intervalSeconds = requireNonNullElse(healthCheck.interval(), 30);
        int retries = requireNonNullElse(healthCheck.retries(), 3);
        ObjectNode probe = JsonNodeFactory.instance
                .objectNode()
                .put("periodSeconds", intervalSeconds)
                .put("timeoutSeconds", requireNonNullElse(healthCheck.timeout(), 5))
                .put("failureThreshold", retries);
        ArrayNode exec = probe.putObject("exec").putArray("command");
        command.forEach(argument -> exec.add(escapeVariableReferences(argument)));

        // In ECS, only essential containers determine a task's health.
        boolean essential = container.definition().essentialOrDefault();
        if (essential) {
            json.set("readinessProbe", probe);
            ObjectNode liveness = json.putObject("livenessProbe").setAll(probe);
            if (!gracePeriod.isZero()) liveness.put("initialDelaySeconds", gracePeriod.toSeconds());
        }
        int startPeriodSeconds = requireNonNullElse(healthCheck.startPeriod(), 0);
        if ((essential && startPeriodSeconds > 0)
                || container.requiredConditions().contains(ContainerDefinition.DependencyCondition.HEALTHY)) {
            // The startup probe uses a short period to detect a fast start, and a failure threshold that times out no
            // earlier than ECS would.
            int periodSeconds = Math.min(intervalSeconds, STARTUP_PERIOD_SECONDS);
            long startupTimeoutSeconds =
                    Math.max(startPeriodSeconds, gracePeriod.toSeconds()) + (long) retries * intervalSeconds;
            long attempts = Math.ceilDiv(startupTimeoutSeconds, periodSeconds) + 1;
            json.set(
                    "startupProbe",
                    probe.deepCopy()
                            .put("periodSeconds", periodSeconds)
                            .put("failureThreshold", Math.min(attempts, Integer.MAX_VALUE)));
        }
    }
}
