/** Standard streams, text tables and exit codes. */
@NullMarked
package io.ecslike.cli.terminal;

import org.jspecify.annotations.NullMarked;
