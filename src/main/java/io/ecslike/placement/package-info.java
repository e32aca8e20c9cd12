/** Node filtering and diagnosis, and the strategy chain for placement and scale-in. */
@NullMarked
package io.ecslike.placement;

import org.jspecify.annotations.NullMarked;
