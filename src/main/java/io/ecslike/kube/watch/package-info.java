/** Lists and watches API server objects as a stream, without storing them. */
@NullMarked
package io.ecslike.kube.watch;

import org.jspecify.annotations.NullMarked;
