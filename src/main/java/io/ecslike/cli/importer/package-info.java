/** The {@code import} command. */
@NullMarked
package io.ecslike.cli.importer;

import org.jspecify.annotations.NullMarked;
