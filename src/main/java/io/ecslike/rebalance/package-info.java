/** Moves of running tasks: rebalancing, consolidation and the budget that limits them. */
@NullMarked
package io.ecslike.rebalance;

import org.jspecify.annotations.NullMarked;
