package io.ecslike.podtemplate;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.ContainerDefinition.PortMapping;
import io.ecslike.api.ContainerDefinition.Protocol;
import io.ecslike.api.TaskDefinition;
import io.ecslike.api.TaskDefinition.NetworkMode;
import io.ecslike.validation.FieldErrors;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Renders ECS port mappings as container ports according to the network mode. */
final class ContainerPortRenderer {
    private final NetworkMode networkMode;
    private final FieldErrors errors;
    private final Map<String, TaskContainer> containersByPort = new HashMap<>();
    private final Set<String> hostPorts = new HashSet<>();
    private final Set<String> portNames = new HashSet<>();

    private ContainerPortRenderer(NetworkMode networkMode, FieldErrors errors) {
        this.networkMode = networkMode;
        this.errors = errors;
    }

    static void renderPorts(
            TaskDefinition task, Map<TaskContainer, ObjectNode> renderedContainers, FieldErrors errors) {
        ContainerPortRenderer renderer =
                new ContainerPortRenderer(requireNonNullElse(task.networkMode(), NetworkMode.BRIDGE), errors);
        ObjectNode firstMainContainer = renderedContainers.entrySet().stream()
                .filter(entry -> entry.getKey().getRole() == TaskContainer.Role.MAIN)
                .findFirst()
                .orElseThrow()
                .getValue();
        renderedContainers.forEach((container, json) -> {
            for (int i = 0; i < container.definition().portMappings().size(); i++) {
                ObjectNode port = renderer.renderPort(container, i);
                // The kubelet maps host ports only for regular containers. Containers share the pod's network, so the
                // port can be declared on the first one.
                boolean declareOnMainContainer = port.has("hostPort") && container.getRole() != TaskContainer.Role.MAIN;
                (declareOnMainContainer ? firstMainContainer : json)
                        .withArrayProperty("ports")
                        .add(port);
            }
        });
    }

    private ObjectNode renderPort(TaskContainer container, int index) {
        PortMapping mapping = container.definition().portMappings().get(index);
        String field = FieldErrors.formatItemPath(container.fieldPath() + ".portMappings", index);
        String protocol = requireNonNullElse(mapping.protocol(), Protocol.TCP).name();
        int containerPort = mapping.containerPort();
        ObjectNode port = JsonNodeFactory.instance
                .objectNode()
                .put("containerPort", containerPort)
                .put("protocol", protocol);

        TaskContainer portOwner = containersByPort.computeIfAbsent(containerPort + protocol, key -> container);
        errors.require(
                portOwner.equals(container),
                field + ".containerPort",
                portOwner.definition().name()
                        + " already uses this port; containers in a pod share one network namespace");
        if (mapping.name() != null) {
            errors.require(portNames.add(mapping.name()), field + ".name", "duplicates the name of another port");
            port.put("name", mapping.name());
        }

        int declaredHostPort = requireNonNullElse(mapping.hostPort(), 0);
        errors.require(
                networkMode == NetworkMode.BRIDGE || declaredHostPort == 0 || declaredHostPort == containerPort,
                field + ".hostPort",
                "can differ from containerPort only in the bridge network mode");
        int hostPort = switch (networkMode) {
            case BRIDGE -> declaredHostPort;
            case HOST -> containerPort;
            case AWSVPC -> 0;
        };
        if (hostPort != 0) {
            errors.require(
                    hostPorts.add(hostPort + protocol), field + ".hostPort", "duplicates another hostPort in the task");
            port.put("hostPort", hostPort);
        }
        return port;
    }
}
