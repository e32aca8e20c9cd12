package io.ecslike.importer;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Resolves each service's task definition. A task definition that no service uses is imported as a separate service.
 */
final class TaskDefinitionResolver {
    /** The input for one {@code EcsLikeService}. */
    record ServiceWithTaskDefinition(Optional<EcsResource> service, EcsResource definition) {}

    private final List<EcsResource> definitions;

    private final ReferenceIndex referenceIndex;
    private final ListMultimap<String, EcsResource> byFamily;

    private TaskDefinitionResolver(List<EcsResource> definitions) {
        this.definitions = definitions;
        this.referenceIndex = new ReferenceIndex(definitions);
        this.byFamily = Multimaps.index(definitions, TaskDefinitionResolver::getFamily);
    }

    static List<ServiceWithTaskDefinition> resolveAll(List<EcsResource> services, List<EcsResource> definitions) {
        var resolver = new TaskDefinitionResolver(definitions);
        List<ServiceWithTaskDefinition> pairs = new ArrayList<>();
        services.forEach(service ->
                pairs.add(new ServiceWithTaskDefinition(Optional.of(service), resolver.resolveDefinition(service))));
        Set<EcsResource> usedDefinitions =
                pairs.stream().map(ServiceWithTaskDefinition::definition).collect(toSet());
        for (EcsResource definition : definitions) {
            if (usedDefinitions.contains(definition)) {
                continue;
            }
            if (resolver.isSuperseded(definition, usedDefinitions)) {
                definition
                        .fields()
                        .markDropped("another revision of " + getFamily(definition) + " is imported instead");
            } else {
                pairs.add(new ServiceWithTaskDefinition(Optional.empty(), definition));
            }
        }
        return pairs;
    }

    private boolean isSuperseded(EcsResource definition, Set<EcsResource> usedDefinitions) {
        return getRevision(definition) > 0
                && listByFamily(getFamily(definition)).stream()
                        .anyMatch(candidate -> getRevision(candidate) > getRevision(definition)
                                || usedDefinitions.contains(candidate));
    }

    private EcsResource resolveDefinition(EcsResource service) {
        TrackedField field = service.fields().getField("taskDefinition");
        String reference = field.inspectString().orElse("");
        return referenceIndex
                .findResource(service, reference)
                .or(() -> findByFamily(service, field, reference))
                .or(() -> findSingleCandidate(service, field))
                .orElseThrow(
                        () -> field.createError(
                                reference.isEmpty() || field.isUnresolved()
                                        ? "cannot determine the task definition of this service; import it with exactly one task definition"
                                        : reference
                                                + " is not in the input; add the output of 'aws ecs describe-task-definition' for it"));
    }

    /** A reference is a family, {@code family:revision}, or an ARN that ends in one of those. */
    private Optional<EcsResource> findByFamily(EcsResource service, TrackedField field, String reference) {
        String name = reference.substring(reference.lastIndexOf('/') + 1);
        int colonIndex = name.lastIndexOf(':');
        int requestedRevision =
                colonIndex < 0 ? 0 : requireNonNullElse(Ints.tryParse(name.substring(colonIndex + 1)), 0);
        Optional<EcsResource> bestMatch = listByFamily(colonIndex < 0 ? name : name.substring(0, colonIndex)).stream()
                .max(Comparator.<EcsResource, Boolean>comparing(
                                definition -> requestedRevision > 0 && getRevision(definition) == requestedRevision)
                        .thenComparing(definition -> definition.scope().equals(service.scope()))
                        .thenComparingInt(TaskDefinitionResolver::getRevision));
        bestMatch
                .map(TaskDefinitionResolver::getRevision)
                .filter(revision -> requestedRevision > 0 && revision > 0 && revision != requestedRevision)
                .ifPresent(revision -> field.markChanged("revision " + requestedRevision
                        + " is not in the input, so revision " + revision + " is used"));
        return bestMatch;
    }

    /** If the reference or the family is missing, requires exactly one candidate. Different names never match. */
    private Optional<EcsResource> findSingleCandidate(EcsResource service, TrackedField field) {
        boolean isUnspecified = !field.isPresent() || field.isUnresolved();
        List<EcsResource> candidates = definitions.stream()
                .filter(definition -> isUnspecified || getFamily(definition).isEmpty())
                .toList();
        if (candidates.size() > 1) {
            candidates = candidates.stream()
                    .filter(definition -> definition.scope().equals(service.scope()))
                    .toList();
        }
        if (candidates.size() != 1) {
            return Optional.empty();
        }
        field.markChanged("resolved to the only candidate task definition, at "
                + candidates.getFirst().fields().getLocation()
                + field.peekString()
                        .map(reference -> ", instead of " + reference)
                        .orElse(""));
        return Optional.of(candidates.getFirst());
    }

    private List<EcsResource> listByFamily(String family) {
        return family.isEmpty() ? List.of() : byFamily.get(family);
    }

    static String getFamily(EcsResource definition) {
        return definition.fields().getField("family").peekString().orElse("");
    }

    private static int getRevision(EcsResource definition) {
        return definition
                .fields()
                .getField("revision")
                .peekString()
                .map(Ints::tryParse)
                .orElse(0);
    }
}
