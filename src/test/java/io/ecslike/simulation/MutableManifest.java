package io.ecslike.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.convert.PolicyParser;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.client.CustomResource;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A resource that the simulation mutates. Retains the last valid spec, so that an invalid mutation can be reverted. */
final class MutableManifest<S, R extends CustomResource<S, ?>> {
    private final Supplier<R> resourceFactory;
    private final Class<S> specType;
    private final Consumer<R> validator;
    private final String name;
    private ObjectNode lastValidSpec;
    private R lastValidResource;
    private R resource;

    private MutableManifest(
            Supplier<R> resourceFactory, Class<S> specType, Consumer<R> validator, String name, Object spec) {
        this.resourceFactory = resourceFactory;
        this.specType = specType;
        this.validator = validator;
        this.name = name;
        lastValidSpec = SpecMutations.JSON.valueToTree(spec);
        lastValidResource = buildResource(lastValidSpec);
        resource = lastValidResource;
    }

    static MutableManifest<ServiceSpec, EcsLikeService> createService(String name) {
        Object container = Map.of("name", "app", "image", "v1", "cpu", 128, "memory", 1024);
        Object task = Map.of("containerDefinitions", List.of(container), "volumes", List.of(Map.of("name", "data")));
        return new MutableManifest<>(
                EcsLikeService::new,
                ServiceSpec.class,
                service -> ServiceRulesResolver.of(service, List.of(), Map.of()),
                name,
                Map.of("taskDefinition", task, "minReadySeconds", 0, "progressDeadlineSeconds", 300));
    }

    static MutableManifest<PlacementPolicySpec, PlacementPolicy> createPolicy(String name) {
        Object spec = Map.of("moves", Map.of("minTaskAgeSeconds", 30));
        return new MutableManifest<>(
                PlacementPolicy::new, PlacementPolicySpec.class, PolicyParser::parsePolicy, name, spec);
    }

    static MutableManifest<SpotMarketSpec, SpotMarket> createMarket(String name) {
        return new MutableManifest<>(
                SpotMarket::new, SpotMarketSpec.class, market -> {}, name, Map.of("prices", List.of()));
    }

    /** Applies {@code mutation} to the last valid spec. Returns false if the result is invalid. */
    boolean applyMutation(SpecMutations.SpecMutation mutation) {
        ObjectNode mutatedSpec = mutation.applyTo(lastValidSpec);
        resource = buildResource(mutatedSpec);
        try {
            validator.accept(resource);
        } catch (InvalidSpecException error) {
            return false;
        }
        lastValidSpec = mutatedSpec;
        lastValidResource = resource;
        return true;
    }

    /** Returns whether the spec was invalid. */
    boolean revertToValidSpec() {
        boolean wasInvalid = resource != lastValidResource;
        resource = lastValidResource;
        return wasInvalid;
    }

    /** Returns a new instance after each mutation. */
    R getResource() {
        return resource;
    }

    ObjectNode getLastValidSpec() {
        return lastValidSpec;
    }

    private R buildResource(ObjectNode spec) {
        R newResource = resourceFactory.get();
        newResource.getMetadata().setName(name);
        newResource.setSpec(SpecMutations.JSON.convertValue(spec, specType));
        return newResource;
    }
}
