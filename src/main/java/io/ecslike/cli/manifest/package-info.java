/** The {@code validate} command, and the binding and validation of manifests for every command. */
@NullMarked
package io.ecslike.cli.manifest;

import org.jspecify.annotations.NullMarked;
