package io.ecslike.model;

/**
 * A topology spread constraint with {@code whenUnsatisfiable: DoNotSchedule}.
 *
 * @param honoursAffinity whether domains include only the nodes that match the pod's node affinity
 * @param honoursTaints whether domains include only the nodes whose taints the pod tolerates
 */
public record TopologySpread(
        LabelSelector podSelector,
        String topologyKey,
        int maxSkew,
        int minDomains,
        boolean honoursAffinity,
        boolean honoursTaints) {}
