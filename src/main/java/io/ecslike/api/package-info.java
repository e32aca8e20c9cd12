/** The custom resource types and their schema rules. The CRDs and the field reference are generated from them. */
@NullMarked
package io.ecslike.api;

import org.jspecify.annotations.NullMarked;
