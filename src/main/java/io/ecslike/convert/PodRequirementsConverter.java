package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElseGet;

import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.model.Toleration;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Probe;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Computes the scheduling requirements of a pod before it is created, from either a template or a dry-run result. */
public final class PodRequirementsConverter {
    private static final String SCHEDULE_ANYWAY = "ScheduleAnyway";
    private static final String PREFERRED_SUFFIX = ".preferredDuringSchedulingIgnoredDuringExecution";
    private static final Set<String> DEFAULT_SCHEDULER_NAMES =
            Set.of("", "default-scheduler", MetadataKeys.SCHEDULER_NAME);

    private static final List<Toleration> DAEMON_TOLERATIONS = List.of(
            createConditionToleration("not-ready", "NoExecute"),
            createConditionToleration("unreachable", "NoExecute"),
            createConditionToleration("disk-pressure", "NoSchedule"),
            createConditionToleration("memory-pressure", "NoSchedule"),
            createConditionToleration("pid-pressure", "NoSchedule"),
            createConditionToleration("unschedulable", "NoSchedule"));

    private PodRequirementsConverter() {}

    /**
     * Converts {@code spec}, applying the defaults that the API server applies to pods but not to templates.
     *
     * @throws IllegalArgumentException if {@code spec} contains an invalid resource quantity
     */
    public static PodRequirements of(String namespace, Map<String, String> labels, PodSpec spec, VolumeLookup volumes) {
        return buildRequirements(namespace, NullSafeFields.internLabels(labels), spec, volumes, List.of());
    }

    public static DaemonSetInfo toDaemonSetInfo(DaemonSet daemonSet) {
        ObjectMeta metadata = requireNonNullElseGet(daemonSet.getMetadata(), ObjectMeta::new);
        PodTemplateSpec template = requireNonNullElseGet(
                requireNonNullElseGet(daemonSet.getSpec(), DaemonSetSpec::new).getTemplate(), PodTemplateSpec::new);
        PodSpec spec = requireNonNullElseGet(template.getSpec(), PodSpec::new);

        List<Toleration> extraTolerations = new ArrayList<>(DAEMON_TOLERATIONS);
        if (Boolean.TRUE.equals(spec.getHostNetwork())) {
            extraTolerations.add(createConditionToleration("network-unavailable", "NoSchedule"));
        }
        Map<String, String> labels = NullSafeFields.internLabels(
                template.getMetadata() == null ? null : template.getMetadata().getLabels());
        return new DaemonSetInfo(
                emptyIfNull(metadata.getUid()),
                buildRequirements(
                        PodConverter.getNamespace(metadata), labels, spec, VolumeLookup.NONE, extraTolerations));
    }

