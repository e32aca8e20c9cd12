/** The input and output of planning, and the code that the planning stages share. */
@NullMarked
package io.ecslike.plan;

import org.jspecify.annotations.NullMarked;
