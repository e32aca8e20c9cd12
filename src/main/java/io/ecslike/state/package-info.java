/** The cluster state: nodes, their pods and their reserved resources. */
@NullMarked
package io.ecslike.state;

import org.jspecify.annotations.NullMarked;
