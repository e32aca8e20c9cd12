package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import io.ecslike.model.KubernetesNames;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Converts strategies, constraints and capacity providers. */
final class PlacementConverter {
    private static final String FARGATE = "FARGATE";
    private static final String FARGATE_SPOT = "FARGATE_SPOT";

    private PlacementConverter() {}

    static void convertConstraints(TrackedField owner, ObjectNode parent) {
        for (TrackedField constraint : owner.getField("placementConstraints").readObjects()) {
            ObjectNode target = parent.withArrayProperty("placementConstraints").addObject();
            target.put(
                    "type",
                    normalizeCase(constraint.getField("type").readRequiredString(), "distinctInstance", "memberOf"));
            constraint
                    .getField("expression")
                    .readString()
                    .ifPresent(expression -> target.put("expression", expression));
        }
    }

    static void convertStrategies(TrackedField strategies, ManifestBuilder manifest) {
        for (TrackedField step : strategies.readObjects()) {
            step.getField("type").readResolvedString().map(Ascii::toLowerCase).ifPresent(type -> {
                TrackedField field = step.getField("field");
                if (field.isUnresolved()) {
                    step.markDropped("its field is unresolved");
                    return;
                }
                ObjectNode target = manifest.getSpec()
                        .withArrayProperty("placementStrategy")
                        .addObject()
                        .put("type", type);
                field.readString()
                        .ifPresent(name ->
                                target.put("field", normalizeCase(name, "cpu", "memory", "instanceId", "host")));
            });
        }
    }

    /** ECS keywords are case-insensitive, and ECS returns some in upper case. */
    private static String normalizeCase(String value, String... keywords) {
        return Stream.of(keywords).filter(value::equalsIgnoreCase).findFirst().orElse(value);
    }

    static void convertCapacityProviders(TrackedField strategy, ManifestBuilder manifest) {
        List<TrackedField> strategyItems = strategy.readObjects().stream()
                .filter(item -> item.getField("capacityProvider").isPresent())
                .toList();
        if (!strategyItems.isEmpty()
                && strategyItems.stream()
                        .map(PlacementConverter::getProviderName)
                        .allMatch(Set.of(FARGATE, FARGATE_SPOT)::contains)) {
            convertFargateStrategy(strategy, strategyItems, manifest);
            return;
        }
        for (TrackedField item : strategyItems) {
            String originalName = getProviderName(item);
            String name = !originalName.isEmpty() && KubernetesNames.isLabelValue(originalName)
                    ? originalName
                    : new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "provider")
                            .allocateName(item.getField("capacityProvider"));
            ObjectNode target = manifest.getSpec()
                    .withArrayProperty("capacityProviderStrategy")
                    .addObject()
                    .put("capacityProvider", name);
            item.getField("base").readNonZeroInteger().ifPresent(base -> target.put("base", base));
            item.getField("weight").readNonZeroInteger().ifPresent(weight -> target.put("weight", weight));
            manifest.addPrerequisite(
                    "a node pool named " + name + ", or a PlacementPolicy that lists it in capacityProviders");
        }
    }

    private static String getProviderName(TrackedField item) {
        return item.getField("capacityProvider").readRequiredString();
    }

    /** FARGATE and FARGATE_SPOT only determine the ratio of on-demand to spot tasks. */
    private static void convertFargateStrategy(
            TrackedField strategy, List<TrackedField> strategyItems, ManifestBuilder manifest) {
        if (strategyItems.stream().map(PlacementConverter::getProviderName).noneMatch(FARGATE_SPOT::equals)) {
            strategy.markDropped("tasks run on the cluster's nodes");
            return;
        }
        ObjectNode spot = manifest.getSpec().putObject("spot").put("enabled", true);
        long totalWeight = strategyItems.stream()
                .mapToLong(item -> item.getField("weight").readInteger().orElse(0))
                .sum();
        for (TrackedField item : strategyItems) {
            if (getProviderName(item).equals(FARGATE)) {
                item.getField("base").readNonZeroInteger().ifPresent(base -> spot.put("onDemandBase", base));
                item.getField("weight")
                        .readNonZeroInteger()
                        .ifPresent(weight ->
                                spot.put("onDemandPercentage", (int) Math.ceil(100.0 * weight / totalWeight)));
            }
        }
        strategy.markChanged(
                "became a spot block with the same on-demand percentage; it falls back to on-demand nodes");
    }
}
