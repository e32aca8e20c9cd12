/** The {@code plan} command: runs the reconcile loop in simulated time until the cluster converges. */
@NullMarked
package io.ecslike.cli.plan;

import org.jspecify.annotations.NullMarked;
