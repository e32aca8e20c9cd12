package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Converts the container fields that have a direct equivalent in {@code spec.taskDefinition}. */
final class ContainerConverter {
    private static final int MAX_PORT_NAME_LENGTH = 15;

    private final ManifestBuilder manifest;
    private final List<ImportedContainer> containers;
    private final NameAllocator portNames = new NameAllocator(MAX_PORT_NAME_LENGTH, "port");
    private final Map<String, ImportedContainer> containersByPort = new HashMap<>();

    ContainerConverter(ManifestBuilder manifest, List<ImportedContainer> containers) {
        this.manifest = manifest;
        this.containers = containers;
    }

    void convertContainer(ImportedContainer container) {
        TrackedField source = container.source();
        ObjectNode target = container.definition();
        target.put("image", source.getField("image").readRequiredString().strip());
        for (String resourceName : List.of("cpu", "memory", "memoryReservation")) {
            source.getField(resourceName).readNonZeroInteger().ifPresent(value -> target.put(resourceName, value));
        }
        source.getField("resourceRequirements")
                .readObjects()
                .forEach(requirement -> convertResourceRequirement(requirement, container));
        source.getField("portMappings").readObjects().forEach(mapping -> convertPortMapping(mapping, container));
        if (!source.getField("essential").readBoolean().orElse(true)) {
            target.put("essential", false);
            if (!hasCompletionDependent(container)) {
                source.getField("essential")
                        .markChanged("this container is restarted if it exits; ECS would leave it stopped");
            }
        }
        source.getField("dependsOn").readObjects().forEach(dependency -> convertDependency(dependency, target));
        for (String fieldName : List.of("entryPoint", "command")) {
            source.getField(fieldName)
                    .readStrings()
                    .forEach(argument -> target.withArrayProperty(fieldName).add(argument));
        }
        source.getField("workingDirectory")
                .readString()
                .ifPresent(directory -> target.put("workingDirectory", directory));
        convertHealthCheck(source.getField("healthCheck"), target);
        source.getField("stopTimeout").readNonZeroInteger().ifPresent(seconds -> target.put("stopTimeout", seconds));
        convertUser(source.getField("user"), container);
        for (String flag : List.of("privileged", "readonlyRootFilesystem")) {
            if (source.getField(flag).isTrue()) {
                target.put(flag, true);
            }
        }
    }

    /** Returns whether another container depends on this one with condition SUCCESS or COMPLETE. */
    private boolean hasCompletionDependent(ImportedContainer container) {
        return containers.stream()
                .flatMap(dependent -> dependent.source().getField("dependsOn").readObjects().stream())
                .anyMatch(dependency -> dependency
                                .getField("containerName")
                                .peekString()
                                .orElse("")
                                .equals(container.ecsName())
                        && dependency
                                .getField("condition")
                                .peekString()
                                .orElse("")
                                .matches("(?i)SUCCESS|COMPLETE"));
    }

    private void convertDependency(TrackedField dependency, ObjectNode target) {
        TrackedField condition = dependency.getField("condition");
        String conditionName = Ascii.toUpperCase(condition.readRequiredString());
        target.withArrayProperty("dependsOn")
                .addObject()
                .put(
                        "containerName",
                        ImportedContainer.getByName(containers, dependency.getField("containerName"))
                                .name())
                .put("condition", conditionName);
        if (conditionName.equals("COMPLETE")) {
            condition.markChanged("waits for exit code 0, as SUCCESS does");
        }
    }

    private void convertResourceRequirement(TrackedField requirement, ImportedContainer container) {
        String type = requirement.getField("type").readKeyword().orElse("");
        String count = requirement.getField("value").readResolvedString().orElse("");
        if (!count.matches("\\d+") || !type.matches("GPU|NEURONDEVICE")) {
            requirement.markDropped("request a device count by the device plugin's resource name in podTemplate");
        } else if (type.equals("GPU")) {
            container
                    .definition()
                    .withArrayProperty("resourceRequirements")
                    .addObject()
                    .put("type", type)
                    .put("value", count);
        } else {
            manifest.getPodContainer(container.name())
                    .withObject("/resources/limits")
                    .put("aws.amazon.com/neuron", count);
        }
    }

