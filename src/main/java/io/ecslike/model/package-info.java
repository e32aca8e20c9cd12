/** Immutable values for nodes, pods and resources; label keys and name syntax. */
@NullMarked
package io.ecslike.model;

import org.jspecify.annotations.NullMarked;
