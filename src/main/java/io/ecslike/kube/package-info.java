/** API server access: the HTTP implementations of the reconcile loop's interfaces. */
@NullMarked
package io.ecslike.kube;

import org.jspecify.annotations.NullMarked;
