/** Ranking spot pools, and dividing tasks among kinds of capacity. */
@NullMarked
package io.ecslike.spot;

import org.jspecify.annotations.NullMarked;
