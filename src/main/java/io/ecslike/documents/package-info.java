/** Reading users' JSON and YAML files with the line of every field, and writing both formats. */
@NullMarked
package io.ecslike.documents;

import org.jspecify.annotations.NullMarked;
