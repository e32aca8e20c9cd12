/** The Java Operator SDK reconcilers, the watches, events and metrics. */
@NullMarked
package io.ecslike.operator;

import org.jspecify.annotations.NullMarked;
