package io.ecslike.podtemplate;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import io.ecslike.api.ContainerDefinition;
import io.ecslike.api.TaskDefinition;
import io.ecslike.validation.FieldErrors;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * Renders ECS CPU units, memory and GPUs as requests and limits.
 *
 * <p>Task-level values are set on the task's containers. A pod-level limit would also cover injected sidecars, and the
 * API server rejects a pod whose container requests exceed its pod-level requests.
 */
final class ContainerResourceRenderer {
    private static final int UNITS_PER_CORE = 1024;
    private static final int MIN_TASK_UNITS = 128;
    private static final int MAX_TASK_UNITS = 196_608;

    private final Map<TaskContainer, ObjectNode> renderedContainers;
    /** The main containers and sidecars, sorted by role and then with essential containers first. */
    private final List<TaskContainer> longRunningContainers;

    private final FieldErrors errors;

    private ContainerResourceRenderer(Map<TaskContainer, ObjectNode> renderedContainers, FieldErrors errors) {
        this.renderedContainers = renderedContainers;
        this.errors = errors;
        this.longRunningContainers = renderedContainers.keySet().stream()
                .filter(container -> container.getRole() != TaskContainer.Role.INIT)
                .sorted(comparing(TaskContainer::getRole)
                        .thenComparing(container -> !container.definition().essentialOrDefault()))
                .toList();
    }

    static void renderResources(
            TaskDefinition task, Map<TaskContainer, ObjectNode> renderedContainers, FieldErrors errors) {
        ContainerResourceRenderer renderer = new ContainerResourceRenderer(renderedContainers, errors);
        renderedContainers.keySet().forEach(renderer::renderContainerResources);
        if (task.cpu() != null) renderer.distributeTaskCpu(parseAmount(task.cpu()));
        if (task.memory() != null) renderer.distributeTaskMemory(parseAmount(task.memory()));
    }

    /** Parses a number of CPU units or MiB. A value with a vCPU or GB suffix is multiplied by 1024. */
    private static long parseAmount(String text) {
        String digits = CharMatcher.anyOf("0123456789.").retainFrom(text);
        double number = Double.parseDouble(digits);
        return (long) (digits.equals(text.strip()) ? number : number * 1024);
    }

    /** Rounds down, so that tasks that exactly fill an ECS instance also fit on an equivalent node. */
    private static long toMilliCores(long units) {
        return Math.max(1, units * 1000 / UNITS_PER_CORE);
    }

    private static long getCpuUnits(TaskContainer container) {
        return requireNonNullElse(container.definition().cpu(), 0);
    }

    private static long getMemoryReservation(TaskContainer container) {
        ContainerDefinition definition = container.definition();
        return requireNonNullElse(definition.memoryReservation(), requireNonNullElse(definition.memory(), 0));
    }

    private void renderContainerResources(TaskContainer container) {
        if (getCpuUnits(container) > 0) {
            setResource(container, "requests", "cpu", toMilliCores(getCpuUnits(container)) + "m");
        }
        if (getMemoryReservation(container) > 0) {
            setResource(container, "requests", "memory", getMemoryReservation(container) + "Mi");
        }
        Integer limit = container.definition().memory();
        if (limit != null) {
            errors.require(
                    getMemoryReservation(container) <= limit,
                    container.fieldPath() + ".memoryReservation",
                    ContainerDefinition.RESERVATION_ABOVE_LIMIT);
            setResource(container, "limits", "memory", limit + "Mi");
        }
        for (ContainerDefinition.ResourceRequirement gpus :
                container.definition().resourceRequirements()) {
            setResource(container, "requests", "nvidia.com/gpu", gpus.value());
            setResource(container, "limits", "nvidia.com/gpu", gpus.value());
        }
    }

