package io.ecslike.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An ECS container definition. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
@ValidationRule(
        value = "!has(self.memory) || !has(self.memoryReservation) || self.memoryReservation <= self.memory",
        fieldPath = ".memoryReservation",
        message = ContainerDefinition.RESERVATION_ABOVE_LIMIT)
public record ContainerDefinition(
        @JsonPropertyDescription(
                "The name of the container. It must consist of lower-case letters, digits and hyphens.")
        @Required
        @Size(max = 63)
        @Pattern(ApiConstants.DNS_LABEL)
        String name,

        @JsonPropertyDescription("The container image to run.") @Required @Size(min = 1, max = 1024)
        String image,

        @JsonPropertyDescription(
                "The CPU units to reserve for the container (1024 units equal 1 vCPU). This sets a CPU request and no limit. Defaults to 0, which reserves no CPU.")
        @Min(0)
        @Max(1_048_576)
        @Nullable
        Integer cpu,

        @JsonPropertyDescription(
                "The hard memory limit in MiB. The container is killed if it exceeds the limit. This is also the memory request, unless memoryReservation is set.")
        @Min(ContainerDefinition.MIN_MEMORY)
        @Max(ContainerDefinition.MAX_MEMORY)
        @Nullable
        Integer memory,

        @JsonPropertyDescription(
                "The soft memory limit in MiB, used as the memory request for placement. The container may use more.")
        @Min(1)
        @Max(ContainerDefinition.MAX_MEMORY)
        @Nullable
        Integer memoryReservation,

        @JsonPropertyDescription("The GPUs to assign exclusively to this container.") @Size(max = 1)
        List<ResourceRequirement> resourceRequirements,

        @JsonPropertyDescription("The ports that the container listens on.") @Size(max = 100)
        List<PortMapping> portMappings,

        @JsonPropertyDescription(
                "Whether the container's health check determines the health of the task. Defaults to true.")
        @Nullable
        Boolean essential,

        @JsonPropertyDescription(
                "The containers that must start, become healthy or complete before this container starts.")
        @Size(max = 20)
        @UniqueBy("containerName")
        List<Dependency> dependsOn,

        @JsonPropertyDescription("The entry point of the container. It overrides the image's ENTRYPOINT.")
        @Size(max = 1000)
        List<String> entryPoint,

        @JsonPropertyDescription("The command passed to the container. It overrides the image's CMD.") @Size(max = 1000)
        List<String> command,

        @JsonPropertyDescription("The working directory of the container's command.") @Size(max = 4096) @Nullable
        String workingDirectory,

        @JsonPropertyDescription(
                "The environment variables to set in the container. To read values from Secrets, use spec.podTemplate.")
        @Size(max = 1000)
        @UniqueBy("name")
        List<EnvironmentVariable> environment,

        @JsonPropertyDescription("The command and timing used to check the health of the container.") @Nullable
        HealthCheck healthCheck,

        @JsonPropertyDescription(
                "The number of seconds between SIGTERM and SIGKILL when the task stops. The largest value in the task applies to all of its containers. Defaults to 30.")
        @Min(0)
        @Max(86_400)
        @Nullable
        Integer stopTimeout,

        @JsonPropertyDescription("The volumes to mount in the container.") @Size(max = 100) @UniqueBy("containerPath")
        List<MountPoint> mountPoints,

        @JsonPropertyDescription("The user to run the container as. It must be numeric, in the form UID or UID:GID.")
        @SchemaFrom(type = IntOrString.class)
        @Size(max = 21)
        @Pattern("^[0-9]{1,10}(:[0-9]{1,10})?$")
        @Nullable
        String user,

        @JsonPropertyDescription(
                "Whether the container runs in privileged mode, with root-level access to the node. Defaults to false.")
        @Nullable
        Boolean privileged,

        @JsonPropertyDescription("Whether the container's root filesystem is mounted read-only. Defaults to false.")
        @Nullable
        Boolean readonlyRootFilesystem) {

    public static final int MIN_MEMORY = 6;
    public static final int MAX_MEMORY = 67_108_864;
    public static final String RESERVATION_ABOVE_LIMIT = "must not exceed memory, the hard limit";

    public ContainerDefinition {
        resourceRequirements = requireNonNullElse(resourceRequirements, List.of());
        portMappings = requireNonNullElse(portMappings, List.of());
        dependsOn = requireNonNullElse(dependsOn, List.of());
        entryPoint = requireNonNullElse(entryPoint, List.of());
        command = requireNonNullElse(command, List.of());
        environment = requireNonNullElse(environment, List.of());
        mountPoints = requireNonNullElse(mountPoints, List.of());
    }

    /** Returns {@code essential}, which defaults to true. */
    public boolean essentialOrDefault() {
        return requireNonNullElse(essential, true);
    }

    public enum ResourceType {
        GPU
    }

    public enum Protocol {
        @JsonProperty("tcp")
        TCP,
        @JsonProperty("udp")
        UDP
    }

    public enum DependencyCondition {
        START,
        HEALTHY,
        SUCCESS,
        COMPLETE
    }

    public record ResourceRequirement(
            @JsonPropertyDescription(
                    "The type of resource. Only GPU is supported, and it maps to nvidia.com/gpu. Request other devices in spec.podTemplate.")
            @Required
            ResourceType type,

            @JsonPropertyDescription("The number of GPUs. It must be an integer from 1 to 999.")
            @Required
            @SchemaFrom(type = IntOrString.class)
            @Size(max = 3)
            @Pattern("^[1-9][0-9]*$")
            String value) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record PortMapping(
            @JsonPropertyDescription("The port number that the container listens on.") @Required @Min(1) @Max(65_535)
            Integer containerPort,

            @JsonPropertyDescription(
                    "The port to reserve on the node. Only one task per node can use a given host port. In bridge network mode, 0 or no value reserves no host port. In other modes, a non-zero value must equal containerPort.")
            @Min(0)
            @Max(65_535)
            @Nullable
            Integer hostPort,

            @JsonPropertyDescription("The protocol of the port. Defaults to tcp.") @Nullable
            Protocol protocol,

            @JsonPropertyDescription(
                    "The port name that a Kubernetes Service can refer to. It must consist of lower-case letters, digits and hyphens.")
            @Size(max = 15)
            @Pattern(ApiConstants.DNS_LABEL)
            @Nullable
            String name) {}

    public record Dependency(
            @JsonPropertyDescription("The name of another container in the same task definition.")
            @Required
            @Size(max = 63)
            String containerName,

            @JsonPropertyDescription(
                    "The state that the other container must reach. SUCCESS and COMPLETE both wait for exit code 0, and require that container to set essential to false.")
            @Required
            DependencyCondition condition) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record EnvironmentVariable(
            @JsonPropertyDescription("The name of the environment variable.") @Required @Size(min = 1, max = 1024)
            String name,

            @JsonPropertyDescription(
                    "The literal value of the environment variable; $(NAME) references are not expanded. Defaults to an empty string.")
            @Size(max = 131_072)
            @Nullable
            String value) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record HealthCheck(
            @JsonPropertyDescription(
                    "The health check command: CMD followed by an executable and its arguments, or CMD-SHELL followed by a shell command.")
            @Required
            @Size(max = 1000)
            @ValidationRule(value = "size(self) >= 2 && self[0] in ['CMD', 'CMD-SHELL']", message = HealthCheck.FORM)
            List<String> command,

            @JsonPropertyDescription("The number of seconds between health checks. Defaults to 30.")
            @Min(1)
            @Max(300)
            @Nullable
            Integer interval,

            @JsonPropertyDescription("The number of seconds after which a health check times out. Defaults to 5.")
            @Min(1)
            @Max(120)
            @Nullable
            Integer timeout,

            @JsonPropertyDescription(
                    "The number of consecutive failed checks after which the container is unhealthy. Defaults to 3.")
            @Min(1)
            @Max(10)
            @Nullable
            Integer retries,

            @JsonPropertyDescription(
                    "The number of seconds after the container starts during which failed checks are ignored. The period ends early when a check succeeds. Defaults to 0.")
            @Min(0)
            @Max(300)
            @Nullable
            Integer startPeriod) {

        public static final String FORM = "must be CMD or CMD-SHELL, followed by the command";
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record MountPoint(
            @JsonPropertyDescription("The name of a volume defined in the task definition or in spec.podTemplate.")
            @Required
            @Size(max = 63)
            String sourceVolume,

            @JsonPropertyDescription("The path in the container at which the volume is mounted.")
            @Required
            @Size(min = 1, max = 4096)
            String containerPath,

            @JsonPropertyDescription("Whether the volume is mounted read-only. Defaults to false.") @Nullable
            Boolean readOnly) {}
}
