/** Converts Kubernetes objects and specs to the model, and the model to pods and status. */
@NullMarked
package io.ecslike.convert;

import org.jspecify.annotations.NullMarked;
