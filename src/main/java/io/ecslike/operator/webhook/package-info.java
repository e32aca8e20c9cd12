/** The eviction webhook: its HTTPS server, certificates and registration. */
@NullMarked
package io.ecslike.operator.webhook;

import org.jspecify.annotations.NullMarked;
