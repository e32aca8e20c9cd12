package io.ecslike.simulation;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.api.SpotMarketStatus;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Applies random mutations to services, policies and markets. */
final class SpecMutator {
    static final List<String> INSTANCE_TYPES = List.of("c5", "m5", "r5");

    private final Simulation simulation;
    private final FakeResourceStore store;
    private final RandomChoices randomChoices;
    private final Map<String, MutableManifest<ServiceSpec, EcsLikeService>> services = new TreeMap<>();
    private final Map<String, MutableManifest<PlacementPolicySpec, PlacementPolicy>> policies = new TreeMap<>();
    private final Map<String, MutableManifest<SpotMarketSpec, SpotMarket>> markets = new TreeMap<>();
    private int createdServiceCount;

    SpecMutator(Simulation simulation) {
        this.simulation = simulation;
        store = simulation.resources;
        randomChoices = new RandomChoices(simulation.random);
    }

    void createInitialResources() {
        for (int remainingMutations = randomChoices.nextInt(6); remainingMutations > 0; remainingMutations--) {
            mutatePolicy();
        }
        for (int remainingPriceChanges = randomChoices.nextInt(4); remainingPriceChanges > 0; remainingPriceChanges--) {
            changePrice();
        }
        for (int serviceIndex = randomChoices.nextInt(3); serviceIndex >= 0; serviceIndex--) {
            createService("s" + serviceIndex);
        }
        revertInvalidManifests();
    }

    void revertInvalidManifests() {
        services.forEach((name, manifest) -> {
            if (manifest.revertToValidSpec()) storeService(name);
        });
        for (var manifest : policies.values()) {
            if (manifest.revertToValidSpec()) store.putPolicy(manifest.getResource());
        }
    }

    void scaleService() {
        mutateRandomService("count");
    }

    void deployRevision() {
        String service = randomChoices.pickOptional(services.keySet()).orElseThrow();
        for (int remainingMutations = 1 + randomChoices.nextInt(2); remainingMutations > 0; remainingMutations--) {
            mutateService(service, randomChoices.pickOne("image", "image", "requirements", "requirements", "process"));
        }
    }

    void changeRules() {
        mutateRandomService("rules");
    }

    /** Deletes a service and recreates it with the same name. */
    void replaceService() {
        createService(randomChoices.pickOptional(services.keySet()).orElseThrow());
    }

    void mutatePolicy() {
        String name = randomChoices.pickOne("p0", "p0", "p1");
        if (randomChoices.drawOneIn(12)) {
            policies.remove(name);
            store.deletePolicy(name);
            simulation.logEvent("delete " + name);
        } else {
            mutateManifest(name, policies.computeIfAbsent(name, MutableManifest::createPolicy), "policy");
            store.putPolicy(policies.get(name).getResource());
        }
    }

    void relabelNamespace() {
        store.setNamespaceLabels(Map.of("stage", randomChoices.pickOne("prod", "test")));
    }

    void mutateMarket() {
        String name = randomChoices.pickOne("default", "other");
        if (randomChoices.drawOneIn(4)) {
            markets.remove(name);
            store.deleteMarket(name);
        } else {
            mutateManifest(name, markets.computeIfAbsent(name, MutableManifest::createMarket), "market");
            reconcileMarket(name);
        }
    }

    void changePrice() {
        String name = randomChoices.pickOne("default", "default", "other");
        markets.computeIfAbsent(name, MutableManifest::createMarket);
        SpotPool pool = new SpotPool(randomChoices.pickOne(INSTANCE_TYPES), randomChoices.pickOne("a", "b", "c"));
        String price = randomChoices.pickOne("0.1", "0.2", "0.21", "0.9", "3");
        setPrice(name, pool, new BigDecimal(price));
        simulation.logEvent(name + " " + pool.getLabel() + " " + price);
    }

    /** Sets the price in {@code spec.prices}, or simulates an EC2 price change if the market has no price list. */
    private void setPrice(String name, SpotPool pool, BigDecimal price) {
        Map<SpotPool, SpotPrices.Quote> quotes =
                new HashMap<>(store.getPrices(name).quotes());
        quotes.put(pool, new SpotPrices.Quote(price, simulation.clock.instant()));
        SpotMarket market = markets.get(name).getResource();
        if (market.getSpec().prices() == null) {
            store.putMarket(market, new SpotPrices(quotes).mergeWithPrevious(store.getPrices(name)));
            return;
        }
        List<SpotMarketSpec.Price> listedPrices = SpotMarketConverter.toStatus(new SpotPrices(quotes)).stream()
                .map(statusPrice ->
                        new SpotMarketSpec.Price(statusPrice.instanceType(), statusPrice.zone(), statusPrice.price()))
                .toList();
        markets.get(name).applyMutation(new SpecMutations.SpecMutation("/prices", listedPrices));
        reconcileMarket(name);
    }

    /** Simulates the market reconciler after a spec change. */
    private void reconcileMarket(String name) {
        SpotMarket market = markets.get(name).getResource();
        market.setStatus(new SpotMarketStatus(0, SpotMarketConverter.toStatus(store.getPrices(name)), null, List.of()));
        store.putMarket(market, SpotMarketConverter.getPrices(market, simulation.clock.instant()));
    }

    private void createService(String name) {
        var manifest = MutableManifest.createService(name);
        services.put(name, manifest);
        mutateManifest(name, manifest, "creation");
        mutateManifest(name, manifest, "count");
        for (int remainingMutations = randomChoices.nextInt(7); remainingMutations > 0; remainingMutations--) {
            mutateManifest(name, manifest, randomChoices.pickOne("rules", "rules", "rules", "requirements"));
        }
        manifest.revertToValidSpec();
        simulation.createService(
                name, name + "-" + createdServiceCount++, manifest.getResource().getSpec());
    }

    private void storeService(String name) {
        store.putService(
                name,
                store.services.get(name).getMetadata().getUid(),
                services.get(name).getResource().getSpec());
    }

    private void mutateRandomService(String group) {
        mutateService(randomChoices.pickOptional(services.keySet()).orElseThrow(), group);
    }

    private void mutateService(String service, String group) {
        mutateManifest(service, services.get(service), group);
        storeService(service);
    }

    /** Reverts 4 in 5 invalid mutations immediately; otherwise services would be stalled most of the time. */
    private void mutateManifest(String name, MutableManifest<?, ?> manifest, String group) {
        SpecMutations.SpecMutation mutation = SpecMutations.pickMutation(group, simulation.random);
        if (manifest.applyMutation(mutation) || randomChoices.drawOneIn(5)) simulation.logEvent(name + " " + mutation);
        else manifest.revertToValidSpec();
    }
}
