package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;

/** The namespaced custom resource that declares a service. */
@JsonClassDescription(
        "An EcsLikeService runs a desired number of tasks (pods) and places them on nodes using Amazon ECS placement strategies and constraints.")
@Group(ApiConstants.GROUP)
@Version(ApiConstants.VERSION)
@ShortNames("ecs")
@ValidationRule(
        value = "size(self.metadata.name) <= " + EcsLikeService.MAX_NAME_LENGTH,
        message = "metadata.name " + EcsLikeService.NAME_TOO_LONG)
@AdditionalPrinterColumn(
        name = "Desired",
        jsonPath = ".status.desiredCount",
        type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
        name = "Running",
        jsonPath = ".status.runningCount",
        type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(
        name = "Pending",
        jsonPath = ".status.pendingCount",
        type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class EcsLikeService extends CustomResource<ServiceSpec, ServiceStatus> implements Namespaced {
    public static final int MAX_NAME_LENGTH = 63;
    public static final String NAME_TOO_LONG = "may have at most 63 characters, since it labels the service's pods";
    private static final long serialVersionUID = 1L;
}
