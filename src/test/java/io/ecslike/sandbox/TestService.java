package io.ecslike.sandbox;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.collect.Iterables;
import io.ecslike.model.MetadataKeys;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodList;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.PodResource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** A test client for one EcsLikeService. Writes use kubectl; reads query the API server without caching. */
public final class TestService {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final TestCluster cluster;
    private final String namespace;
    private final String name;

    TestService(TestCluster cluster, String namespace, String name) {
        this.cluster = cluster;
        this.namespace = namespace;
        this.name = name;
    }

    public TestService scale(int desiredCount) {
        return runKubectl("scale", "--replicas=" + desiredCount);
    }

    /** Applies {@code specYaml} to the spec as a merge patch, which replaces lists entirely. */
    public TestService patch(String specYaml) {
        return runKubectl("patch", "--type=merge", "--patch", "spec:\n" + specYaml.indent(2));
    }

    /** Changes the first container's image, which starts a rollout. */
    public TestService setImage(String image) {
        return runKubectl(
                "patch",
                "--type=json",
                "--patch",
                "[{op: replace, path: /spec/taskDefinition/containerDefinitions/0/image, value: '" + image + "'}]");
    }

    public TestService delete() {
        return runKubectl("delete");
    }

    /** Sends one eviction request, and does not retry a denial. */
    public ProcessResult evictFirstTask() {
        return sendEviction("");
    }

    /** A restarted operator registers its new webhook port only after it has become ready. */
    public TestService awaitEvictionProtection() {
        await("an eviction of " + name + " is denied")
                .until(() -> sendEviction("?dryRun=All").stderr().contains("stops once its replacement is healthy"));
        return this;
    }

    private ProcessResult sendEviction(String query) {
        String podName = listTasks().getFirst().getMetadata().getName();
        return cluster.getKubectl()
                .tryRunWithInput(
                        "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"" + podName
                                + "\"}}",
                        "create",
                        "-f",
                        "-",
                        "--raw",
                        "/api/v1/namespaces/" + namespace + "/pods/" + podName + "/eviction" + query);
    }

    private TestService runKubectl(String verb, String... flags) {
        cluster.getKubectl()
                .run(Stream.concat(Stream.of(verb, "ecs/" + name, "--namespace=" + namespace), Stream.of(flags))
                        .toArray(String[]::new));
        return this;
    }

    /** Returns all pods with the service's label, in any state. */
    public List<Pod> listPods() {
        return selectPods().list().getItems();
    }

    /** Returns the pods that are bound and neither terminating nor terminated. */
    public List<Pod> listTasks() {
        return listPods().stream().filter(PodPredicates::isLiveAndBound).toList();
    }

    /** Returns the live pods that are not bound to a node. */
    public List<Pod> listWaitingPods() {
        return listPods().stream()
                .filter(pod -> PodPredicates.isLive(pod) && !PodPredicates.isLiveAndBound(pod))
                .toList();
    }

    /** Pod names are reused, so compare UIDs to verify that no task was replaced. */
    public Set<String> getTaskUids() {
        return listTasks().stream().map(pod -> pod.getMetadata().getUid()).collect(toSet());
    }

    public Map<String, Integer> countTasksByNode() {
        return countTasksBy(pod -> pod.getSpec().getNodeName());
    }

    public Map<String, Integer> countTasksByZone() {
        Map<String, String> zoneByNode = cluster.getNodeManager().getZoneByNode();
        return countTasksBy(pod -> zoneByNode.getOrDefault(pod.getSpec().getNodeName(), "none"));
    }

    public Map<String, Integer> countTasksByImage() {
        return countTasksBy(pod -> pod.getSpec().getContainers().getFirst().getImage());
    }

    public Map<String, Integer> countTasksBy(Function<Pod, String> keyFunction) {
        return listTasks().stream().collect(toMap(keyFunction, pod -> 1, Integer::sum, TreeMap::new));
    }

    public JsonNode getResource() {
        String json = cluster.getClient()
                .raw("/apis/ecslike.io/v1alpha1/namespaces/" + namespace + "/ecslikeservices/" + name);
        return json == null ? MissingNode.getInstance() : Unchecked.call(() -> JSON.readTree(json));
    }

