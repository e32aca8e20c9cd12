package io.ecslike.compatibility;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.sandbox.SimulatedKubelets;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.sandbox.TestService;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Starts this checkout's operator on the objects that the release at 0438cd0 stored.
 *
 * <p>The fixtures were recorded from an unmodified build of that commit, in a two-node sandbox, after it had stopped
 * writing. Do not record them again from a later build. The services are:
 *
 * <ul>
 *   <li>{@code settled}: two ready tasks with distinctInstance.
 *   <li>{@code mid-rollout}: updated to an image that never becomes ready.
 *   <li>{@code rolled-back}: updated to an image that crashes, which tripped the circuit breaker.
 *   <li>{@code waiting-for-spot}: two waiting pods, since there is no spot node.
 *   <li>{@code daemon}: a DAEMON service with a constraint.
 *   <li>{@code protected}: scaled to 0 while its task is protected.
 *   <li>{@code moving}: its constraint was changed, and the replacement task is not ready.
 * </ul>
 *
 * <p>{@code objects.jsonl} is the output of {@code kubectl get -o json}, less managedFields, last-applied-configuration,
 * namespaces, resource versions, creation times, token volumes, empty node details and the DaemonSet controller's own
 * revision. {@code metrics.txt} has the {@code ecslike_} series of {@code /q/metrics}, less the label values that
 * {@link #listMetricSeries} removes. The market {@code unreachable} exists to export the price age.
 */
class UpgradeIT {
    private static final String REVISION_LABEL = "ecslike.io/revision";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withOperator();

    private final StoredObjects objects = new StoredObjects(cluster);

    /** One test, because each phase depends on the restored state and an operator start takes seconds. */
    @Test
    void upgradePreservesStoredState() {
        cluster.getOperator().getCurrentProcess().kill();
        objects.restoreAll();
        Map<String, Object> expected = captureState();

        cluster.getOperator().restart();
        waitUntilAllServicesAreReconciled();

        assertThat(cluster.listWrites())
                .filteredOn(write -> write.resource().matches("pods(/eviction|/binding)?")
                        && !write.verb().equals("patch"))
                .as("pod creations, deletions, evictions and bindings")
                .isEmpty();
        assertThat(captureState()).containsExactlyInAnyOrderEntriesOf(expected);
        await("every recorded metric is exported")
                .untilAsserted(() -> assertThat(listMetricSeries()).containsAll(Fixtures.readLines("metrics.txt")));

        assertOldTaskIsRecreated("mid-rollout");
        assertOldTaskIsRecreated("rolled-back");
        assertMoveCompletes();
        assertNewRevisionHasReleasedLabels();
    }

    /** The restored status already looks current, so only a service's gauges show that it was reconciled. */
    private void waitUntilAllServicesAreReconciled() {
        List<String> labels = objects.listObjects("EcsLikeService").stream()
                .map(service -> "service=\"" + getName(service) + "\"")
                .toList();
        await("every service is reconciled")
                .untilAsserted(
                        () -> assertThat(cluster.getOperator().fetchMetrics()).contains(labels));
        cluster.awaitIdle();
    }

    /** Returns the values that an upgrade must not change, by object and field. Messages are excluded. */
    private Map<String, Object> captureState() {
        Map<String, Object> state = new TreeMap<>();
        captureFields(
                state,
                "Pod",
                "/metadata/uid",
                "/metadata/deletionTimestamp",
                "/metadata/labels",
                "/metadata/annotations",
                "/spec");
        captureFields(state, "DaemonSet", "/metadata/uid", "/metadata/generation", "/metadata/annotations", "/spec");
        for (JsonNode revision : objects.listObjects("ControllerRevision")) {
            if (revision.at("/metadata/ownerReferences/0/kind").asText().equals("EcsLikeService")) {
                state.put("ControllerRevision " + getName(revision), revision);
            }
        }
        captureFields(state, "EcsLikeService", "/status/rollout");
        for (JsonNode service : objects.listObjects("EcsLikeService")) {
            String prefix = "EcsLikeService " + getName(service);
            state.put(prefix + " notices", service.at("/status/notices").findValuesAsText("reason"));
            for (JsonNode condition : service.at("/status/conditions")) {
                state.put(
                        prefix + " " + condition.get("type").asText(),
                        List.of(condition.get("status"), condition.get("reason")));
            }
        }
        return state;
    }

    private void captureFields(Map<String, Object> state, String kind, String... pointers) {
        for (JsonNode object : objects.listObjects(kind)) {
            for (String pointer : pointers) state.put(kind + " " + getName(object) + " " + pointer, object.at(pointer));
        }
    }

    private static List<String> listMetricSeries() {
        return cluster.getOperator()
                .fetchMetrics()
                .lines()
                .filter(line -> line.startsWith("ecslike_"))
                .map(line -> line.substring(0, line.lastIndexOf(' '))
                        .replaceAll("\\b(namespace|service|market|le)=\"[^\"]*\"", "$1"))
                .toList();
    }

    /** The spec has another image, so the operator can only build this task from the stored ControllerRevision. */
    private static void assertOldTaskIsRecreated(String serviceName) {
        TestService service = cluster.getService(serviceName);
        String revisionHash =
                service.getStatus().at("/rollout/lastGoodRevision").asText();
        String namePrefix = StoredObjects.computeNamePrefix(
                serviceName, service.getResource().at("/metadata/uid").asText(), revisionHash);
        List<Pod> oldTasks = listTasks(service, revisionHash);
        Pod deleted = oldTasks.getFirst();

        cluster.getClient().resource(deleted).delete();

        await(serviceName + " recreates a task at revision " + revisionHash)
                .untilAsserted(() -> assertThat(listTasks(service, revisionHash))
                        .hasSameSizeAs(oldTasks)
                        .allSatisfy(task -> {
                            assertThat(task.getMetadata().getUid())
                                    .isNotEqualTo(deleted.getMetadata().getUid());
                            assertThat(task.getMetadata().getName()).startsWith(namePrefix);
                            assertThat(task.getSpec().getContainers().getFirst())
                                    .usingRecursiveComparison()
                                    .ignoringFields("volumeMounts")
                                    .isEqualTo(deleted.getSpec().getContainers().getFirst());
                        }));
    }

    private static void assertMoveCompletes() {
        TestService service = cluster.getService("moving");
        Pod replacement = service.listTasks().stream()
                .filter(task -> task.getMetadata().getAnnotations().containsKey("ecslike.io/replaces"))
                .findFirst()
                .orElseThrow();

        cluster.getKubectl()
                .run(
                        "annotate",
                        "pod",
                        replacement.getMetadata().getName(),
                        SimulatedKubelets.BEHAVIOUR_ANNOTATION + "=healthy");

        await("the move completes")
                .untilAsserted(() -> assertThat(service.getTaskUids())
                        .containsExactly(replacement.getMetadata().getUid()));
    }

    /** Old revisions are pruned by label, so new ones must use the same keys. */
    private static void assertNewRevisionHasReleasedLabels() {
        cluster.getService("settled").setImage("app:2");

        await("the new revision is stored")
                .untilAsserted(() -> assertThat(cluster.getClient()
                                .apps()
                                .controllerRevisions()
                                .inNamespace(cluster.getNamespace())
                                .withLabel("ecslike.io/revision-of", "settled")
                                .withLabel(REVISION_LABEL)
                                .list()
                                .getItems())
                        .hasSize(2));
    }

    private static List<Pod> listTasks(TestService service, String revisionHash) {
        return service.listTasks().stream()
                .filter(task ->
                        revisionHash.equals(task.getMetadata().getLabels().get(REVISION_LABEL)))
                .toList();
    }

    private static String getName(JsonNode object) {
        return object.at("/metadata/name").asText();
    }
}
