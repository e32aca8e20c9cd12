/** Deployment strategies, and the scaler that starts and stops tasks to reach their targets. */
@NullMarked
package io.ecslike.rollout;

import org.jspecify.annotations.NullMarked;
