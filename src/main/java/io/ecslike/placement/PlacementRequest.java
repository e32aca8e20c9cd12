package io.ecslike.placement;

import io.ecslike.model.PodRequirements;
import io.ecslike.query.AttributeResolver;
import java.util.List;
import java.util.function.Predicate;

/**
 * A request to place tasks of one pod template of one service.
 *
 * @param isNodeInBackoff tests, by name, whether a node recently rejected a task of the service
 */
public record PlacementRequest(
        String service,
        PodRequirements requirements,
        Constraints constraints,
        AttributeResolver attributes,
        List<Strategy> strategies,
        CapacityClassifier capacityClassifier,
        Predicate<String> isNodeInBackoff) {}