    /** Returns the paths of the scheduling preferences in {@code spec}, which the strategy chain overrides. */
    public static List<String> listIgnoredPreferences(PodSpec spec) {
        List<String> fields = new ArrayList<>();
        Affinity affinity = requireNonNullElseGet(spec.getAffinity(), Affinity::new);
        var nodeAffinity = affinity.getNodeAffinity();
        if (nodeAffinity != null
                && !listNonNull(nodeAffinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                        .isEmpty()) {
            fields.add("affinity.nodeAffinity" + PREFERRED_SUFFIX);
        }
        var podAffinity = affinity.getPodAffinity();
        if (podAffinity != null
                && !listNonNull(podAffinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                        .isEmpty()) {
            fields.add("affinity.podAffinity" + PREFERRED_SUFFIX);
        }
        var podAntiAffinity = affinity.getPodAntiAffinity();
        if (podAntiAffinity != null
                && !listNonNull(podAntiAffinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                        .isEmpty()) {
            fields.add("affinity.podAntiAffinity" + PREFERRED_SUFFIX);
        }
        var spreadConstraints = listNonNull(spec.getTopologySpreadConstraints());
        for (int i = 0; i < spreadConstraints.size(); i++) {
            if (SCHEDULE_ANYWAY.equals(spreadConstraints.get(i).getWhenUnsatisfiable())) {
                fields.add("topologySpreadConstraints[" + i + "] (" + SCHEDULE_ANYWAY + ")");
            }
        }
        return List.copyOf(fields);
    }

    /** Returns the pod's effective memory limit in bytes, or 0 if it is unlimited. */
    public static long computeMemoryLimit(PodSpec spec) {
        return PodResourceCalculator.computeMemoryLimit(spec);
    }

    /** Returns true if readiness depends on a readiness gate, readiness probe or startup probe. */
    public static boolean hasHealthCheck(PodSpec spec) {
        return !listNonNull(spec.getReadinessGates()).isEmpty()
                || PodResourceCalculator.listLongRunningContainers(spec).stream()
                        .anyMatch(container ->
                                container.getReadinessProbe() != null || container.getStartupProbe() != null);
    }

    /**
     * Returns the maximum time that the probes allow a running pod to become ready. The readiness probe starts only
     * after the startup probe succeeds.
     */
    public static Duration computeStartupTimeout(PodSpec spec) {
        long maxSeconds = 0;
        for (Container container : PodResourceCalculator.listLongRunningContainers(spec)) {
            maxSeconds = Math.max(
                    maxSeconds,
                    computeMaxProbeSeconds(container.getStartupProbe())
                            + computeMaxProbeSeconds(container.getReadinessProbe()));
        }
        return Duration.ofSeconds(maxSeconds);
    }

    private static PodRequirements buildRequirements(
            String namespace,
            Map<String, String> labels,
            PodSpec spec,
            VolumeLookup volumes,
            List<Toleration> extraTolerations) {
        PodAffinityConverter affinityConverter = new PodAffinityConverter(namespace, labels);
        VolumeRequirements volumeRequirements = VolumeRequirements.of(namespace, spec, volumes);
        NodeSelector nodeSelector = SelectorConverter.toNodeSelector(spec);
        if (!emptyIfNull(spec.getNodeName()).isEmpty()) {
            nodeSelector = nodeSelector.and(
                    NodeSelector.allOf(Requirement.ofValue(Requirement.NODE_NAME, spec.getNodeName())));
        }
        return new PodRequirements(
                namespace,
                labels,
                PodResourceCalculator.computeRequests(spec),
                PodResourceCalculator.computeMemoryLimit(spec),
                PodResourceCalculator.listHostPorts(spec),
                nodeSelector,
                volumeRequirements.selector(),
                Stream.concat(convertTolerations(spec), extraTolerations.stream())
                        .toList(),
                affinityConverter.convertAffinity(spec),
                affinityConverter.convertTaskAntiAffinity(spec),
                listNonNull(spec.getTopologySpreadConstraints()).stream()
                        .filter(spread -> !SCHEDULE_ANYWAY.equals(spread.getWhenUnsatisfiable()))
                        .map(affinityConverter::convertTopologySpread)
                        .toList(),
                volumeRequirements.schedulerOnlyFeature() != null
                        ? volumeRequirements.schedulerOnlyFeature()
                        : findSchedulerOnlyFeature(spec));
    }

    private static @Nullable String findSchedulerOnlyFeature(PodSpec spec) {
        if (!listNonNull(spec.getResourceClaims()).isEmpty()) return "a resource claim";
        if (!listNonNull(spec.getSchedulingGates()).isEmpty()) return "a scheduling gate";
        if (spec.getSchedulingGroup() != null) return "a scheduling group";

        String scheduler = emptyIfNull(spec.getSchedulerName());
        return DEFAULT_SCHEDULER_NAMES.contains(scheduler) ? null : "a custom scheduler (" + scheduler + ")";
    }

    /** Skips tolerations with an unknown operator, so they match no taint. */
    private static Stream<Toleration> convertTolerations(PodSpec spec) {
        return listNonNull(spec.getTolerations()).stream()
                .filter(toleration -> Set.of("", "Equal", "Exists").contains(emptyIfNull(toleration.getOperator())))
                .map(toleration -> new Toleration(
                        emptyIfNull(toleration.getKey()),
                        "Exists".equals(toleration.getOperator()) ? null : emptyIfNull(toleration.getValue()),
                        emptyIfNull(toleration.getEffect())));
    }

    private static Toleration createConditionToleration(String condition, String effect) {
        return new Toleration("node.kubernetes.io/" + condition, null, effect);
    }

    /**
     * Returns the time for {@code failureThreshold - 1} failures plus {@code successThreshold} successes, capped so
     * that adding it to an Instant cannot overflow.
     */
    private static long computeMaxProbeSeconds(@Nullable Probe probe) {
        if (probe == null) return 0;
        long attempts = getPositiveOrDefault(probe.getFailureThreshold(), 3)
                + getPositiveOrDefault(probe.getSuccessThreshold(), 1)
                - 1;
        long secondsPerAttempt = Math.max(
                getPositiveOrDefault(probe.getPeriodSeconds(), 10), getPositiveOrDefault(probe.getTimeoutSeconds(), 1));
        return getPositiveOrDefault(probe.getInitialDelaySeconds(), 0)
                + Math.min(attempts * secondsPerAttempt, Integer.MAX_VALUE);
    }

    private static long getPositiveOrDefault(@Nullable Integer value, int defaultValue) {
        return value == null || value <= 0 ? defaultValue : value;
    }
}
