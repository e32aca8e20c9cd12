/** One planner for each kind of workload, and the state that is kept between plans. */
@NullMarked
package io.ecslike.planner;

import org.jspecify.annotations.NullMarked;
