/** The operator process: configuration, start-up and health checks. */
@NullMarked
package io.ecslike.operator.runtime;

import org.jspecify.annotations.NullMarked;
