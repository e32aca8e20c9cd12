package io.ecslike.model;

/** The labels that each provider of nodes sets. The order is that of the terms in generated node selectors. */
public enum NodeProvider {
    KARPENTER("karpenter.sh/nodepool", "karpenter.sh/capacity-type", "spot"),
    EKS("eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType", "SPOT"),
    GKE("cloud.google.com/gke-nodepool", "cloud.google.com/gke-spot", "true"),
    AKS("kubernetes.azure.com/agentpool", "kubernetes.azure.com/scalesetpriority", "spot");

    private final String nodePoolLabel;
    private final String spotLabel;
    private final String spotValue;

    NodeProvider(String nodePoolLabel, String spotLabel, String spotValue) {
        this.nodePoolLabel = nodePoolLabel;
        this.spotLabel = spotLabel;
        this.spotValue = spotValue;
    }

    /** All of the provider's nodes have this label, so it identifies the provider before there is a spot node. */
    public String getNodePoolLabel() {
        return nodePoolLabel;
    }

    /** The label that has {@link #getSpotValue} on a spot node. */
    public String getSpotLabel() {
        return spotLabel;
    }

    public String getSpotValue() {
        return spotValue;
    }
}
