/** The {@code explain} command: reports a service's effective rules and the reasons for its placement. */
@NullMarked
package io.ecslike.cli.explain;

import org.jspecify.annotations.NullMarked;
