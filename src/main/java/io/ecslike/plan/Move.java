package io.ecslike.plan;

import io.ecslike.model.PodInfo;

/** A running task to be replaced by a new task on {@code destinationNode}. */
public record Move(PodInfo task, String destinationNode, ActionReason reason) {}
