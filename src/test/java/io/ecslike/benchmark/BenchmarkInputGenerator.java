package io.ecslike.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.Unchecked;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the input files for the CLI benchmarks. Each write method returns the path of its file. */
record BenchmarkInputGenerator(Path outputDirectory) {
    private static final KubernetesSerialization JSON = new KubernetesSerialization();
    private static final List<String> INSTANCE_TYPES = List.of("m5.2xlarge", "m6i.2xlarge", "c5.2xlarge", "r5.2xlarge");
    private static final String SERVICE_TEMPLATE = """
            {"apiVersion": "ecslike.io/v1alpha1", "kind": "EcsLikeService", "metadata": {"name": "%s"}, "spec": {"desiredCount": %d,
             "placementStrategy": [{"type": "binpack", "field": "memory"}], "taskDefinition": {"containerDefinitions": [
              {"name": "app", "image": "app", "cpu": %d, "memory": %d, "resourceRequirements": [%s]}]}}}""";

    /** Writes {@code nodeCount} nodes with an average of four pods per node. */
    String writeCluster(int nodeCount) {
        Random random = new Random(1);
        Stream<String> pods =
                IntStream.range(0, 4 * nodeCount).mapToObj(index -> """
                {"kind": "Pod", "metadata": {"name": "p%d", "uid": "p%1$d"}, "status": {"phase": "Running"}, "spec": {"nodeName": "n%d",
                 "containers": [{"name": "app", "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}}}]}}""".formatted(index, random.nextInt(nodeCount)));
        return writeList(
                "cluster",
                "items",
                Stream.concat(
                        IntStream.range(0, nodeCount)
                                .mapToObj(index ->
                                        toJson(SimulatedNode.node("n" + index).zone(getZone(index)))),
                        pods));
    }

    String writeServices(int serviceCount) {
        return writeList(
                "services",
                "items",
                IntStream.range(0, serviceCount)
                        .mapToObj(index -> SERVICE_TEMPLATE.formatted("s" + index, 3, 256, 512, "")));
    }

    String writeTaskDefinitions(int definitionCount) {
        return writeFile(
                "definitions",
                IntStream.range(0, definitionCount)
                        .mapToObj(index -> """
                {"family": "s%d", "cpu": "512", "memory": "1024", "containerDefinitions": [{"name": "app", "image": "app",
                 "portMappings": [{"containerPort": 8080}], "environment": [{"name": "WORKERS", "value": "4"}]}]}""".formatted(index))
                        .collect(joining(",\n", "[", "]")));
    }

    String writePrices(int rowCount) {
        Random random = new Random(1);
        return writeList(
                "prices", "SpotPriceHistory", IntStream.range(0, rowCount).mapToObj(index -> """
                {"AvailabilityZone": "%s", "InstanceType": "%s", "ProductDescription": "Linux/UNIX", "SpotPrice": "0.%d", "Timestamp": "%s"}""".formatted(
                                getZone(index),
                                INSTANCE_TYPES.get(index % INSTANCE_TYPES.size()),
                                1000 + random.nextInt(3000),
                                Instant.parse("2026-01-01T00:00:00Z").minusSeconds(30L * index))));
    }

    /** Converts a CSV node list with the columns name, millicores, MiB and GPUs. */
    String writeTraceNodes(Path csvFile) {
        return writeList(
                "trace-nodes",
                "items",
                readRows(csvFile)
                        .map(row -> toJson(SimulatedNode.node(row[0])
                                .cpu(row[1] + "m")
                                .memory(row[2] + "Mi")
                                .gpus(Integer.parseInt(row[3])))));
    }

    /** Converts a CSV pod list with the columns name, millicores, MiB and GPUs to one service per group key. */
    String writeTraceServices(Path csvFile, Function<String[], String> groupKeyFunction) {
        return writeList(
                "trace-services",
                "items",
                readRows(csvFile)
                        .collect(groupingBy(groupKeyFunction, LinkedHashMap::new, Collectors.toList()))
                        .values()
                        .stream()
                        .map(pods -> {
                            String[] row = pods.getFirst();
                            return SERVICE_TEMPLATE.formatted(
                                    row[0],
                                    pods.size(),
                                    Long.parseLong(row[1]) * 1024 / 1000,
                                    Math.max(6, Long.parseLong(row[2])),
                                    row[3].equals("0")
                                            ? ""
                                            : "{\"type\": \"GPU\", \"value\": \"%s\"}".formatted(row[3]));
                        }));
    }

    private static Stream<String[]> readRows(Path csvFile) {
        return Unchecked.call(() -> Files.readAllLines(csvFile)).stream()
                .skip(1)
                .map(line -> line.split(",", -1));
    }

    private static String getZone(int index) {
        return "us-east-1" + (char) ('a' + index % 3);
    }

    private static String toJson(SimulatedNode node) {
        return JSON.asJson(node.build());
    }

    private String writeList(String filePrefix, String key, Stream<String> items) {
        return writeFile(filePrefix, items.collect(joining(",\n", "{\"" + key + "\": [\n", "]}")));
    }

    private String writeFile(String filePrefix, String json) {
        return Unchecked.call(() -> Files.writeString(Files.createTempFile(outputDirectory, filePrefix, ".json"), json))
                .toString();
    }
}
