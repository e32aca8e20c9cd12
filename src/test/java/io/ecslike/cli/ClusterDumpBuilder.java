package io.ecslike.cli;

import io.ecslike.api.EcsLikeService;
import io.ecslike.documents.DocumentReader;
import io.ecslike.podtemplate.Revision;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.stream.Stream;

/** Builds the files that an offline command reads. */
public final class ClusterDumpBuilder {
    private static final KubernetesSerialization YAML = new KubernetesSerialization();

    private final StringBuilder text = new StringBuilder();
    private int podCount;

    /** For example, (2, 1) creates a1 and a2 in us-east-1a, and b1 in us-east-1b. */
    public static ClusterDumpBuilder withNodesPerZone(int... nodeCounts) {
        ClusterDumpBuilder dump = new ClusterDumpBuilder();
        for (int zoneIndex = 0; zoneIndex < nodeCounts.length; zoneIndex++) {
            String letter = Character.toString('a' + zoneIndex);
            for (int i = 1; i <= nodeCounts[zoneIndex]; i++) {
                dump.node(SimulatedNode.node(letter + i).zone("us-east-1" + letter));
            }
        }
        return dump;
    }

    public ClusterDumpBuilder node(SimulatedNode node) {
        return document(YAML.asYaml(node.build()));
    }

    public ClusterDumpBuilder service(String name, String spec) {
        return document(TestCluster.renderManifest(name, spec));
    }

    /** Adds a service as the API server stores it. {@code status} may refer to the default revision as REVISION. */
    public ClusterDumpBuilder storedService(String name, String spec, String status) {
        String metadata = "{name: %1$s, namespace: default, uid: uid-of-%1$s, generation: 1}".formatted(name);
        return document(TestCluster.renderManifest(name, spec)
                        .replace("{name: " + name + "}", metadata)
                        .replace("---\n", "")
                + "status: {" + status.replace("REVISION", "'" + computeDefaultRevisionHash() + "'") + "}");
    }

    /** Adds a DaemonSet whose pods request 15 GiB, but none of its pods. */
    public ClusterDumpBuilder daemonSet(String metadata) {
        return document("{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: default, " + metadata
                + "}, spec: {template: {spec: {containers: [{name: a, resources: {requests: {memory: 15Gi}}}]}}}}");
    }

    public ClusterDumpBuilder policy(String spec) {
        return document("{apiVersion: ecslike.io/v1alpha1, kind: PlacementPolicy, metadata: {name: cluster}, spec: {"
                + spec + "}}");
    }

    public ClusterDumpBuilder prices(String priceEntries) {
        return document(
                "{apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: default}, spec: {prices: ["
                        + priceEntries + "]}}");
    }

    /** Adds one ready task of the test cluster's default task definition on each of {@code nodes}. */
    public ClusterDumpBuilder tasks(String service, String... nodes) {
        String metadata =
                "labels: {ecslike.io/service: %1$s, ecslike.io/revision: '%2$s'}, ownerReferences: [{apiVersion: ecslike.io/v1alpha1, kind: EcsLikeService, name: %1$s, uid: uid-of-%1$s, controller: true}]"
                        .formatted(service, computeDefaultRevisionHash());
        for (String node : nodes) addPod(service, metadata, node, "512Mi");
        return this;
    }

    /** Adds a DAEMON task that kube-scheduler has marked unschedulable on {@code node}. */
    public ClusterDumpBuilder unschedulableDaemonTask(String service, String node) {
        return document("""
        apiVersion: v1
        kind: Pod
        metadata:
          name: %1$s-unschedulable
          labels: {ecslike.io/service: %1$s, ecslike.io/revision: '%2$s'}
          ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: %1$s, uid: set, controller: true}]
        spec:
          affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%3$s]}]}]}}}
          containers: [{name: app, resources: {requests: {cpu: 250m, memory: 512Mi}}}]
        status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}
        """.formatted(service, computeDefaultRevisionHash(), node));
    }

    private static String computeDefaultRevisionHash() {
        return Revision.of(DocumentReader.parseDocuments("default", TestCluster.renderManifest("any", ""))
                        .getFirst()
                        .bindTo(EcsLikeService.class)
                        .getSpec())
                .getHash();
    }

    public ClusterDumpBuilder unmanagedPod(String node, String memory) {
        return addPod("other", "labels: {}", node, memory);
    }

    private ClusterDumpBuilder addPod(String prefix, String metadata, String node, String memory) {
        return document("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s-%d, uid: pod-%2$d, creationTimestamp: '2024-01-01T00:00:00Z', %s}
                spec: {nodeName: %s, containers: [{name: app, resources: {requests: {cpu: 250m, memory: %s}}}]}
                status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
                """.formatted(prefix, podCount++, metadata, node, memory));
    }

    public ClusterDumpBuilder document(String yaml) {
        text.append(yaml).append("\n---\n");
        return this;
    }

    public CliResult runCli(String... arguments) {
        return CliResult.withInput(
                toString(),
                Stream.concat(Stream.of(arguments), Stream.of("-f", "-")).toArray(String[]::new));
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
