/** Leader election, write fencing, and the terms in which the reconcilers run. */
@NullMarked
package io.ecslike.operator.leader;

import org.jspecify.annotations.NullMarked;