    private void convertPortMapping(TrackedField mapping, ImportedContainer container) {
        Optional<Integer> containerPort = mapping.getField("containerPort").readNonZeroInteger();
        if (containerPort.isEmpty()) {
            mapping.markDropped(
                    "containerPort is not set; all container ports are reachable at the pod IP, whether declared or not");
            return;
        }
        String protocol = mapping.getField("protocol")
                .readResolvedString()
                .map(Ascii::toLowerCase)
                .orElse("tcp");
        ImportedContainer portOwner = containersByPort.putIfAbsent(containerPort.get() + "/" + protocol, container);
        if (portOwner != null && !portOwner.equals(container)) {
            throw mapping.createError(portOwner.ecsName()
                    + " uses the same port; containers in a pod share one IP address, so change one of the ports");
        }
        ObjectNode target = container
                .definition()
                .withArrayProperty("portMappings")
                .addObject()
                .put("containerPort", containerPort.get());
        mapping.getField("hostPort").readNonZeroInteger().ifPresent(hostPort -> {
            if (manifest.getTaskDefinition()
                    .path("networkMode")
                    .asText("bridge")
                    .equals("bridge")) {
                target.put("hostPort", hostPort);
            } else if (!hostPort.equals(containerPort.get())) {
                mapping.getField("hostPort")
                        .markDropped("only networkMode=bridge supports a hostPort that differs from containerPort");
            }
        });
        if (!protocol.equals("tcp")) {
            target.put("protocol", protocol);
        }
        TrackedField name = mapping.getField("name");
        if (name.isPresent()) {
            target.put("name", allocatePortName(name));
        }
    }

    /** A port name must contain a letter, or it would be parsed as a port number. */
    private String allocatePortName(TrackedField field) {
        String originalName = field.readRequiredString();
        String name = portNames.allocateName(
                NameAllocator.toDnsLabel(originalName).matches(".{0,9}[a-z].*")
                        ? originalName
                        : "port-" + originalName);
        if (!name.equals(originalName)) {
            field.markChanged("renamed to " + name);
        }
        return name;
    }

    private static void convertHealthCheck(TrackedField healthCheck, ObjectNode container) {
        List<String> command = healthCheck.getField("command").readStrings();
        if (command.isEmpty() || command.getFirst().equals("NONE")) {
            healthCheck.markDropped("it has no command to run");
            return;
        }
        ObjectNode target = container.putObject("healthCheck");
        ArrayNode arguments = target.putArray("command");
        if (!command.getFirst().matches("CMD|CMD-SHELL")) {
            arguments.add(command.size() == 1 ? "CMD-SHELL" : "CMD");
            healthCheck.getField("command").markChanged(arguments.get(0).asText() + " was prepended");
        }
        command.forEach(arguments::add);
        for (String setting : List.of("interval", "timeout", "retries", "startPeriod")) {
            healthCheck.getField(setting).readNonZeroInteger().ifPresent(value -> target.put(setting, value));
        }
    }

    private void convertUser(TrackedField field, ImportedContainer container) {
        field.readString().ifPresent(user -> {
            String numericUser = user.replaceAll("(?<![^:])root(?![^:])", "0");
            if (numericUser.matches("\\d+(:\\d+)?")) {
                container.definition().put("user", numericUser);
            } else if (numericUser.matches("\\d+:.*")) {
                container.definition().put("user", numericUser.substring(0, numericUser.indexOf(':')));
                field.markChanged("the group is omitted: Kubernetes accepts only numeric IDs");
            } else {
                // Without the user setting, the container could silently start as root.
                manifest.getPodContainer(container.name())
                        .withObjectProperty("securityContext")
                        .put("runAsNonRoot", true);
                field.markDropped(
                        "Kubernetes accepts only numeric IDs; runAsNonRoot prevents the container from starting as root");
                manifest.addPrerequisite(
                        "the numeric id of " + user + ", as the user of the container " + container.name());
            }
        });
    }
}
