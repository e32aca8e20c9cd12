package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.model.KubernetesNames;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Converts a task's volumes and its containers' mountPoints, volumesFrom, tmpfs and sharedMemorySize. */
final class VolumeConverter {
    private final ManifestBuilder manifest;
    private final List<ImportedContainer> containers;
    private final NameAllocator nameAllocator = new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "volume");
    private final Map<String, String> volumeNamesByEcsName = new HashMap<>();

    VolumeConverter(ManifestBuilder manifest, List<ImportedContainer> containers) {
        this.manifest = manifest;
        this.containers = containers;
    }

    void convertVolumes(TrackedField taskDefinition, TrackedField service) {
        taskDefinition.getField("volumes", "volume").readObjects().forEach(volume -> declareVolume(volume, service));
        for (ImportedContainer container : containers) {
            copyMounts(container, container, false, new HashSet<>());
            convertMemoryVolumes(container);
        }
    }

    private void declareVolume(TrackedField volume, TrackedField service) {
        String ecsName = volume.getField("name").readRequiredString();
        String name = nameAllocator.allocateName(volume.getField("name"));
        volumeNamesByEcsName.put(ecsName, name);
        ObjectNode target = manifest.getTaskDefinition()
                .withArrayProperty("volumes")
                .addObject()
                .put("name", name);
        TrackedField dockerConfiguration = volume.getField("dockerVolumeConfiguration");
        TrackedField fileSystemConfiguration = volume.getField(
                "efsVolumeConfiguration", "fsxWindowsFileServerVolumeConfiguration", "s3filesVolumeConfiguration");
        Optional<String> sourcePath = volume.getField("host")
                .getField("sourcePath")
                .readString()
                .or(() -> volume.getField("hostPath").readString());
        if (sourcePath.isPresent()) {
            target.putObject("host").put("sourcePath", sourcePath.get());
        } else if (fileSystemConfiguration.isPresent()) {
            addPersistentVolumeClaim(fileSystemConfiguration, name);
        } else if (dockerConfiguration
                .getField("scope")
                .inspectString()
                .filter("shared"::equalsIgnoreCase)
                .isPresent()) {
            addPersistentVolumeClaim(dockerConfiguration, name);
        } else if (volume.getField("configuredAtLaunch", "configureAtLaunch").isTrue()) {
            convertEbsVolume(
                    volume,
                    name,
                    service.getField("volumeConfigurations", "volumeConfiguration").readObjects().stream()
                            .filter(configuration -> configuration
                                    .getField("name")
                                    .inspectString()
                                    .orElse("")
                                    .equals(ecsName))
                            .findFirst());
        } else if (dockerConfiguration.isPresent()) {
            dockerConfiguration.markChanged("became an emptyDir volume with the task's lifetime");
        }
    }

    private void addPersistentVolumeClaim(TrackedField configuration, String name) {
        String claimName = manifest.getName() + "-" + name;
        addPodVolume(name).putObject("persistentVolumeClaim").put("claimName", claimName);
        configuration.markChanged("became the PersistentVolumeClaim " + claimName);
        manifest.addPrerequisite(
                "the PersistentVolumeClaim " + claimName + ", for " + String.join(", ", formatSettings(configuration)));
    }

    private static List<String> formatSettings(TrackedField field) {
        if (field.getJson().isContainerNode()) {
            List<TrackedField> parts = field.getJson().isArray() ? field.readItems() : field.readEntries();
            return parts.stream().flatMap(part -> formatSettings(part).stream()).toList();
        }
        return field.readString().map(value -> field.getKey() + "=" + value).stream()
                .toList();
    }

    /** Converts a per-task EBS volume. Its size is declared on the service, not on the task definition. */
    private void convertEbsVolume(TrackedField volume, String name, Optional<TrackedField> configuration) {
        Optional<Integer> size = configuration.flatMap(volumeConfiguration -> volumeConfiguration
                .getField("managedEBSVolume")
                .getField("sizeInGiB", "sizeInGb")
                .readNonZeroInteger());
        if (size.isEmpty()) {
            volume.markChanged("became an emptyDir volume, because no service in the input sets its size");
            return;
        }
        ObjectNode claimSpec = addPodVolume(name).withObject("/ephemeral/volumeClaimTemplate/spec");
        claimSpec.putArray("accessModes").add("ReadWriteOnce");
        claimSpec.withObject("/resources/requests").put("storage", size.get() + "Gi");
        volume.markChanged("became a volume of the default StorageClass with the task's lifetime");
    }

    /**
     * Copies the mounts of {@code sourceContainer} to {@code targetContainer}, which may be the same, then follows
     * volumesFrom recursively.
     */
    private void copyMounts(
            ImportedContainer targetContainer,
            ImportedContainer sourceContainer,
            boolean readOnly,
            Set<String> visited) {
        if (!visited.add(sourceContainer.name())) {
            return;
        }
        for (TrackedField mount :
                sourceContainer.source().getField("mountPoints").readObjects()) {
            TrackedField source = mount.getField("sourceVolume");
            String path = mount.getField("containerPath").readRequiredString();
            ObjectNode target = ManifestBuilder.getOrAddEntry(
                    targetContainer.definition().withArrayProperty("mountPoints"), "containerPath", path);
            if (!target.has("sourceVolume")) {
                target.put(
                        "sourceVolume",
                        volumeNamesByEcsName.computeIfAbsent(
                                source.readRequiredString(), ecsName -> declareMissingVolume(source)));
                if (mount.getField("readOnly").isTrue() || readOnly) {
                    target.put("readOnly", true);
                }
            } else if (targetContainer.equals(sourceContainer)) {
                mount.markDropped("an earlier mount has the same path");
            }
        }
        for (TrackedField volumesFrom :
                sourceContainer.source().getField("volumesFrom").readObjects()) {
            ImportedContainer source = ImportedContainer.getByName(containers, volumesFrom.getField("sourceContainer"));
            volumesFrom.markChanged(
                    "the mounts of " + source.name() + " are copied; files and VOLUMEs of its image are not shared");
            copyMounts(targetContainer, source, volumesFrom.getField("readOnly").isTrue() || readOnly, visited);
        }
    }

    /** A Terraform container definitions file does not include the task's volumes. */
    private String declareMissingVolume(TrackedField source) {
        String name = nameAllocator.allocateName(source);
        manifest.getTaskDefinition().withArrayProperty("volumes").addObject().put("name", name);
        source.markChanged("the input declares no volume with this name, so it became an emptyDir volume");
        manifest.addPrerequisite("a source for the volume " + name + ", unless an emptyDir volume is sufficient");
        return name;
    }

    private void convertMemoryVolumes(ImportedContainer container) {
        TrackedField linuxParameters = container.source().getField("linuxParameters");
        linuxParameters
                .getField("sharedMemorySize")
                .readNonZeroInteger()
                .ifPresent(size -> addMemoryVolume(container, "/dev/shm", Optional.of(size)));
        for (TrackedField tmpfs : linuxParameters.getField("tmpfs").readObjects()) {
            addMemoryVolume(
                    container,
                    tmpfs.getField("containerPath").readRequiredString(),
                    tmpfs.getField("size").readNonZeroInteger());
        }
    }

    private void addMemoryVolume(ImportedContainer container, String path, Optional<Integer> mebibytes) {
        String name = nameAllocator.allocateName(container.name() + "-" + path);
        ObjectNode emptyDir = addPodVolume(name).putObject("emptyDir").put("medium", "Memory");
        mebibytes.ifPresent(size -> emptyDir.put("sizeLimit", size + "Mi"));
        manifest.getPodContainer(container.name())
                .withArrayProperty("volumeMounts")
                .addObject()
                .put("name", name)
                .put("mountPath", path);
    }

    private ObjectNode addPodVolume(String name) {
        return manifest.getPodSpec().withArrayProperty("volumes").addObject().put("name", name);
    }
}
