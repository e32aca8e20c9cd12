package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.SpotMarket;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.model.WorkloadKey;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotRules;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The PlacementPolicies, SpotMarkets and namespace labels from which a service's rules and prices are resolved. Each
 * update enqueues the services that it affects. Thread-safe.
 */
public final class RulesCache {
    private final Map<String, PlacementPolicy> policies = new ConcurrentHashMap<>();
    private final Map<String, CachedMarket> markets = new ConcurrentHashMap<>();
    private final Map<String, Map<String, String>> namespaceLabels = new ConcurrentHashMap<>();
    private final AtomicLong policyVersion = new AtomicLong();
    private final ReconcileQueue queue;
    private final SpotMarketIndex marketIndex;

    private record CachedMarket(SpotMarket resource, SpotPrices prices) {}

    public RulesCache(ReconcileQueue queue, SpotMarketIndex marketIndex) {
        this.queue = queue;
        this.marketIndex = marketIndex;
    }

    public void updatePolicy(PlacementPolicy policy) {
        PlacementPolicy previous = policies.put(policy.getMetadata().getName(), policy);
        if (previous == null || !Objects.equals(previous.getSpec(), policy.getSpec())) invalidateRules();
    }

    public void deletePolicy(String name) {
        policies.remove(name);
        invalidateRules();
    }

    public void updateMarket(SpotMarket market, SpotPrices prices) {
        String name = market.getMetadata().getName();
        markets.put(name, new CachedMarket(market, prices));
        queue.enqueueMatching(key -> marketIndex.usesMarket(key, name));
    }

    public void deleteMarket(String name) {
        markets.remove(name);
        queue.enqueueMatching(key -> marketIndex.usesMarket(key, name));
    }

    public void updateNamespace(String name, Map<String, String> labels) {
        if (!labels.equals(namespaceLabels.put(name, labels))) {
            queue.enqueueMatching(key -> key.namespace().equals(name));
        }
    }

    public void deleteNamespace(String name) {
        namespaceLabels.remove(name);
    }

    public List<SpotMarket> listMarkets() {
        return markets.values().stream().map(CachedMarket::resource).toList();
    }

    /**
     * Returns {@code previous} if its inputs have not changed, and null if the service's namespace is not cached yet.
     *
     * @throws InvalidSpecException if the service is invalid
     * @throws InvalidPolicyException if a policy that selects its namespace is invalid
     */
    @Nullable
    ResolvedSpec resolveSpec(WorkloadKey key, EcsLikeService resource, @Nullable ResolvedSpec previous) {
        Map<String, String> labels = namespaceLabels.get(key.namespace());
        if (labels == null) return null;
        long generation = resource.getMetadata().getGeneration();
        // Read before the policies, so that a concurrent update invalidates the result.
        long version = policyVersion.get();
        if (previous != null
                && previous.generation() == generation
                && previous.policyVersion() == version
                && previous.namespaceLabels().equals(labels)) {
            return previous;
        }
        EffectiveRules rules = ServiceRulesResolver.of(resource, List.copyOf(policies.values()), labels);
        subscribeToPrices(key, rules);
        return new ResolvedSpec(generation, version, labels, rules, Revision.of(resource.getSpec()));
    }

    /** Returns what stands in for a spec for which {@link #resolveSpec} fails, and null if the service's namespace is not cached. */
    @Nullable
    ResolvedSpec resolveLastValidSpec(
            WorkloadKey key, EcsLikeService resource, EffectiveRules lastValid, Revision deployedRevision) {
        Map<String, String> labels = namespaceLabels.get(key.namespace());
        if (labels == null) return null;
        EffectiveRules rules =
                ServiceRulesResolver.ofLastValid(lastValid, resource, List.copyOf(policies.values()), labels);
        subscribeToPrices(key, rules);
        // No policy version is negative, so resolveSpec never reuses the result.
        return new ResolvedSpec(resource.getMetadata().getGeneration(), -1, labels, rules, deployedRevision);
    }

    SpotPrices getPrices(String market) {
        CachedMarket cached = markets.get(market);
        return cached == null ? SpotPrices.NONE : cached.prices();
    }

    /** Returns null if {@code rules} use no spot capacity, or their market does not exist. */
    @Nullable
    SpotMarket findMarket(EffectiveRules rules) {
        SpotRules spot = rules.findEnabledSpotRules();
        CachedMarket cached = spot == null ? null : markets.get(spot.market());
        return cached == null ? null : cached.resource();
    }

    void forgetService(WorkloadKey key) {
        marketIndex.setSpotRules(key, null);
    }

    /** Must precede the first read of a price, so that no price change is missed. */
    private void subscribeToPrices(WorkloadKey key, EffectiveRules rules) {
        marketIndex.setSpotRules(key, rules.findEnabledSpotRules());
    }

    private void invalidateRules() {
        policyVersion.incrementAndGet();
        queue.enqueueAll();
    }
}
