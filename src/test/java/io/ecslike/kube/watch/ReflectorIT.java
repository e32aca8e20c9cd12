package io.ecslike.kube.watch;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.google.common.util.concurrent.Uninterruptibles;
import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReflectorIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Sandbox.Option.NO_KUBELETS);

    private static final Reflector.ListWatchOptions SMALL_PAGE_OPTIONS =
            new Reflector.ListWatchOptions(3, Duration.ofSeconds(2));

    private final RecordingHandler handler = new RecordingHandler();
    private FaultInjectionRelay relay;
    private KubernetesClient client;

    /** A ConfigMap that can be decoded only if its values are integers. */
    @JsonDeserialize(using = JsonDeserializer.None.class)
    public static final class FixtureResource implements HasMetadata {
        private ObjectMeta metadata;
        public Map<String, Integer> data;

        @Override
        public ObjectMeta getMetadata() {
            return metadata;
        }

        @Override
        public void setMetadata(ObjectMeta metadata) {
            this.metadata = metadata;
        }

        @Override
        public void setApiVersion(String version) {}
    }

    private static final class RecordingHandler implements Reflector.EventHandler<FixtureResource> {
        final Map<String, Integer> values = new ConcurrentHashMap<>();
        final List<String> updatedNames = new CopyOnWriteArrayList<>();
        final AtomicInteger listCount = new AtomicInteger();
        volatile Consumer<String> onChange = name -> {};

        @Override
        public void onAddOrUpdate(FixtureResource object) {
            String name = object.getMetadata().getName();
            updatedNames.add(name);
            onChange.accept(name);
            values.put(name, object.data.get("n"));
        }

        @Override
        public void onDelete(FixtureResource object) {
            values.remove(object.getMetadata().getName());
        }

        @Override
        public void onListComplete(Predicate<String> keyWasListed) {
            listCount.incrementAndGet();
            values.keySet().removeIf(name -> !keyWasListed.test(cluster.getNamespace() + "/" + name));
        }
    }

    @BeforeEach
    void connectThroughRelay() throws IOException {
        relay = cluster.closeAfterTest(
                new FaultInjectionRelay(cluster.getClient().getMasterUrl().getPort()));
        Config config =
                Config.fromKubeconfig(cluster.getSandbox().getKubeconfig().toFile());
        config.setMasterUrl("https://127.0.0.1:" + relay.getPort());
        client = cluster.closeAfterTest(
                new KubernetesClientBuilder().withConfig(config).build());
    }

    @Test
    void paginatedListIsConsistentAndWatchResumesFromItsVersion() {
        for (String name : List.of("a", "b", "c", "d", "e", "f", "g")) applyConfigMap(name, "1");
        handler.onChange = name -> {
            if (!name.equals("a")) return;
            deleteConfigMap("f");
            applyConfigMap("g", "2");
            applyConfigMap("e2", "2");
        };

        startReflector(SMALL_PAGE_OPTIONS);

        awaitValues(Map.of("a", 1, "b", 1, "c", 1, "d", 1, "e", 1, "g", 2, "e2", 2));
        assertThat(handler.updatedNames).containsExactly("a", "b", "c", "d", "e", "f", "g", "g", "e2");
    }

    @Test
    void decodeOrHandlerErrorSkipsOnlyAffectedObject() {
        applyConfigMap("a", "many");
        applyConfigMap("b", "1");
        applyConfigMap("c", "1");
        handler.onChange = name -> throwIfNameMatches("b", name);
        startReflector(Reflector.ListWatchOptions.DEFAULT);
        assertThat(handler.values).isEqualTo(Map.of("c", 1));

        applyConfigMap("c", "3000000000");
        applyConfigMap("b", "2");
        applyConfigMap("d", "1");
        awaitValues(Map.of("c", 1, "d", 1));
        deleteConfigMap("c");
        awaitValues(Map.of("d", 1));
        assertThat(handler.listCount).hasValue(1);
    }

    @Test
    void resumesFromLastResourceVersionAfterDisconnect() throws IOException {
        Reflector<FixtureResource> reflector = startReflector(Reflector.ListWatchOptions.DEFAULT);
        applyConfigMap("a", "1");
        awaitValues(Map.of("a", 1));

        relay.disconnectClients();
        await("the reflector is unhealthy").until(() -> !reflector.isHealthy());
        applyConfigMap("b", "1");
        relay.acceptConnections();

        awaitValues(Map.of("a", 1, "b", 1));
        assertThat(handler.updatedNames).containsExactly("a", "b");
        assertThat(reflector.isHealthy()).isTrue();
    }

    @Test
    void reconnectsAfterReadTimeout() {
        startReflector(SMALL_PAGE_OPTIONS);
        applyConfigMap("a", "1");
        awaitValues(Map.of("a", 1));

        relay.dropTraffic();
        applyConfigMap("b", "1");

        awaitValues(Map.of("a", 1, "b", 1));
        assertThat(handler.updatedNames).containsExactly("a", "b");
    }

    @Test
    void relistsWhenResourceVersionExpiresAfterServerRestart() throws IOException {
        applyConfigMap("deleted", "1");
        applyConfigMap("malformed", "1");
        Reflector<FixtureResource> reflector = startReflector(Reflector.ListWatchOptions.DEFAULT);

        relay.disconnectClients();
        deleteConfigMap("deleted");
        applyConfigMap("malformed", "many");
        applyConfigMap("new", "1");
        cluster.getSandbox().stopApiServer();
        relay.acceptConnections();
        await("the reflector is unhealthy").until(() -> !reflector.isHealthy());
        assertThat(reflector.hasSynced()).isTrue();
        cluster.getSandbox().startApiServer();

        awaitValues(Map.of("malformed", 1, "new", 1));
        assertThat(handler.listCount).hasValue(2);
        applyConfigMap("later", "1");
        awaitValues(Map.of("malformed", 1, "new", 1, "later", 1));
        assertThat(reflector.isHealthy()).isTrue();
    }

    @Test
    void truncatedListRemovesNoObjects() {
        for (String name : List.of("a", "b", "c", "d")) applyConfigMap(name, "1");
        handler.values.put("d", 0);
        handler.onChange = name -> {
            if (handler.updatedNames.size() == 3) disconnectClients();
        };
        Reflector<FixtureResource> reflector = cluster.closeAfterTest(
                new Reflector<>(client, getResourcePath(), FixtureResource.class, handler, SMALL_PAGE_OPTIONS));
        reflector.start();
        await("the first page").until(() -> handler.updatedNames.size() == 3);
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
        assertThat(handler.values).containsEntry("d", 0);

        relay.acceptConnections();
        await("a complete list").until(reflector::hasSynced);
        assertThat(handler.updatedNames).containsExactly("a", "b", "c", "a", "b", "c", "d");
        assertThat(handler.listCount).hasValue(1);
    }

    @Test
    void closeTerminatesReflectorThread() {
        Reflector<FixtureResource> reflector = startReflector(Reflector.ListWatchOptions.DEFAULT);
        Thread thread = Thread.getAllStackTraces().keySet().stream()
                .filter(candidate -> candidate.getName().endsWith(getResourcePath()))
                .findAny()
                .orElseThrow();

        reflector.close();

        await("the thread ends").until(() -> !thread.isAlive());
        assertThat(reflector.isHealthy()).isFalse();
    }

    @Test
    void listObjectsReturnsObjectsOrThrowsApiError() {
        List<String> names = new ArrayList<>();
        Reflector.listObjects(
                client,
                "api/v1/namespaces",
                Namespace.class,
                namespace -> names.add(namespace.getMetadata().getName()));
        assertThat(names).contains("default", cluster.getNamespace());

        assertThatThrownBy(() -> Reflector.listObjects(
                        client, "api/v1/namespaces?fieldSelector=no%3Dsuch", Namespace.class, namespace -> {}))
                .hasMessageContaining("field label not supported: no")
                .isInstanceOfSatisfying(
                        KubernetesClientException.class,
                        e -> assertThat(e.getCode()).isEqualTo(400));
    }

    private Reflector<FixtureResource> startReflector(Reflector.ListWatchOptions options) {
        Reflector<FixtureResource> reflector = cluster.closeAfterTest(
                new Reflector<>(client, getResourcePath(), FixtureResource.class, handler, options));
        reflector.start();
        await("the first list").until(reflector::hasSynced);
        return reflector;
    }

    private void awaitValues(Map<String, Integer> expected) {
        await("the handler has the expected values")
                .untilAsserted(() -> assertThat(handler.values).isEqualTo(expected));
    }

    private void disconnectClients() {
        try {
            relay.disconnectClients();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void throwIfNameMatches(String failingName, String name) {
        if (name.equals(failingName)) throw new IllegalStateException("injected handler failure for " + name);
    }

    private static String getResourcePath() {
        return "api/v1/namespaces/" + cluster.getNamespace() + "/configmaps?labelSelector=watched%3Dyes";
    }

    private static void applyConfigMap(String name, String value) {
        ConfigMap configMap = new ConfigMapBuilder()
                .withNewMetadata()
                .withName(name)
                .addToLabels("watched", "yes")
                .endMetadata()
                .addToData("n", value)
                .build();
        cluster.getClient()
                .configMaps()
                .inNamespace(cluster.getNamespace())
                .resource(configMap)
                .serverSideApply();
    }

    private static void deleteConfigMap(String name) {
        cluster.getClient()
                .configMaps()
                .inNamespace(cluster.getNamespace())
                .withName(name)
                .delete();
    }
}
