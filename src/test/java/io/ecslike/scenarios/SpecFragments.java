package io.ecslike.scenarios;

/** YAML fragments shared by the scenario tests. */
final class SpecFragments {
    static final String ZONE_A = "us-east-1a";
    static final String ZONE_B = "us-east-1b";
    static final String ZONE_C = "us-east-1c";
    static final String SPREAD_BY_ZONE = "{type: spread, field: 'attribute:ecs.availability-zone'}";
    static final String SPREAD_BY_HOST = "{type: spread, field: instanceId}";
    static final String BINPACK_MEMORY = "{type: binpack, field: memory}";
    static final String DISTINCT_INSTANCE = "placementConstraints: [{type: distinctInstance}]\n";
    static final String NO_REBALANCING = "availabilityZoneRebalancing: DISABLED\n";

    private SpecFragments() {}

    /** Also sets minReadySeconds=0, so tasks are healthy as soon as they are ready. */
    static String renderCount(int desiredCount) {
        return "desiredCount: " + desiredCount + "\nminReadySeconds: 0\n";
    }

    static String renderStrategy(String... strategies) {
        return "placementStrategy: [" + String.join(", ", strategies) + "]\n";
    }

    static String renderTask(String containerFields) {
        return "taskDefinition: {containerDefinitions: [{name: app, image: 'app:1', " + containerFields + "}]}\n";
    }

    static String renderMemberOf(String expression) {
        return "placementConstraints: [{type: memberOf, expression: '" + expression + "'}]\n";
    }

    static String renderDeploymentLimits(int minimumHealthyPercent, int maximumPercent) {
        return "deploymentConfiguration: {minimumHealthyPercent: " + minimumHealthyPercent + ", maximumPercent: "
                + maximumPercent + "}\n";
    }

    static String renderPolicy(String name, String specFields) {
        return "{apiVersion: ecslike.io/v1alpha1, kind: PlacementPolicy, metadata: {name: " + name + "}, spec: {"
                + specFields + "}}\n";
    }

    static String renderImmediateMovesPolicy() {
        return renderPolicy("quick", "moves: {maxConcurrent: 10, minTaskAgeSeconds: 0}");
    }

    /** Renders a pod that no EcsLikeService owns. */
    static String renderUnmanagedPod(String name, String memory, String specFields) {
        return "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %s}}, spec: {%s, containers: [{name: app, image: other, resources: {requests: {memory: %s}}}]}}\n"
                .formatted(name, name, specFields, memory);
    }
}
