package io.ecslike.importer;

import java.util.List;

/**
 * A service, task definition or target group, independent of the input format.
 *
 * @param scope identifies the template or Terraform module that declares the resource
 * @param logicalName the resource's name in that template or module, or empty
 * @param references the strings by which resources in the same scope refer to it before it has an ARN
 */
record EcsResource(Kind kind, TrackedField fields, Object scope, String logicalName, List<String> references) {
    enum Kind {
        SERVICE,
        TASK_DEFINITION,
        TARGET_GROUP
    }
}
