/** The program's entry point. */
@NullMarked
package io.ecslike;

import org.jspecify.annotations.NullMarked;
