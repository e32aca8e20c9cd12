package io.ecslike.simulation;

import com.google.common.collect.Lists;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceSpec;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeProperties;
import io.ecslike.placement.Strategy;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.SpotPrices;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A mutable service manifest for tests. Tasks whose image is "broken" never become ready. */
public final class ServiceFixture {
    public final String name;
    public int desiredCount;
    public String image = "v1";
    public long memoryMib = 1024;
    public int hostPort;
    public List<Strategy> strategies = Strategy.DEFAULT;
    public boolean distinctInstance;
    public boolean zoneAffinity;
    public boolean zoneAntiAffinity;
    public String memberOf = "";
    public int minimumHealthyPercent = 100;
    public int maximumPercent = 200;
    public boolean circuitBreaker;
    public boolean rollback;
    public boolean zoneRebalancing = true;
    public boolean strategyRebalancing;
    public Map<String, Object> spot;
    public List<EffectiveRules.ResolvedCapacityProvider> providers = List.of();
    public int minReadySeconds;
    public int gracePeriodSeconds;
    public int progressDeadlineSeconds = 600;
    public boolean daemon;

    public ServiceFixture(String name, int desiredCount) {
        this.name = name;
        this.desiredCount = desiredCount;
    }

    public static Strategy binpackMemory() {
        return new Strategy.Binpack(Strategy.BinpackResource.MEMORY);
    }

    /**
     * Creates {@code spec.spot} with timeouts of 20 s for spot capacity and 30 s per pool. Each of {@code instanceTypes}
     * is {@code name} or {@code name<maxPrice}.
     */
    public static Map<String, Object> createSpotRules(
            boolean fallBack, int base, int percentage, String... instanceTypes) {
        List<?> instanceTypeRules = Stream.of(instanceTypes)
                .map(type -> type.split("<"))
                .map(parts -> parts.length > 1
                        ? Map.of("name", parts[0], "maxPrice", new BigDecimal(parts[1]))
                        : Map.of("name", parts[0]))
                .toList();
        return Map.of(
                "instanceTypes",
                instanceTypeRules,
                "onDemandBase",
                base,
                "onDemandPercentage",
                percentage,
                "fallback",
                fallBack ? "ON_DEMAND" : "WAIT",
                "fallbackAfterSeconds",
                20,
                "poolTimeoutSeconds",
                30);
    }

    public ServiceFixture withDeploymentLimits(int minPercent, int maxPercent) {
        minimumHealthyPercent = minPercent;
        maximumPercent = maxPercent;
        return this;
    }

    public ServiceFixture withStrategies(Strategy... chain) {
        strategies = List.of(chain);
        return this;
    }

    /** Resolves the manifest without any policy or market, for tests that call the planner directly. */
    public Workload buildWorkload() {
        EcsLikeService resource = FakeResourceStore.buildService(name, getUid(), buildSpec());
        EffectiveRules rules = ServiceRulesResolver.of(resource, List.of(), Map.of());
        var podFactory = new PodFactory(resource, Revision.of(resource.getSpec()), rules);
        RevisionTemplate template = podFactory.buildRevisionTemplate(podFactory.createDryRunPod(), VolumeLookup.NONE);
        return PodFactory.toWorkload(
                resource, rules, _ -> SpotPrices.NONE, template.revision(), Map.of(template.revision(), template));
    }

    String getUid() {
        return "uid-" + name;
    }

    ServiceSpec buildSpec() {
        Map<String, Object> spec = new HashMap<>();
        spec.put("taskDefinition", Map.of("networkMode", "bridge", "containerDefinitions", List.of(buildContainer())));
        spec.put("podTemplate", Map.of("spec", Map.of("affinity", buildAffinity())));
        spec.put("placementConstraints", buildConstraints());
        spec.put("minReadySeconds", minReadySeconds);
        spec.put("healthCheckGracePeriodSeconds", gracePeriodSeconds);
        spec.put("progressDeadlineSeconds", progressDeadlineSeconds);
        if (daemon) {
            spec.put("schedulingStrategy", "DAEMON");
            return SpecMutations.JSON.convertValue(spec, ServiceSpec.class);
        }
        spec.put("desiredCount", desiredCount);
        spec.put("placementStrategy", Lists.transform(strategies, ServiceFixture::buildStrategy));
        spec.put(
                "deploymentConfiguration",
                Map.of(
                        "minimumHealthyPercent",
                        minimumHealthyPercent,
                        "maximumPercent",
                        maximumPercent,
                        "deploymentCircuitBreaker",
                        Map.of("enable", circuitBreaker, "rollback", rollback)));
        spec.put("availabilityZoneRebalancing", zoneRebalancing ? null : "DISABLED");
        spec.put("strategyRebalancing", strategyRebalancing ? "ENABLED" : "DISABLED");
        spec.put("spot", spot);
        spec.put(
                "capacityProviderStrategy",
                Lists.transform(
                        providers,
                        provider -> Map.of(
                                "capacityProvider",
                                provider.name(),
                                "base",
                                provider.base(),
                                "weight",
                                provider.weight())));
        return SpecMutations.JSON.convertValue(spec, ServiceSpec.class);
    }

    private Map<String, Object> buildContainer() {
        List<?> portMappings =
                hostPort == 0 ? List.of() : List.of(Map.of("containerPort", hostPort, "hostPort", hostPort));
        return Map.of("name", "app", "image", image, "cpu", 102, "memory", memoryMib, "portMappings", portMappings);
    }

    private Map<String, Object> buildAffinity() {
        Object zoneTerm = Map.of(
                "topologyKey",
                NodeProperties.ZONE_LABEL,
                "labelSelector",
                Map.of("matchLabels", Map.of(MetadataKeys.SERVICE, name)));
        Object required = Map.of("requiredDuringSchedulingIgnoredDuringExecution", List.of(zoneTerm));
        Map<String, Object> affinity = new HashMap<>();
        if (zoneAffinity) affinity.put("podAffinity", required);
        if (zoneAntiAffinity) affinity.put("podAntiAffinity", required);
        return affinity;
    }

    private List<Object> buildConstraints() {
        List<Object> constraints = new ArrayList<>();
        if (distinctInstance) constraints.add(Map.of("type", "distinctInstance"));
        if (!memberOf.isEmpty()) constraints.add(Map.of("type", "memberOf", "expression", memberOf));
        return constraints;
    }

    private static Map<String, String> buildStrategy(Strategy strategy) {
        return switch (strategy) {
            case Strategy.Binpack binpack ->
                Map.of("type", "binpack", "field", binpack.resource().serializedName());
            case Strategy.SpreadByAttribute spread ->
                Map.of("type", "spread", "field", "attribute:" + spread.attribute());
            case Strategy.SpreadByInstance _ -> Map.of("type", "spread", "field", "instanceId");
            case Strategy.RandomStrategy _ -> Map.of("type", "random");
        };
    }
}
