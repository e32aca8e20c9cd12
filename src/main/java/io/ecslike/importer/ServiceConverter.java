package io.ecslike.importer;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Converts a service's task count, placement rules and deployment configuration. */
final class ServiceConverter {
    private static final String DAEMON_DROP_REASON = "a daemon runs one task on every node that meets its constraints";

    private ServiceConverter() {}

    /** Converts schedulingStrategy and desiredCount. Returns true for a DAEMON service, which has no desiredCount. */
    static boolean convertSchedulingStrategy(TrackedField service, boolean autoscaled, ManifestBuilder manifest) {
        TrackedField desiredCount = service.getField("desiredCount");
        TrackedField strategy = service.getField("schedulingStrategy");
        return switch (strategy.readKeyword().orElse("REPLICA")) {
            case "DAEMON" -> {
                manifest.getSpec().put("schedulingStrategy", "DAEMON");
                desiredCount.markDropped(DAEMON_DROP_REASON);
                yield true;
            }
            case "REPLICA" -> {
                int taskCount = desiredCount.readInteger().orElse(1);
                if (autoscaled) {
                    desiredCount.markDropped("it is managed by an autoscaler");
                    manifest.addPrerequisite("a HorizontalPodAutoscaler for the EcsLikeService " + manifest.getName()
                            + ", which starts with one task; ECS had " + taskCount);
                } else {
                    manifest.getSpec().put("desiredCount", taskCount);
                }
                yield false;
            }
            default -> throw strategy.createError("must be REPLICA or DAEMON");
        };
    }

    static void convertRules(TrackedField service, boolean isDaemon, ManifestBuilder manifest) {
        TrackedField strategies =
                service.getField("placementStrategy", "placementStrategies", "orderedPlacementStrategy");
        TrackedField providers = service.getField("capacityProviderStrategy");
        TrackedField rebalancing = service.getField("availabilityZoneRebalancing");
        if (isDaemon) {
            Stream.of(strategies, providers, rebalancing).forEach(field -> field.markDropped(DAEMON_DROP_REASON));
        } else {
            PlacementConverter.convertStrategies(strategies, manifest);
            PlacementConverter.convertCapacityProviders(providers, manifest);
            rebalancing
                    .readKeyword()
                    .ifPresent(enabledState -> manifest.getSpec().put("availabilityZoneRebalancing", enabledState));
        }
        PlacementConverter.convertConstraints(service, manifest.getSpec());
        convertDeploymentConfiguration(service, isDaemon, manifest);
        service.getField("healthCheckGracePeriodSeconds")
                .readNonZeroInteger()
                .ifPresent(seconds -> manifest.getSpec().put("healthCheckGracePeriodSeconds", seconds));
    }

    /** Terraform declares these settings directly on the service, with a {@code deployment_} prefix. */
    private static void convertDeploymentConfiguration(
            TrackedField service, boolean isDaemon, ManifestBuilder manifest) {
        TrackedField configuration = service.getField("deploymentConfiguration");
        Supplier<ObjectNode> target = () -> manifest.getSpec().withObjectProperty("deploymentConfiguration");
        TrackedField minimumHealthyPercent = selectPresentField(
                configuration.getField("minimumHealthyPercent"), service.getField("deploymentMinimumHealthyPercent"));
        minimumHealthyPercent.readInteger().ifPresent(percent -> {
            if (isDaemon && percent >= 100) {
                minimumHealthyPercent.markDropped("a daemon's task must stop before its replacement starts");
            } else {
                target.get().put("minimumHealthyPercent", percent);
            }
        });
        TrackedField maximumPercent = selectPresentField(
                configuration.getField("maximumPercent"), service.getField("deploymentMaximumPercent"));
        maximumPercent.readNonZeroInteger().ifPresent(percent -> {
            if (isDaemon && percent != 100) {
                maximumPercent.markDropped(DAEMON_DROP_REASON);
            } else {
                target.get().put("maximumPercent", percent);
            }
        });
        TrackedField circuitBreaker = selectPresentField(
                configuration.getField("deploymentCircuitBreaker"), service.getField("deploymentCircuitBreaker"));
        if (circuitBreaker.getField("enable").isTrue()) {
            target.get()
                    .putObject("deploymentCircuitBreaker")
                    .put("enable", true)
                    .put("rollback", circuitBreaker.getField("rollback").isTrue());
        }
        for (TrackedField deploymentType : List.of(
                service.getField("deploymentController").getField("type"), configuration.getField("strategy"))) {
            deploymentType
                    .readKeyword()
                    .filter(name -> !name.matches("ECS|ROLLING"))
                    .ifPresent(name -> deploymentType.markChanged(name + " became a rolling deployment"));
        }
    }

    private static TrackedField selectPresentField(TrackedField first, TrackedField second) {
        return first.isPresent() ? first : second;
    }
}
