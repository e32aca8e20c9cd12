/** The {@code map} command: renders nodes and their tasks as text or HTML. */
@NullMarked
package io.ecslike.cli.map;

import org.jspecify.annotations.NullMarked;
