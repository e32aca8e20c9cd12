/** Renders a task definition and its podTemplate as a Kubernetes pod template. */
@NullMarked
package io.ecslike.podtemplate;

import org.jspecify.annotations.NullMarked;
