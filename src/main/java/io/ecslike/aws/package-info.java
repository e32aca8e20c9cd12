/** EC2 prices and instance types. */
@NullMarked
package io.ecslike.aws;

import org.jspecify.annotations.NullMarked;
