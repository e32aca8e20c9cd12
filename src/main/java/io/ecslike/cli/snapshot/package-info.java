/** A point-in-time view of a cluster, read from its API server or from files and converted to the planner's types. */
@NullMarked
package io.ecslike.cli.snapshot;

import org.jspecify.annotations.NullMarked;
