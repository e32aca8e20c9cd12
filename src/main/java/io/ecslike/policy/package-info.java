/** Computes a service's effective rules from its declared rules and its policies. */
@NullMarked
package io.ecslike.policy;

import org.jspecify.annotations.NullMarked;
