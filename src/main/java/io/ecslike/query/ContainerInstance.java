package io.ecslike.query;

import io.ecslike.model.NodeProperties;
import java.util.Set;

/** A node and its tasks, as the input of an expression. */
public interface ContainerInstance {
    NodeProperties node();

    /** The groups of the tasks on the node, such as {@code service:web}. */
    Set<String> groups();

    int runningTasksCount();
}
