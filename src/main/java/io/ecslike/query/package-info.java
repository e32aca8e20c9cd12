/** The cluster query language: parsing, evaluation against a node, and translation to node affinity. */
@NullMarked
package io.ecslike.query;

import org.jspecify.annotations.NullMarked;
