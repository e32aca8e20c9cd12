package io.ecslike.importer;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a task definition or target group by a reference from the same scope, or by its ARN from any scope. */
final class ReferenceIndex {
    private record ScopedReference(Object scope, String text) {}

    private final Map<ScopedReference, EcsResource> byReference = new HashMap<>();
    private final Map<String, EcsResource> byArn = new HashMap<>();

    ReferenceIndex(List<EcsResource> resources) {
        for (EcsResource resource : resources) {
            resource.references()
                    .forEach(text -> byReference.putIfAbsent(new ScopedReference(resource.scope(), text), resource));
            resource.fields()
                    .getField("taskDefinitionArn", "targetGroupArn", "arn")
                    .peekString()
                    .ifPresent(arn -> byArn.putIfAbsent(arn, resource));
        }
    }

    Optional<EcsResource> findResource(EcsResource referrer, String reference) {
        return Optional.ofNullable(
                byReference.getOrDefault(new ScopedReference(referrer.scope(), reference), byArn.get(reference)));
    }
}
