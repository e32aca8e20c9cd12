package io.ecslike.podtemplate;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.ContainerDefinition;
import io.ecslike.api.TaskDefinition;
import io.ecslike.api.TaskDefinition.NamespaceMode;
import io.ecslike.validation.FieldErrors;
import io.ecslike.validation.JsonBinder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Renders a revision as a pod template. {@code PodFactory} adds the operator's labels and annotations. */
public final class PodTemplateRenderer {
    private static final int DEFAULT_STOP_TIMEOUT_SECONDS = 30;

    private PodTemplateRenderer() {}

    /**
     * Renders the task definition and merges the pod template into it. The result always has metadata and a spec.
     *
     * @throws InvalidSpecException listing each invalid field
     */
    public static PodTemplateSpec renderTemplate(Revision revision, Duration healthCheckGracePeriod) {
        TaskDefinition task = revision.parseTaskDefinition();
        // Validate the template before merging, so that error paths match the user's manifest.
        JsonNode templateJson = revision.copyPodTemplate();
        bindPodTemplate(templateJson);
        ObjectNode template = (ObjectNode) templateJson;

        FieldErrors errors = new FieldErrors();
        List<TaskContainer> containers = TaskContainer.sortByStartOrder(task, errors);
        errors.throwIfAny();

        ObjectNode spec = JsonNodeFactory.instance.objectNode();
        Map<TaskContainer, ObjectNode> renderedContainers = new LinkedHashMap<>();
        for (TaskContainer container : containers) {
            ObjectNode json = ContainerRenderer.renderContainer(container, healthCheckGracePeriod, errors);
            renderedContainers.put(container, json);
            spec.withArrayProperty(container.getRole() == TaskContainer.Role.MAIN ? "containers" : "initContainers")
                    .add(json);
        }
        ContainerResourceRenderer.renderResources(task, renderedContainers, errors);
        ContainerPortRenderer.renderPorts(task, renderedContainers, errors);
        renderTaskFields(task, spec);

        PodTemplateValidator.validateTemplate(template, task, errors);
        new PodTemplateMerger(errors).mergeTemplate(spec, template.withObjectProperty("spec"));
        resolveVolumes(containers, spec, errors);
        errors.throwIfAny();

        // With the default dnsPolicy, a hostNetwork pod uses the node's DNS, which cannot resolve Services.
        if (task.networkMode() == TaskDefinition.NetworkMode.HOST && !spec.has("dnsPolicy")) {
            spec.put("dnsPolicy", "ClusterFirstWithHostNet");
        }
        template.withObjectProperty("metadata").remove("name");
        return bindPodTemplate(template.set("spec", spec));
    }

    private static PodTemplateSpec bindPodTemplate(JsonNode json) {
        return JsonBinder.REJECTING_UNKNOWN_FIELDS.bind(
                json, PodTemplateSpec.class, PodTemplateValidator.TEMPLATE_PATH);
    }

    private static void renderTaskFields(TaskDefinition task, ObjectNode spec) {
        if (task.networkMode() == TaskDefinition.NetworkMode.HOST) spec.put("hostNetwork", true);
        if (task.pidMode() != null) {
            spec.put(task.pidMode() == NamespaceMode.HOST ? "hostPID" : "shareProcessNamespace", true);
        }
        if (task.ipcMode() != null) spec.put("hostIPC", task.ipcMode() == NamespaceMode.HOST);

        List<ContainerDefinition> containers = task.containerDefinitions();
        if (containers.stream().anyMatch(container -> container.stopTimeout() != null)) {
            spec.put(
                    "terminationGracePeriodSeconds",
                    containers.stream()
                            .mapToInt(container ->
                                    requireNonNullElse(container.stopTimeout(), DEFAULT_STOP_TIMEOUT_SECONDS))
                            .max()
                            .orElseThrow());
        }
        for (TaskDefinition.Volume volume : task.volumes()) {
            ObjectNode json = spec.withArrayProperty("volumes").addObject().put("name", volume.name());
            if (volume.host() != null && volume.host().sourcePath() != null) {
                json.putObject("hostPath").put("path", volume.host().sourcePath());
            }
        }
        if (task.runtimePlatform() != null) {
            addPlatformSelector(task.runtimePlatform(), spec.withObjectProperty("nodeSelector"));
        }
    }

    private static void addPlatformSelector(TaskDefinition.RuntimePlatform platform, ObjectNode selector) {
        if (platform.cpuArchitecture() != null) {
            selector.put(
                    "kubernetes.io/arch",
                    platform.cpuArchitecture() == TaskDefinition.Architecture.ARM64 ? "arm64" : "amd64");
        }
        if (platform.operatingSystemFamily() != null) {
            selector.put("kubernetes.io/os", platform.operatingSystemFamily().equals("LINUX") ? "linux" : "windows");
        }
    }

    /**
     * Defaults volumes to emptyDir and validates mount points. Runs after the merge, because the template may define a
     * volume or its source.
     */
    private static void resolveVolumes(List<TaskContainer> containers, ObjectNode spec, FieldErrors errors) {
        Set<String> volumeNames = new HashSet<>();
        for (JsonNode volume : spec.path("volumes")) {
            volumeNames.add(volume.path("name").asText());
            if (volume.size() == 1) ((ObjectNode) volume).putObject("emptyDir");
        }
        for (TaskContainer container : containers) {
            List<ContainerDefinition.MountPoint> mountPoints =
                    container.definition().mountPoints();
            for (int i = 0; i < mountPoints.size(); i++) {
                String volume = mountPoints.get(i).sourceVolume();
                errors.require(
                        volumeNames.contains(volume),
                        FieldErrors.formatItemPath(container.fieldPath() + ".mountPoints", i) + ".sourceVolume",
                        "volume \"" + volume + "\" is not defined");
            }
        }
    }
}
