package io.ecslike.operator;

import static java.util.Comparator.comparing;

import io.ecslike.convert.NodeConverter;
import io.ecslike.convert.PodConverter;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.kube.watch.Reflector;
import io.ecslike.kube.watch.WatchedResource;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.reconcile.ReconcileQueue;
import io.ecslike.reconcile.RulesCache;
import io.ecslike.reconcile.SchedulerCache;
import io.ecslike.reconcile.WatchHealth;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one {@link Reflector} for each watched resource, and passes its events to the caches. Every replica runs them. */
final class ClusterWatches implements WatchHealth, AutoCloseable {

    private final List<Reflector<?>> reflectors = new ArrayList<>();
    private final Map<String, ObjectMeta> daemonSetMetadata = new ConcurrentHashMap<>();
    private final KubernetesClient client;
    private final MeterRegistry meterRegistry;
    private final WatchHealth serviceInformer;
    private final SchedulerCache schedulerCache;
    private final RulesCache rulesCache;
    private final ReconcileQueue queue;

    ClusterWatches(
            KubernetesClient client,
            MeterRegistry meterRegistry,
            WatchHealth serviceInformer,
            SchedulerCache schedulerCache,
            RulesCache rulesCache,
            ReconcileQueue queue) {
        this.client = client;
        this.meterRegistry = meterRegistry;
        this.serviceInformer = serviceInformer;
        this.schedulerCache = schedulerCache;
        this.rulesCache = rulesCache;
        this.queue = queue;
        addReflector(
                WatchedResource.NODES,
                node -> schedulerCache.updateNode(NodeConverter.of(node)),
                schedulerCache::deleteNode,
                schedulerCache::retainNodes);
        addReflector(WatchedResource.PODS, this::onPodUpdate, schedulerCache::deletePod, schedulerCache::retainPods);
        addKeyTrackingReflector(WatchedResource.NAMESPACES, this::onNamespaceUpdate, this::onNamespaceDelete);
        addKeyTrackingReflector(WatchedResource.DAEMON_SETS, this::onDaemonSetUpdate, this::onDaemonSetDelete);
        addKeyTrackingReflector(WatchedResource.POLICIES, rulesCache::updatePolicy, rulesCache::deletePolicy);
        addKeyTrackingReflector(
                WatchedResource.MARKETS,
                market -> rulesCache.updateMarket(market, SpotMarketConverter.getPrices(market)),
                rulesCache::deleteMarket);
    }

    void start() {
        reflectors.forEach(Reflector::start);
    }

    /** Only the leader runs the informer on services. */
    void registerServiceInformerGauge() {
        registerHealthGauge(WatchedResource.SERVICES, () -> serviceInformer.findWatchFailure() == null);
    }

    boolean hasSynced() {
        return reflectors.stream().allMatch(Reflector::hasSynced);
    }

    @Override
    public @Nullable WatchFailure findWatchFailure() {
        return Stream.concat(
                        reflectors.stream().map(Reflector::findFailure),
                        Stream.ofNullable(serviceInformer.findWatchFailure()))
                .filter(Objects::nonNull)
                .min(comparing(WatchFailure::since))
                .orElse(null);
    }

    @Nullable
    ObjectMeta findDaemonSetMetadata(WorkloadKey service) {
        return daemonSetMetadata.get(Cache.namespaceKeyFunc(service.namespace(), service.name()));
    }

    @Override
    public void close() {
        reflectors.forEach(Reflector::close);
    }

    private void onPodUpdate(Pod pod) {
        PodInfo podInfo = PodConverter.of(pod);
        if (podInfo == null) schedulerCache.deletePod(Cache.metaNamespaceKeyFunc(pod));
        else schedulerCache.updatePod(podInfo);
    }

    private void onNamespaceUpdate(Namespace namespace) {
        String name = namespace.getMetadata().getName();
        Map<String, String> labels = Map.copyOf(namespace.getMetadata().getLabels());
        schedulerCache.updateNamespace(name, labels);
        rulesCache.updateNamespace(name, labels);
    }

    private void onNamespaceDelete(String name) {
        rulesCache.deleteNamespace(name);
        schedulerCache.deleteNamespace(name);
    }

    private void onDaemonSetUpdate(DaemonSet daemonSet) {
        ObjectMeta metadata = daemonSet.getMetadata();
        ObjectMeta previous = daemonSetMetadata.put(Cache.metaNamespaceKeyFunc(daemonSet), metadata);
        boolean recreated = previous != null && !previous.getUid().equals(metadata.getUid());
        if (previous != null && recreated) schedulerCache.deleteDaemonSet(previous.getUid());
        if (daemonSet.isMarkedForDeletion()) schedulerCache.deleteDaemonSet(metadata.getUid());
        else schedulerCache.updateDaemonSet(PodRequirementsConverter.toDaemonSetInfo(daemonSet));
        if (previous == null || recreated || !previous.getGeneration().equals(metadata.getGeneration())) {
            enqueueServiceNamedLike(metadata);
        }
    }

    private void onDaemonSetDelete(String key) {
        ObjectMeta previous = daemonSetMetadata.remove(key);
        if (previous == null) return;
        schedulerCache.deleteDaemonSet(previous.getUid());
        enqueueServiceNamedLike(previous);
    }

    /** By name and not by owner, so that a service also notices when another DaemonSet releases its name. */
    private void enqueueServiceNamedLike(ObjectMeta daemonSet) {
        queue.enqueue(WorkloadKey.ofService(daemonSet.getNamespace(), daemonSet.getName()));
    }

    /** For resources with few objects: stores their keys, to derive the deletions that a new list implies. */
    private <T extends HasMetadata> void addKeyTrackingReflector(
            WatchedResource<T> resource, Consumer<T> onUpdate, Consumer<String> onDelete) {
        Set<String> knownKeys = new HashSet<>();
        Consumer<String> deleteKey = onDelete.andThen(knownKeys::remove);
        addReflector(
                resource,
                object -> {
                    knownKeys.add(Cache.metaNamespaceKeyFunc(object));
                    onUpdate.accept(object);
                },
                deleteKey,
                isListed ->
                        knownKeys.stream().filter(isListed.negate()).toList().forEach(deleteKey));
    }

    private <T extends HasMetadata> void addReflector(
            WatchedResource<T> resource,
            Consumer<T> onUpdate,
            Consumer<String> onDelete,
            Consumer<Predicate<String>> onList) {
        Reflector<T> reflector =
                new Reflector<>(client, resource.getPath(), resource.type(), new Reflector.EventHandler<T>() {
                    @Override
                    public void onAddOrUpdate(T object) {
                        onUpdate.accept(object);
                    }

                    @Override
                    public void onDelete(T object) {
                        onDelete.accept(Cache.metaNamespaceKeyFunc(object));
                    }

                    @Override
                    public void onListComplete(Predicate<String> isListed) {
                        onList.accept(isListed);
                    }
                });
        reflectors.add(reflector);
        registerHealthGauge(resource, reflector::isHealthy);
    }

    private void registerHealthGauge(WatchedResource<?> resource, BooleanSupplier isHealthy) {
        Gauge.builder("ecslike.watch.healthy", () -> isHealthy.getAsBoolean() ? 1 : 0)
                .description("1 while this replica's watch of the resource is up")
                .tag("resource", resource.getPlural())
                .register(meterRegistry);
    }
}
