package io.ecslike.rollout;

import io.ecslike.plan.RevisionTemplate;
import org.jspecify.annotations.Nullable;

/**
 * The task count that {@link TaskSetScaler} drives one task set to.
 *
 * @param template the revision at which missing tasks start; null if none may start
 * @param minCount tasks are started while the set has fewer
 * @param maxCount tasks are stopped while the set has more
 */
public record TaskSetTarget(@Nullable RevisionTemplate template, int minCount, int maxCount) {}
