/** The reconcile loop that the operator, {@code ecslike plan} and the simulation all run. It has no HTTP client. */
@NullMarked
package io.ecslike.reconcile;

import org.jspecify.annotations.NullMarked;
