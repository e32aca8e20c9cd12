package io.ecslike.benchmark;

import io.ecslike.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Renders and applies an equivalent workload for ecslike and for the baseline. */
sealed interface SystemUnderTest {
    /** @param countField the field of {@code spec} that holds the number of tasks */
    record ResourceType(String apiVersion, String kind, String plural, String countField) {
        String collectionPath() {
            return "apis/%s/namespaces/default/%s".formatted(apiVersion, plural);
        }
    }

    /** The operator of a built checkout, started with {@code javaOptions} as {@code JAVA_OPTS}. */
    record EcslikeBuild(String label, Path checkout, String javaOptions) implements SystemUnderTest {
        static final String CURRENT_LABEL = "ecslike";
        static final String COMPARED_LABEL = "compared build";

        /** Returns this checkout's build and, if {@code COMPARE_WITH} is set, the build in that directory. */
        static List<EcslikeBuild> listBuilds() {
            Map<String, String> variables = System.getenv();
            var currentBuild = new EcslikeBuild(CURRENT_LABEL, Path.of(""), variables.getOrDefault("JAVA_OPTS", ""));
            String comparedCheckout = variables.getOrDefault("COMPARE_WITH", "");
            if (comparedCheckout.isEmpty()) return List.of(currentBuild);
            return List.of(
                    currentBuild,
                    new EcslikeBuild(
                            COMPARED_LABEL,
                            Path.of(comparedCheckout),
                            variables.getOrDefault("COMPARE_JAVA_OPTS", currentBuild.javaOptions())));
        }

        /** Reverses the order in odd rounds, so that neither build always runs on the older control plane. */
        static List<EcslikeBuild> listBuildsForRound(int round) {
            return round % 2 == 0 ? listBuilds() : listBuilds().reversed();
        }

        @Override
        public ResourceType getResourceType() {
            return new ResourceType("ecslike.io/v1alpha1", "EcsLikeService", "ecslikeservices", "desiredCount");
        }

        @Override
        public void setUp(BenchmarkEnvironment environment) {
            environment.startOperator(this);
        }

        @Override
        public String renderSpec(WorkloadSpec workload) {
            String strategy = workload.binpack() ? """
                    "placementStrategy": [{"type": "binpack", "field": "memory"}], "strategyRebalancing": "ENABLED",""" : "";
            return """
                    {"desiredCount": %d, "minReadySeconds": 0, %s "podTemplate": {"metadata": {"labels": %s}},
                     "taskDefinition": {"containerDefinitions": [{"name": "app", "image": "app:%d", "cpu": 102, "memory": %d}]}}""".formatted(
                            workload.taskCount(),
                            strategy,
                            workload.renderLabels(),
                            workload.version(),
                            workload.memoryMebibytes());
        }
    }

    /** A Deployment with ECS's default deployment limits, and either a hard zone spread or MostAllocated scoring. */
    record Baseline() implements SystemUnderTest {
        static final String LABEL = "baseline";

        @Override
        public String label() {
            return LABEL;
        }

        @Override
        public ResourceType getResourceType() {
            return new ResourceType("apps/v1", "Deployment", "deployments", "replicas");
        }

        @Override
        public String renderSpec(WorkloadSpec workload) {
            String selector = "{\"matchLabels\": {\"app\": \"" + workload.name() + "\"}}";
            String placement = workload.binpack()
                    ? "\"schedulerName\": \"" + Sandbox.MOST_ALLOCATED_SCHEDULER + "\""
                    : """
                      "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone",
                        "whenUnsatisfiable": "DoNotSchedule", "labelSelector": %s}]""".formatted(selector);
            return """
                    {"replicas": %d, "selector": %s, "strategy": {"rollingUpdate": {"maxSurge": "100%%", "maxUnavailable": 0}},
                     "template": {"metadata": {"labels": %s}, "spec": {%s, %s}}}""".formatted(
                    workload.taskCount(), selector, workload.renderLabels(), placement, workload.renderContainers());
        }
    }

    /** One service. Its pods have the labels {@code app} and {@code version}. */
    record WorkloadSpec(String name, int taskCount, int version, int memoryMebibytes, boolean binpack) {
        static WorkloadSpec ofSpread(String name, int taskCount) {
            return new WorkloadSpec(name, taskCount, 1, 128, false);
        }

        WorkloadSpec withVersion(int newVersion) {
            return new WorkloadSpec(name, taskCount, newVersion, memoryMebibytes, binpack);
        }

        String renderLabels() {
            return "{\"app\": \"%s\", \"version\": \"%d\"}".formatted(name, version);
        }

        String renderContainers() {
            return """
                    "containers": [{"name": "app", "image": "app:%d",
                      "resources": {"requests": {"cpu": "99m", "memory": "%2$dMi"}, "limits": {"memory": "%2$dMi"}}}]""".formatted(version, memoryMebibytes);
        }

        /** Renders a pod with {@code spec.nodeName} already set. */
        String renderBoundPod(int index, int nodeCount) {
            return String.format(Locale.ROOT, """
                    {"metadata": {"name": "%s-%d", "labels": %s}, "spec": {"nodeName": "node-%04d", %s}}""", name, index, renderLabels(), index % nodeCount, renderContainers());
        }
    }

    /** Returns the ecslike builds and then the baseline. */
    static List<SystemUnderTest> listSystemsForRound(int round) {
        return Stream.<SystemUnderTest>concat(
                        EcslikeBuild.listBuildsForRound(round).stream(), Stream.of(new Baseline()))
                .toList();
    }

    String label();

    ResourceType getResourceType();

    String renderSpec(WorkloadSpec workload);

    /** Runs before each measurement. The operator runs only while it is measured, so it takes no CPU from the baseline. */
    default void setUp(BenchmarkEnvironment environment) {}

    default void createWorkloads(BenchmarkEnvironment environment, List<WorkloadSpec> workloads) {
        ResourceType type = getResourceType();
        environment.sendRequests("POST", type.collectionPath(), workloads.size(), index -> """
   {"apiVersion": "%s", "kind": "%s", "metadata": {"name": "%s"}, "spec": %s}""".formatted(
                        type.apiVersion(), type.kind(), workloads.get(index).name(), renderSpec(workloads.get(index))));
    }

    /** Creates the workload and returns the seconds until all of its pods match {@code stateSelector}. */
    default double startWorkload(BenchmarkEnvironment environment, WorkloadSpec workload, String stateSelector) {
        return environment.measureSecondsUntil(
                stateSelector + "&labelSelector=app%3D" + workload.name(),
                workload.taskCount(),
                () -> createWorkloads(environment, List.of(workload)));
    }

    default void updateWorkload(BenchmarkEnvironment environment, WorkloadSpec workload) {
        environment.sendRequest(
                "PATCH",
                getResourceType().collectionPath() + "/" + workload.name(),
                "{\"spec\": " + renderSpec(workload) + "}");
    }

    default void scaleWorkload(BenchmarkEnvironment environment, String name, int taskCount) {
        environment.sendRequest(
                "PATCH",
                getResourceType().collectionPath() + "/" + name,
                "{\"spec\": {\"" + getResourceType().countField() + "\": " + taskCount + "}}");
    }
}