    /**
     * Distributes {@code taskUnits} across the containers' CPU requests, weighted by each container's {@code cpu}
     * value.
     */
    private void distributeTaskCpu(long taskUnits) {
        String field = TaskContainer.TASK_DEFINITION_PATH + ".cpu";
        if (taskUnits < MIN_TASK_UNITS || taskUnits > MAX_TASK_UNITS) {
            errors.add(field, "must be from " + MIN_TASK_UNITS + " to " + MAX_TASK_UNITS + " units (1024 to a vCPU)");
            return;
        }
        long reservedUnits = renderedContainers.keySet().stream()
                .mapToLong(ContainerResourceRenderer::getCpuUnits)
                .sum();
        errors.require(
                reservedUnits <= taskUnits,
                field,
                "is less than the " + reservedUnits + " CPU units reserved by all containers");

        long totalMilliCores = toMilliCores(taskUnits);
        for (TaskContainer container : renderedContainers.keySet()) {
            setResource(container, "limits", "cpu", totalMilliCores + "m");
            // Without an explicit request, Kubernetes would default the request to the limit.
            setResource(container, "requests", "cpu", "0");
        }
        ToLongFunction<TaskContainer> weight =
                longRunningContainers.stream().anyMatch(container -> getCpuUnits(container) > 0)
                        ? ContainerResourceRenderer::getCpuUnits
                        : container -> 1;
        long remainingWeight = longRunningContainers.stream().mapToLong(weight).sum();
        long remainingMilliCores = totalMilliCores;
        for (TaskContainer container : longRunningContainers) {
            if (remainingWeight == 0) break;
            long requestMilliCores = remainingMilliCores * weight.applyAsLong(container) / remainingWeight;
            setResource(container, "requests", "cpu", requestMilliCores + "m");
            remainingMilliCores -= requestMilliCores;
            remainingWeight -= weight.applyAsLong(container);
        }
    }

    /**
     * Increases the containers' memory requests until they total {@code taskMiB}, without exceeding any container's
     * limit.
     */
    private void distributeTaskMemory(long taskMiB) {
        String field = TaskContainer.TASK_DEFINITION_PATH + ".memory";
        if (taskMiB < ContainerDefinition.MIN_MEMORY || taskMiB > ContainerDefinition.MAX_MEMORY) {
            errors.add(
                    field,
                    "must be from " + ContainerDefinition.MIN_MEMORY + " to " + ContainerDefinition.MAX_MEMORY
                            + " MiB");
            return;
        }
        long reservedMiB = renderedContainers.keySet().stream()
                .mapToLong(ContainerResourceRenderer::getMemoryReservation)
                .sum();
        errors.require(
                reservedMiB <= taskMiB, field, "is less than the " + reservedMiB + " MiB reserved by all containers");

        ToLongFunction<TaskContainer> limit =
                container -> requireNonNullElse(container.definition().memory(), (int) taskMiB);
        for (TaskContainer container : renderedContainers.keySet()) {
            errors.require(
                    limit.applyAsLong(container) <= taskMiB,
                    field,
                    "is less than the memory of the container "
                            + container.definition().name());
            setResource(container, "limits", "memory", limit.applyAsLong(container) + "Mi");
            setResource(container, "requests", "memory", getMemoryReservation(container) + "Mi");
        }
        long remainingMiB = taskMiB
                - longRunningContainers.stream()
                        .mapToLong(ContainerResourceRenderer::getMemoryReservation)
                        .sum();
        for (TaskContainer container : longRunningContainers) {
            long extraMiB = Math.min(remainingMiB, limit.applyAsLong(container) - getMemoryReservation(container));
            setResource(container, "requests", "memory", (getMemoryReservation(container) + extraMiB) + "Mi");
            remainingMiB -= extraMiB;
        }
    }

    private void setResource(TaskContainer container, String section, String resource, String amount) {
        requireNonNull(renderedContainers.get(container))
                .withObjectProperty("resources")
                .withObjectProperty(section)
                .put(resource, amount);
    }
}
