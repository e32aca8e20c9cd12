/** The root command. Each subcommand has its own package, with its printer. */
@NullMarked
package io.ecslike.cli;

import org.jspecify.annotations.NullMarked;
