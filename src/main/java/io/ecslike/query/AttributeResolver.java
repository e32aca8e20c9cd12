package io.ecslike.query;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeProvider;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a node's ECS attributes from a policy's mapping, else the built-in rule, else the label of the same name.
 *
 * @param labels attribute name to node label
 */
public record AttributeResolver(Map<String, String> labels) {

    public static final String AVAILABILITY_ZONE = "ecs.availability-zone";
    public static final String INSTANCE_TYPE = "ecs.instance-type";
    public static final String CAPACITY_TYPE = "ecslike.capacity-type";
    static final String OS_TYPE = "ecs.os-type";
    static final String OS_FAMILY = "ecs.os-family";
    static final String CPU_ARCHITECTURE = "ecs.cpu-architecture";
    static final String AMI_ID = "ecs.ami-id";

    static final String SPOT = "spot";
    static final String ON_DEMAND = "on-demand";

    private static final String OS_LABEL = "kubernetes.io/os";
    private static final String EKS_AMI_LABEL = "eks.amazonaws.com/nodegroup-image";
    private static final Map<String, String> BUILT_IN_LABELS = Map.of(
            AVAILABILITY_ZONE,
            NodeProperties.ZONE_LABEL,
            INSTANCE_TYPE,
            NodeProperties.INSTANCE_TYPE_LABEL,
            OS_TYPE,
            OS_LABEL,
            OS_FAMILY,
            OS_LABEL,
            CPU_ARCHITECTURE,
            "kubernetes.io/arch",
            AMI_ID,
            EKS_AMI_LABEL,
            CAPACITY_TYPE,
            NodeProvider.KARPENTER.getSpotLabel());
    private static final Map<String, String> WINDOWS_BY_BUILD = Map.of(
            "10.0.17763", "WINDOWS_SERVER_2019",
            "10.0.20348", "WINDOWS_SERVER_2022",
            "10.0.26100", "WINDOWS_SERVER_2025");

    public AttributeResolver {
        labels = Map.copyOf(labels);
    }

    public static boolean isSpot(Map<String, String> nodeLabels) {
        return Stream.of(NodeProvider.values())
                .anyMatch(provider -> provider.getSpotValue().equals(nodeLabels.get(provider.getSpotLabel())));
    }

    /** Returns the value in ECS notation, or null if {@code node} has no such attribute. */
    public @Nullable String findValue(String attribute, NodeProperties node) {
        if (isDerived(attribute)) {
            return switch (attribute) {
                case CAPACITY_TYPE -> node.spot() ? SPOT : ON_DEMAND;
                case AMI_ID -> getAmiId(node.labels());
                default -> findOsFamily(node.labels());
            };
        }
        String value = node.labels().get(getLabelKey(attribute));
        return value == null ? null : toAttributeValue(attribute, value);
    }

    /** Returns the label that {@code attribute} is read from; the primary label for a derived attribute. */
    public String getLabelKey(String attribute) {
        String mappedLabel = labels.get(attribute);
        return mappedLabel != null ? mappedLabel : BUILT_IN_LABELS.getOrDefault(attribute, attribute);
    }

    static boolean isBuiltIn(String attribute) {
        return BUILT_IN_LABELS.containsKey(attribute);
    }

    /**
     * No label distinguishes Windows Server's Full and Core editions, so either value also matches the release without
     * the suffix.
     */
    static List<String> expandEquivalentValues(String attribute, List<String> values) {
        if (!attribute.equals(OS_FAMILY)) return values;
        return Stream.concat(values.stream(), values.stream().map(value -> value.replaceFirst("_(FULL|CORE)$", "")))
                .toList();
    }

    /** Whether the value is derived from several labels. */
    boolean isDerived(String attribute) {
        return (attribute.equals(CAPACITY_TYPE) || attribute.equals(AMI_ID) || attribute.equals(OS_FAMILY))
                && !labels.containsKey(attribute);
    }

    String toAttributeValue(String attribute, String labelValue) {
        return isArchitecture(attribute) && labelValue.equals("amd64") ? "x86_64" : labelValue;
    }

    String toLabelValue(String attribute, String value) {
        return isArchitecture(attribute) && value.equals("x86_64") ? "amd64" : value;
    }

    private boolean isArchitecture(String attribute) {
        return attribute.equals(CPU_ARCHITECTURE) && !labels.containsKey(attribute);
    }

    /** Never absent, as on ECS: Terraform modules use {@code != 'ami-fake'} as a predicate that is always true. */
    private static String getAmiId(Map<String, String> nodeLabels) {
        return nodeLabels.getOrDefault(
                EKS_AMI_LABEL, nodeLabels.getOrDefault("karpenter.k8s.aws/instance-ami-id", "unknown"));
    }

    private static @Nullable String findOsFamily(Map<String, String> nodeLabels) {
        String os = nodeLabels.get(OS_LABEL);
        if (os == null) return null;
        String build = nodeLabels.getOrDefault("node.kubernetes.io/windows-build", "");
        return WINDOWS_BY_BUILD.getOrDefault(build, os.toUpperCase(Locale.ROOT));
    }
}
