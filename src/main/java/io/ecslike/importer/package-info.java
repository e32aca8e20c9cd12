/** Converts ECS, CloudFormation and Terraform documents to ecslike and Kubernetes resources. */
@NullMarked
package io.ecslike.importer;

import org.jspecify.annotations.NullMarked;
