/** Field errors, schema validation and JSON binding. */
@NullMarked
package io.ecslike.validation;

import org.jspecify.annotations.NullMarked;
