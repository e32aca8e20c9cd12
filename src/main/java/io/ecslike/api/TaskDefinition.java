package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The subset of an ECS task definition that maps to a pod. No field has a schema default, because a default would
 * change revision hashes.
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@ValidationRule(
        value =
                "!has(self.memory) || type(self.memory) != int || self.containerDefinitions.all(c, c.?memory.orValue(0) <= self.memory)",
        fieldPath = ".memory",
        message = "is less than a container's memory")
@ValidationRule(
        value =
                "!has(self.memory) || type(self.memory) != int || self.containerDefinitions.map(c, c.?memoryReservation.orValue(c.?memory.orValue(0))).sum() <= self.memory",
        fieldPath = ".memory",
        message = "is less than the containers reserve together")
@ValidationRule(
        value =
                "!has(self.cpu) || type(self.cpu) != int || self.containerDefinitions.map(c, c.?cpu.orValue(0)).sum() <= self.cpu",
        fieldPath = ".cpu",
        message = "is less than the containers reserve together")
public record TaskDefinition(
        @JsonPropertyDescription(
                "The CPU to reserve for the task, which is also the CPU limit of each container. Specify 128 to 196608 CPU units, or vCPUs such as \"0.5 vCPU\".")
        @SchemaFrom(type = IntOrString.class)
        @Size(max = 32)
        @Pattern("^ *([0-9]+|[0-9]*[.]?[0-9]+ *[vV][cC][pP][uU]) *$")
        @Nullable
        String cpu,

        @JsonPropertyDescription(
                "The memory to reserve for the task, which is also the maximum memory limit of each container. Specify MiB, or GB such as \"2 GB\".")
        @SchemaFrom(type = IntOrString.class)
        @Size(max = 32)
        @Pattern("^ *([0-9]+|[0-9]*[.]?[0-9]+ *[gG][bB]) *$")
        @Nullable
        String memory,

        @JsonPropertyDescription(
                "The network mode of the task. bridge (the default) maps each hostPort to the node, host uses the node's network, and awsvpc uses no host ports. For the ECS mode none, use a NetworkPolicy.")
        @Nullable
        NetworkMode networkMode,

        @JsonPropertyDescription(
                "The process namespace of the containers. host uses the node's namespace, and task shares one namespace among the task's containers.")
        @Nullable
        NamespaceMode pidMode,

        @JsonPropertyDescription(
                "The IPC namespace of the containers. host uses the node's namespace. Otherwise the task's containers always share one namespace, as with task.")
        @Nullable
        NamespaceMode ipcMode,

        @JsonPropertyDescription("The volumes that the task's containers can mount.") @Size(max = 100) @UniqueBy("name")
        List<Volume> volumes,

        @JsonPropertyDescription("The CPU architecture and operating system that a node must have to run the task.")
        @Nullable
        RuntimePlatform runtimePlatform,

        @JsonPropertyDescription(
                "The memberOf constraints of the task definition. They apply in addition to the service's placementConstraints.")
        @Size(max = PlacementConstraint.MAX)
        @ValidationRule(
                value = "self.all(c, c.type.lowerAscii() != 'distinctinstance')",
                message = TaskDefinition.ONLY_MEMBER_OF)
        List<PlacementConstraint> placementConstraints,

        @JsonPropertyDescription("The containers that make up the task.")
        @Required
        @Size(min = 1, max = 20)
        @UniqueBy("name")
        @ValidationRule(
                value = "size(self) == 0 || self.exists(c, !has(c.essential) || c.essential)",
                message = TaskDefinition.ONE_ESSENTIAL)
        List<ContainerDefinition> containerDefinitions) {

    public static final String ONLY_MEMBER_OF = "distinctInstance belongs in the service's placementConstraints";
    public static final String ONE_ESSENTIAL = "at least one container must be essential";

    public TaskDefinition {
        volumes = requireNonNullElse(volumes, List.of());
        placementConstraints = requireNonNullElse(placementConstraints, List.of());
        containerDefinitions = requireNonNullElse(containerDefinitions, List.of());
    }

    public enum NetworkMode {
        @JsonProperty("bridge")
        BRIDGE,
        @JsonProperty("host")
        HOST,
        @JsonProperty("awsvpc")
        AWSVPC
    }

    public enum NamespaceMode {
        @JsonProperty("host")
        HOST,
        @JsonProperty("task")
        TASK
    }

    public enum Architecture {
        X86_64,
        ARM64
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record Volume(
            @JsonPropertyDescription(
                    "The name of the volume. It must consist of lower-case letters, digits and hyphens.")
            @Required
            @Size(max = 63)
            @Pattern(ApiConstants.DNS_LABEL)
            String name,

            @JsonPropertyDescription(
                    "The directory on the node to mount as a hostPath volume. If omitted, the volume uses the source defined under the same name in spec.podTemplate, or else an emptyDir.")
            @Nullable
            HostVolume host) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record HostVolume(
            @JsonPropertyDescription("The path of the directory on the node.") @Size(max = 4096) @Nullable
            String sourcePath) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record RuntimePlatform(
            @JsonPropertyDescription("The CPU architecture that the node must have.") @Nullable
            Architecture cpuArchitecture,

            @JsonPropertyDescription(
                    "The operating system that the node must run: LINUX, or one of the ECS WINDOWS_SERVER families. Every WINDOWS_SERVER family selects any Windows node.")
            @Size(max = 64)
            @Pattern("^(LINUX|WINDOWS_SERVER_[A-Z0-9_]+)$")
            @Nullable
            String operatingSystemFamily) {}
}
