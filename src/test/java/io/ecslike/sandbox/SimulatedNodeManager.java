package io.ecslike.sandbox;

import static java.util.stream.Collectors.toMap;

import com.google.common.collect.Lists;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeCondition;
import io.fabric8.kubernetes.api.model.NodeConditionBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Adds and removes the simulated nodes of a sandbox, and sets their Ready condition. */
public final class SimulatedNodeManager {
    public static final List<String> ZONES = List.of("us-east-1a", "us-east-1b", "us-east-1c");
    private static final int MAX_IN_FLIGHT_REQUESTS = 16;

    private final KubernetesClient client;

    SimulatedNodeManager(KubernetesClient client) {
        this.client = client;
    }

    public void addNodes(SimulatedNode... nodes) {
        addNodes(List.of(nodes));
    }

    public void addNodes(List<SimulatedNode> nodes) {
        ExecutorService executor = Executors.newFixedThreadPool(MAX_IN_FLIGHT_REQUESTS);
        try {
            List<Callable<Node>> createRequests = Lists.transform(
                    nodes, node -> () -> client.resource(node.build()).create());
            for (var future : Unchecked.call(() -> executor.invokeAll(createRequests))) Unchecked.call(future::get);
        } finally {
            executor.shutdownNow();
        }
    }

    /** Adds node-0000, node-0001 and so on, round-robin across the three zones. */
    public void addNodes(int nodeCount, UnaryOperator<SimulatedNode> customizer) {
        addNodes(IntStream.range(0, nodeCount)
                .mapToObj(i -> SimulatedNode.node(String.format(Locale.ROOT, "node-%04d", i))
                        .zone(ZONES.get(i % ZONES.size())))
                .map(customizer)
                .toList());
    }

    public void addNodes(int nodeCount) {
        addNodes(nodeCount, UnaryOperator.identity());
    }

    /** Adds {@code nodeCounts[i]} nodes to zone i: (2, 1) adds a1 and a2 in us-east-1a, and b1 in us-east-1b. */
    public void addPerZone(int... nodeCounts) {
        List<SimulatedNode> nodes = new ArrayList<>();
        for (int zoneIndex = 0; zoneIndex < nodeCounts.length; zoneIndex++) {
            String zoneLetter = Character.toString('a' + zoneIndex);
            for (int i = 1; i <= nodeCounts[zoneIndex]; i++) {
                nodes.add(SimulatedNode.node(zoneLetter + i).zone("us-east-1" + zoneLetter));
            }
        }
        addNodes(nodes);
    }

    /** Sets Ready=False. The node's pods become unready and no new pod starts, but pod deletion still completes. */
    public void makeNotReady(String nodeName) {
        setReadyStatus(nodeName, "False");
    }

    /** Sets Ready=Unknown. The node's pods become unready, and deleted pods stay Terminating. */
    public void makeUnreachable(String nodeName) {
        setReadyStatus(nodeName, "Unknown");
    }

    public void makeReady(String nodeName) {
        setReadyStatus(nodeName, "True");
    }

    public void removeNode(String nodeName) {
        client.nodes().withName(nodeName).delete();
    }

    public Map<String, String> getZoneByNode() {
        return client.nodes().withLabel(SimulatedNode.ZONE_LABEL).list().getItems().stream()
                .collect(toMap(
                        node -> node.getMetadata().getName(),
                        node -> node.getMetadata().getLabels().get(SimulatedNode.ZONE_LABEL)));
    }

    private void setReadyStatus(String nodeName, String status) {
        String patch = client.getKubernetesSerialization()
                .asJson(Map.of("status", Map.of("conditions", List.of(buildReadyCondition(status)))));
        client.nodes()
                .withName(nodeName)
                .subresource("status")
                .patch(PatchContext.of(PatchType.STRATEGIC_MERGE), patch);
    }

    static NodeCondition buildReadyCondition(String status) {
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        return new NodeConditionBuilder()
                .withType("Ready")
                .withStatus(status)
                .withLastHeartbeatTime(now)
                .withLastTransitionTime(now)
                .build();
    }

    static String getReadyStatus(Node node) {
        return node.getStatus().getConditions().stream()
                .filter(condition -> condition.getType().equals("Ready"))
                .map(NodeCondition::getStatus)
                .findFirst()
                .orElse("Unknown");
    }
}
