package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.primitives.Ints;
import io.ecslike.model.KubernetesNames;
import io.ecslike.model.MetadataKeys;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Converts the task-level fields of a task definition, and delegates containers and volumes to their converters. */
final class TaskDefinitionConverter {
    private TaskDefinitionConverter() {}

    static List<ImportedContainer> convertTaskDefinition(
            TrackedField taskDefinition, TrackedField service, ManifestBuilder manifest) {
        convertTaskSize(taskDefinition, "cpu", manifest);
        convertTaskSize(taskDefinition, "memory", manifest);
        convertNetworkMode(taskDefinition.getField("networkMode"), manifest);
        for (String mode : List.of("pidMode", "ipcMode")) {
            Optional<String> value =
                    taskDefinition.getField(mode).readResolvedString().map(Ascii::toLowerCase);
            if (value.equals(Optional.of("none"))) {
                taskDefinition.getField(mode).markDropped("a pod's containers always share this namespace");
            } else {
                value.ifPresent(namespaceMode -> manifest.getTaskDefinition().put(mode, namespaceMode));
            }
        }
        for (String fieldName : List.of("cpuArchitecture", "operatingSystemFamily")) {
            taskDefinition
                    .getField("runtimePlatform")
                    .getField(fieldName)
                    .readKeyword()
                    .ifPresent(value -> manifest.getTaskDefinition()
                            .withObjectProperty("runtimePlatform")
                            .put(fieldName, value));
        }
        PlacementConverter.convertConstraints(taskDefinition, manifest.getTaskDefinition());

        List<ImportedContainer> containers =
                declareContainers(taskDefinition.getField("containerDefinitions"), manifest);
        var containerConverter = new ContainerConverter(manifest, containers);
        containers.forEach(containerConverter::convertContainer);
        containers.forEach(container -> EnvironmentConverter.convertEnvironment(container, manifest));
        new VolumeConverter(manifest, containers).convertVolumes(taskDefinition, service);
        var dockerOptionsConverter = new DockerOptionsConverter(manifest, containers);
        containers.forEach(dockerOptionsConverter::convertDockerOptions);
        convertTaskRole(taskDefinition.getField("taskRoleArn"), manifest);
        convertEphemeralStorage(
                taskDefinition.getField("ephemeralStorage").getField("sizeInGiB"), containers, manifest);
        return containers;
    }

    private static List<ImportedContainer> declareContainers(TrackedField definitions, ManifestBuilder manifest) {
        List<TrackedField> sources = definitions.readObjects();
        if (sources.isEmpty()) {
            throw definitions.createError(
                    definitions.isUnresolved()
                            ? definitions.getJson().asText() + " is unresolved"
                            : "needs at least one container");
        }
        var nameAllocator = new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "container");
        Set<String> ecsNames = new HashSet<>();
        List<ImportedContainer> containers = new ArrayList<>();
        for (TrackedField source : sources) {
            String ecsName = source.getField("name").readRequiredString();
            if (!ecsNames.add(ecsName)) {
                throw source.getField("name").createError("two containers are named " + ecsName);
            }
            String name = nameAllocator.allocateName(source.getField("name"));
            ObjectNode definition = manifest.getTaskDefinition()
                    .withArrayProperty("containerDefinitions")
                    .addObject()
                    .put("name", name);
            containers.add(new ImportedContainer(source, ecsName, name, definition));
        }
        return containers;
    }

    /** Task-level cpu and memory are numbers, or strings with a unit such as "1 vCPU". */
    private static void convertTaskSize(TrackedField taskDefinition, String resourceName, ManifestBuilder manifest) {
        taskDefinition.getField(resourceName).readResolvedString().ifPresent(text -> {
            Integer number = Ints.tryParse(text.replaceFirst("\\.0+$", ""));
            if (number == null) {
                manifest.getTaskDefinition().put(resourceName, text);
            } else if (number != 0) {
                manifest.getTaskDefinition().put(resourceName, number);
            }
        });
    }

    private static void convertNetworkMode(TrackedField field, ManifestBuilder manifest) {
        // The Windows default mode, {@code <default>}, has the syntax of a placeholder.
        if (field.inspectString()
                .filter(mode -> mode.matches("<default>|default"))
                .isPresent()) {
            return;
        }
        field.readResolvedString().map(Ascii::toLowerCase).ifPresent(mode -> {
            if (!mode.equals("none")) {
                manifest.getTaskDefinition().put("networkMode", mode);
                return;
            }
            ObjectNode networkPolicy = manifest.addResource("networking.k8s.io/v1", "NetworkPolicy", manifest.getName())
                    .putObject("spec");
            networkPolicy.withObject("/podSelector/matchLabels").put(MetadataKeys.SERVICE, manifest.getName());
            networkPolicy.putArray("policyTypes").add("Ingress").add("Egress");
            field.markChanged(
                    "became a NetworkPolicy that allows no traffic, which the cluster's network plugin must enforce");
        });
    }

    private static void convertTaskRole(TrackedField role, ManifestBuilder manifest) {
        role.readString().ifPresent(arn -> {
            ObjectNode serviceAccount = manifest.addResource("v1", "ServiceAccount", manifest.getName());
            manifest.getPodSpec().put("serviceAccountName", manifest.getName());
            role.markChanged("became the ServiceAccount " + manifest.getName());
            if (arn.startsWith("arn:") && !role.isUnresolved()) {
                serviceAccount.withObject("/metadata/annotations").put("eks.amazonaws.com/role-arn", arn);
                manifest.addPrerequisite("a statement in the trust policy of " + arn + " that lets the ServiceAccount "
                        + manifest.getName() + " assume it");
            } else {
                manifest.addPrerequisite("a link from the ServiceAccount " + manifest.getName() + " to the role " + arn
                        + ": the annotation eks.amazonaws.com/role-arn, or a Pod Identity association");
            }
        });
    }

    private static void convertEphemeralStorage(
            TrackedField size, List<ImportedContainer> containers, ManifestBuilder manifest) {
        ImportedContainer primaryContainer = containers.stream()
                .filter(ImportedContainer::isEssential)
                .findFirst()
                .orElse(containers.getFirst());
        size.readNonZeroInteger().ifPresent(gibibytes -> {
            manifest.getPodContainer(primaryContainer.name())
                    .withObject("/resources/requests")
                    .put("ephemeral-storage", gibibytes + "Gi");
            size.markChanged("became an ephemeral-storage request of the same size");
        });
    }
}
