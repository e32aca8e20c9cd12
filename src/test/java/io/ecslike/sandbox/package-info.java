/** A real Kubernetes control plane on loopback with simulated nodes, shared by the demo, the tests and the benchmarks. */
@NullMarked
package io.ecslike.sandbox;

import org.jspecify.annotations.NullMarked;
