package io.ecslike.simulation;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.SpotMarket;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.podtemplate.Revision;
import io.ecslike.spot.SpotPrices;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The stored services, revisions, policies and markets, and the labels of the only namespace. They survive a restart. */
final class FakeResourceStore {
    static final String NAMESPACE = "default";

    final Map<String, EcsLikeService> services = new TreeMap<>();
    final Map<String, PlacementPolicy> policies = new TreeMap<>();
    final Table<WorkloadId, String, Revision> revisions = HashBasedTable.create();
    Map<String, String> namespaceLabels = Map.of();

    private final Map<String, SpotMarket> markets = new TreeMap<>();
    private final Map<String, SpotPrices> pricesByMarket = new HashMap<>();
    private final Map<String, String> imagesByRevision = new HashMap<>();
    private final VirtualClock clock;
    private SimulatedOperator operator;
    private int clearedStatusCount;

    FakeResourceStore(VirtualClock clock) {
        this.clock = clock;
    }

    static EcsLikeService buildService(String name, String uid, ServiceSpec spec) {
        var service = new EcsLikeService();
        service.getMetadata().setNamespace(NAMESPACE);
        service.getMetadata().setName(name);
        service.getMetadata().setUid(uid);
        service.getMetadata().setGeneration(1L);
        service.setSpec(spec);
        return service;
    }

    /** Delivers every resource to a new operator process, and all later changes. */
    void connectOperator(SimulatedOperator newOperator) {
        operator = newOperator;
        operator.rulesCache.updateNamespace(NAMESPACE, namespaceLabels);
        policies.values().forEach(operator.rulesCache::updatePolicy);
        markets.forEach((name, market) -> operator.rulesCache.updateMarket(market, getPrices(name)));
        operator.enqueueAll();
    }

    /** Updates the service, or replaces it if {@code uid} differs. */
    void putService(String name, String uid, ServiceSpec spec) {
        EcsLikeService previous = services.get(name);
        if (previous == null
                || previous.getSpec() != spec
                || !previous.getMetadata().getUid().equals(uid)) {
            EcsLikeService service = buildService(name, uid, spec);
            if (previous != null && previous.getMetadata().getUid().equals(uid)) {
                service.getMetadata().setGeneration(previous.getMetadata().getGeneration() + 1);
                service.setStatus(previous.getStatus());
            }
            services.put(name, service);
            imagesByRevision.put(
                    Revision.of(spec).getHash(),
                    spec.taskDefinition().containerDefinitions().getFirst().image());
        }
        clock.scheduleAfter(10, () -> operator.enqueue(WorkloadKey.ofService(NAMESPACE, name)));
    }

    void clearStatus(String name) {
        EcsLikeService service = services.get(name);
        service.setStatus(null);
        service.getMetadata().setResourceVersion(String.valueOf(++clearedStatusCount));
        clock.scheduleAfter(10, () -> operator.enqueue(WorkloadKey.ofService(NAMESPACE, name)));
    }

    void putPolicy(PlacementPolicy policy) {
        policies.put(policy.getMetadata().getName(), policy);
        operator.rulesCache.updatePolicy(policy);
    }

    void deletePolicy(String name) {
        policies.remove(name);
        operator.rulesCache.deletePolicy(name);
    }

    void setNamespaceLabels(Map<String, String> labels) {
        namespaceLabels = labels;
        operator.rulesCache.updateNamespace(NAMESPACE, labels);
    }

    void putMarket(SpotMarket market, SpotPrices prices) {
        markets.put(market.getMetadata().getName(), market);
        pricesByMarket.put(market.getMetadata().getName(), prices);
        operator.rulesCache.updateMarket(market, prices);
    }

    void deleteMarket(String name) {
        markets.remove(name);
        pricesByMarket.remove(name);
        operator.rulesCache.deleteMarket(name);
    }

    SpotPrices getPrices(String market) {
        return pricesByMarket.getOrDefault(market, SpotPrices.NONE);
    }

    String getImage(String revision) {
        return imagesByRevision.get(revision);
    }
}