    public JsonNode getStatus() {
        return getResource().path("status");
    }

    /** Returns a {@link MissingNode} if the status has no condition of this type. */
    public JsonNode getCondition(String type) {
        return findCondition(getStatus(), type);
    }

    /** Returns the service's events, each formatted as "Reason: message". */
    public List<String> listEvents() {
        return cluster
                .getClient()
                .v1()
                .events()
                .inNamespace(namespace)
                .withFields(Map.of("involvedObject.kind", "EcsLikeService", "involvedObject.name", name))
                .list()
                .getItems()
                .stream()
                .map(event -> event.getReason() + ": " + event.getMessage())
                .toList();
    }

    /** Waits until the current generation is Ready, exactly desiredCount pods remain, and all of them are ready. */
    public TestService awaitReady() {
        await(name + " is ready").untilAsserted(() -> {
            JsonNode resource = getResource();
            assertCondition(getCurrentStatus(resource), "Ready", true);
            List<Pod> pods = listPods().stream()
                    .filter(pod -> !PodPredicates.isTerminated(pod))
                    .toList();
            assertThat(pods)
                    .map(PodPredicates::isReady)
                    .as("readiness of the pods")
                    .doesNotContain(false);
            if (!resource.at("/spec/schedulingStrategy").asText().equals("DAEMON")) {
                assertThat(pods.size())
                        .as("tasks")
                        .isEqualTo(resource.at("/spec/desiredCount").asInt());
            }
        });
        return this;
    }

    /** Waits until the condition has {@code expectedValue} for the current generation, and returns its message. */
    public String awaitCondition(String type, boolean expectedValue) {
        return findCondition(awaitStatus(status -> assertCondition(status, type, expectedValue)), type)
                .path("message")
                .asText();
    }

    /** Waits until the status is for the current generation and passes {@code assertions}, and returns it. */
    public JsonNode awaitStatus(Consumer<JsonNode> assertions) {
        var latestStatus = new AtomicReference<JsonNode>();
        await("status of " + name).untilAsserted(() -> {
            latestStatus.set(getCurrentStatus(getResource()));
            assertions.accept(latestStatus.get());
        });
        return latestStatus.get();
    }

    public TestService awaitTasksByNode(Map<String, Integer> expected) {
        await("nodes of " + name)
                .untilAsserted(() -> assertThat(countTasksByNode()).isEqualTo(expected));
        return this;
    }

    public TestService awaitTasksByZone(Map<String, Integer> expected) {
        await("zones of " + name)
                .untilAsserted(() -> assertThat(countTasksByZone()).isEqualTo(expected));
        return this;
    }

    public TestService awaitEvent(String expectedText) {
        await("an event of " + name)
                .untilAsserted(() -> assertThat(listEvents()).anyMatch(event -> event.contains(expectedText)));
        return this;
    }

    /** Records pod counts until the test ends. */
    public PodRecorder startRecording() {
        return cluster.closeAfterTest(new PodRecorder(selectPods()));
    }

    private FilterWatchListDeletable<Pod, PodList, PodResource> selectPods() {
        return cluster.getClient().pods().inNamespace(namespace).withLabel(MetadataKeys.SERVICE, name);
    }

    private static JsonNode getCurrentStatus(JsonNode resource) {
        assertThat(resource.at("/status/observedGeneration").asLong(-1))
                .as("observed generation")
                .isEqualTo(resource.at("/metadata/generation").asLong());
        return resource.path("status");
    }

    private static void assertCondition(JsonNode status, String type, boolean expectedValue) {
        assertThat(findCondition(status, type).path("status").asText("False"))
                .as("%s in %s", type, status)
                .isEqualTo(expectedValue ? "True" : "False");
    }

    private static JsonNode findCondition(JsonNode status, String type) {
        return Iterables.find(
                status.path("conditions"),
                condition -> condition.path("type").asText().equals(type),
                MissingNode.getInstance());
    }
}
