package io.ecslike.placement;

import io.ecslike.model.NodeProperties;
import org.jspecify.annotations.Nullable;

/**
 * Classifies nodes into the kinds of capacity that a service divides its tasks among. Each kind has a capacity index,
 * from 0.
 */
public interface CapacityClassifier {
    int NO_CAPACITY_INDEX = -1;

    /** Returns {@link #NO_CAPACITY_INDEX} if {@code node} belongs to no capacity that the service uses. */
    int getCapacityIndex(NodeProperties node);

    /** Returns why {@code node} cannot accept a new task, or null if it can. */
    @Nullable
    String getRejectionReason(NodeProperties node);

    /** Whether {@link #getRank} is a step of the strategy chain. */
    boolean isRanked();

    /** Lower is better. */
    int getRank(NodeProperties node);
}
