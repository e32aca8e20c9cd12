/** The base class of the subcommands, and the options that they share. */
@NullMarked
package io.ecslike.cli.command;

import org.jspecify.annotations.NullMarked;
