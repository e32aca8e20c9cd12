package io.ecslike.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** The cluster-scoped custom resource that supplies spot prices. */
@JsonClassDescription(
        "A SpotMarket supplies spot prices by instance type and Availability Zone, from a static list or from the EC2 API.")
@Group(ApiConstants.GROUP)
@Version(ApiConstants.VERSION)
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[?(@.type==\"Ready\")].status")
@AdditionalPrinterColumn(name = "Fetched", jsonPath = ".status.lastFetchTime", type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class SpotMarket extends CustomResource<SpotMarketSpec, SpotMarketStatus> {
    private static final long serialVersionUID = 1L;
}
