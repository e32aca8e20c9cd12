package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** The cluster-scoped custom resource with which administrators set placement defaults and requirements. */
@JsonClassDescription(
        "A PlacementPolicy sets placement defaults and required constraints for the services in the namespaces that it selects.")
@Group(ApiConstants.GROUP)
@Version(ApiConstants.VERSION)
@AdditionalPrinterColumn(name = "Priority", jsonPath = ".spec.priority", type = AdditionalPrinterColumn.Type.INTEGER)
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class PlacementPolicy extends CustomResource<PlacementPolicySpec, PlacementPolicyStatus> {
    private static final long serialVersionUID = 1L;
}
