/** The {@code rollout status} and {@code rollout restart} commands. */
@NullMarked
package io.ecslike.cli.rollout;

import org.jspecify.annotations.NullMarked;
