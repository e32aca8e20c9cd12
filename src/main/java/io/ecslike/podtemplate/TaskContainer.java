package io.ecslike.podtemplate;

import io.ecslike.api.ContainerDefinition;
import io.ecslike.api.ContainerDefinition.Dependency;
import io.ecslike.api.ContainerDefinition.DependencyCondition;
import io.ecslike.api.TaskDefinition;
import io.ecslike.validation.FieldErrors;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A container definition with its role in the pod.
 *
 * @param fieldPath the definition's field path in the service, for error messages
 * @param requiredConditions the conditions that other containers' {@code dependsOn} entries require of this container
 */
record TaskContainer(String fieldPath, ContainerDefinition definition, Set<DependencyCondition> requiredConditions) {
    static final String TASK_DEFINITION_PATH = "spec.taskDefinition";
    private static final String CONTAINER_DEFINITIONS_PATH = TASK_DEFINITION_PATH + ".containerDefinitions";

    enum Role {
        /** A regular container, on which no other container depends. */
        MAIN,
        /** A restartable init container, on which others depend with START or HEALTHY. */
        SIDECAR,
        /** An init container, on which others depend with SUCCESS or COMPLETE. */
        INIT
    }

    Role getRole() {
        if (requiredConditions.contains(DependencyCondition.SUCCESS)
                || requiredConditions.contains(DependencyCondition.COMPLETE)) {
            return Role.INIT;
        }
        return requiredConditions.isEmpty() ? Role.MAIN : Role.SIDECAR;
    }

    /** Sorts the containers topologically by {@code dependsOn}, breaking ties by declaration order. */
    static List<TaskContainer> sortByStartOrder(TaskDefinition task, FieldErrors errors) {
        Map<String, TaskContainer> containersByName = new LinkedHashMap<>();
        for (ContainerDefinition definition : task.containerDefinitions()) {
            containersByName.put(
                    definition.name(),
                    new TaskContainer(
                            FieldErrors.formatItemPath(CONTAINER_DEFINITIONS_PATH, containersByName.size()),
                            definition,
                            EnumSet.noneOf(DependencyCondition.class)));
        }
        errors.require(
                task.containerDefinitions().stream().anyMatch(ContainerDefinition::essentialOrDefault),
                CONTAINER_DEFINITIONS_PATH,
                TaskDefinition.ONE_ESSENTIAL);
        containersByName.values().forEach(container -> container.registerWithDependencies(containersByName, errors));

        List<TaskContainer> ordered = new ArrayList<>();
        while (!containersByName.isEmpty()) {
            Optional<TaskContainer> nextContainer = containersByName.values().stream()
                    .filter(container -> container.definition.dependsOn().stream()
                            .noneMatch(dependency -> containersByName.containsKey(dependency.containerName())))
                    .findFirst();
            if (nextContainer.isEmpty()) {
                errors.add(
                        containersByName.values().iterator().next().fieldPath + ".dependsOn",
                        "dependsOn has a cycle among containers:" + String.join(", ", containersByName.keySet()));
                break;
            }
            ordered.add(nextContainer.get());
            containersByName.remove(nextContainer.get().definition.name());
        }
        return ordered;
    }

    private void registerWithDependencies(Map<String, TaskContainer> containersByName, FieldErrors errors) {
        for (int i = 0; i < definition.dependsOn().size(); i++) {
            Dependency dependency = definition.dependsOn().get(i);
            String path = FieldErrors.formatItemPath(fieldPath + ".dependsOn", i);
            TaskContainer target = containersByName.get(dependency.containerName());
            if (target == null) {
                errors.add(
                        path + ".containerName",
                        "the task definition has no container \"" + dependency.containerName() + "\"");
                continue;
            }
            target.requiredConditions.add(dependency.condition());
            boolean runsToCompletion = target.getRole() == Role.INIT;
            String conditionPath = path + ".condition";
            errors.require(
                    !runsToCompletion || !target.definition.essentialOrDefault(),
                    conditionPath,
                    dependency.containerName() + " must set essential: false to be a SUCCESS or COMPLETE dependency");
            errors.require(
                    !runsToCompletion || !target.requiredConditions.contains(DependencyCondition.HEALTHY),
                    conditionPath,
                    dependency.containerName()
                            + " cannot be both a HEALTHY dependency and a SUCCESS or COMPLETE dependency");
            errors.require(
                    dependency.condition() != DependencyCondition.HEALTHY || target.definition.healthCheck() != null,
                    conditionPath,
                    dependency.containerName() + " has no healthCheck");
        }
    }
}
