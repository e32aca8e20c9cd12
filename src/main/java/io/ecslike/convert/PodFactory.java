package io.ecslike.convert;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.ecslike.api.ApiConstants;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceSpec;
import io.ecslike.model.BindingState;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeProvider;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Requirement;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.model.WorkloadKind;
import io.ecslike.plan.Action;
import io.ecslike.plan.DaemonService;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.podtemplate.PodTemplateRenderer;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotRules;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Creates the pods of one revision of a service. The metadata and scheduling fields added here do not affect the
 * revision hash.
 */
public final class PodFactory {
    private static final String SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    private static final String DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
    /** AKS taints every spot node, so tasks need this toleration to run on one. */
    private static final Toleration AKS_SPOT_TOLERATION = new Toleration(
            "NoSchedule", NodeProvider.AKS.getSpotLabel(), "Equal", null, NodeProvider.AKS.getSpotValue());

    private final WorkloadId workloadId;
    private final ServiceSpec spec;

    private final String revisionHash;
    private final Map<String, String> labels = new TreeMap<>();
    private final Map<String, String> annotations = new TreeMap<>();
    private final PodTemplateSpec template;

    /** Throws {@link InvalidSpecException} if {@code revision} cannot be rendered as a pod template. */
    public PodFactory(EcsLikeService resource, Revision revision, EffectiveRules rules) {
        workloadId = getWorkloadId(resource);
        spec = resource.getSpec();

        revisionHash = revision.getHash();
        template = PodTemplateRenderer.renderTemplate(revision, spec.gracePeriod());
        if (template.getMetadata() == null) template.setMetadata(new ObjectMeta());
        labels.putAll(NullSafeFields.emptyMapIfNull(template.getMetadata().getLabels()));
        labels.put(MetadataKeys.SERVICE, workloadId.name());
        labels.put(MetadataKeys.REVISION, revisionHash);
        // Without this annotation, cluster-autoscaler never removes a node that runs a pod owned by an unknown
        // controller.
        if (!spec.isDaemon()) annotations.put(SAFE_TO_EVICT, "true");
        annotations.putAll(NullSafeFields.emptyMapIfNull(template.getMetadata().getAnnotations()));
        if (rules.findEnabledSpotRules() != null) {
            template.setSpec(new PodSpecBuilder(template.getSpec())
                    .addToTolerations(AKS_SPOT_TOLERATION)
                    .build());
        }
    }

    /** Supplies defaults for the namespace and UID, which a resource loaded from a file may lack. */
    public static WorkloadId getWorkloadId(EcsLikeService resource) {
        ObjectMeta metadata = resource.getMetadata();
        String namespace = PodConverter.getNamespace(metadata);
        return WorkloadId.ofService(
                namespace,
                metadata.getName(),
                requireNonNullElse(metadata.getUid(), namespace + "/" + metadata.getName()));
    }

    public static OwnerReference createOwnerReference(WorkloadId workloadId) {
        return new OwnerReference(
                ApiConstants.GROUP + "/" + ApiConstants.VERSION,
                true,
                true,
                WorkloadKind.SERVICE.resourceKind(),
                workloadId.name(),
                workloadId.uid());
    }

    /** Converts {@code resource} to the planner's input model. */
    public static Workload toWorkload(
            EcsLikeService resource,
            EffectiveRules rules,
            Function<String, SpotPrices> pricesByMarket,
            String revision,
            Map<String, RevisionTemplate> templates) {
        ServiceSpec spec = resource.getSpec();
        if (spec.isDaemon()) {
            return new DaemonService(getWorkloadId(resource), rules, spec.progressDeadline(), revision, templates);
        }
        SpotRules spot = rules.findEnabledSpotRules();
        SpotPrices prices = spot == null ? SpotPrices.NONE : pricesByMarket.apply(spot.market());
        return new ReplicaService(
                getWorkloadId(resource),
                spec.desiredCountOrDefault(),
                rules,
                prices,
                spec.progressDeadline(),
                revision,
                templates);
    }

    public static PodInfo.OwnerKind getPodOwnerKind(EcsLikeService resource) {
        return resource.getSpec().isDaemon() ? PodInfo.OwnerKind.DAEMON : PodInfo.OwnerKind.REPLICA;
    }

    /** All inputs of a factory and its template other than the revision. A cached factory is valid while they are equal. */
    public record Inputs(
            Duration gracePeriod,
            Duration minReadyWithHealthCheck,
            Duration minReadyWithoutHealthCheck,
            boolean usesSpot) {
        public static Inputs of(ServiceSpec spec, EffectiveRules rules) {
            return new Inputs(
                    spec.gracePeriod(),
                    spec.resolveMinReadyDuration(true),
                    spec.resolveMinReadyDuration(false),
                    rules.findEnabledSpotRules() != null);
        }
    }

    public WorkloadKey getWorkloadKey() {
        return workloadId.key();
    }

    public String getRevisionHash() {
        return revisionHash;
    }

    /**
     * Returns the template's scheduling preferences, which are ignored: the strategy chain selects the node, and
     * kube-scheduler sees only a pinned node.
     */
    public List<String> listIgnoredPreferences() {
        return PodRequirementsConverter.listIgnoredPreferences(template.getSpec());
    }

    /** Creates an unbound pod for a dry run. */
    public Pod createDryRunPod() {
        return buildPod(workloadId.getPodNamePrefix(revisionHash) + "sample", template.getSpec());
    }

    /**
     * Builds the planner's revision template from the result of {@link #createDryRunPod}, after admission if a dry run was
     * possible.
     */
    public RevisionTemplate buildRevisionTemplate(Pod admittedPod, VolumeLookup volumes) {
        PodSpec admittedSpec = admittedPod.getSpec();
        PodRequirements requirements;
        try {
            requirements = spec.isDaemon()
                    ? PodRequirementsConverter.toDaemonSetInfo(createDaemonSet(NodeSelector.ANY))
                            .requirements()
                    : PodRequirementsConverter.of(
                            workloadId.namespace(), admittedPod.getMetadata().getLabels(), admittedSpec, volumes);
        } catch (IllegalArgumentException e) {
            throw new InvalidSpecException("spec.podTemplate", String.valueOf(e.getMessage()));
        }
        Duration startupTimeout =
                Comparators.max(spec.gracePeriod(), PodRequirementsConverter.computeStartupTimeout(admittedSpec));
        return new RevisionTemplate(
                revisionHash,
                requirements,
                spec.resolveMinReadyDuration(PodRequirementsConverter.hasHealthCheck(admittedSpec)),
                startupTimeout);
    }

    public Pod createPod(Action.CreatePod action) {
        TaskInfo task = action.pod().asTask();
        String nodeName = action.pod().node();
        PodSpecBuilder specBuilder = new PodSpecBuilder(template.getSpec());
        if (task.flags().contains(TaskInfo.MetadataFlag.DISTINCT)) addDistinctInstanceAntiAffinity(specBuilder);
        Pod pod = buildPod(action.pod().name(), specBuilder.build());
        SelectorConverter.addRequiredNodeAffinity(pod.getSpec(), action.affinity());
        Map<String, String> podAnnotations = pod.getMetadata().getAnnotations();
        if (action.pod().getBinding() == BindingState.PINNED) {
            SelectorConverter.addRequiredNodeAffinity(
                    pod.getSpec(),
                    NodeSelector.allOf(Requirement.ofValue(Requirement.NODE_NAME, requireNonNull(nodeName))));
            podAnnotations.put(MetadataKeys.PINNED_TO, nodeName);
        } else {
            pod.getSpec().setSchedulerName(MetadataKeys.SCHEDULER_NAME);
            pod.getSpec().setNodeName(nodeName);
        }
        if (task.capacityRequest() != null) {
            podAnnotations.put(
                    MetadataKeys.CAPACITY_REQUEST, task.capacityRequest().key());
        }
        if (task.moveSource() != null) {
            podAnnotations.put(MetadataKeys.REPLACES, task.moveSource().uid());
            podAnnotations.put(MetadataKeys.MOVE_REASON, task.moveSource().reason());
        }
        pod.getMetadata().getLabels().putAll(Maps.filterValues(buildTaskLabels(task), Objects::nonNull));
        return pod;
    }

    /** Returns the operator's labels for {@code task}. A null value means that the label must be absent. */
    public static Map<String, @Nullable String> buildTaskLabels(TaskInfo task) {
        Map<String, @Nullable String> labels = new TreeMap<>();
        labels.put(MetadataKeys.SERVICE, task.service());
        labels.put(MetadataKeys.REVISION, task.revision());
        labels.put(MetadataKeys.WAITING, task.flags().contains(TaskInfo.MetadataFlag.WAITING) ? "true" : null);
        labels.put(
                MetadataKeys.DISTINCT, task.flags().contains(TaskInfo.MetadataFlag.DISTINCT) ? task.service() : null);
        return labels;
    }

    /**
     * Returns the annotations that stop cluster-autoscaler and Karpenter from evicting a protected task, or their
     * original values if {@code guarded} is false.
     */
    public static Map<String, @Nullable String> buildProtectionAnnotations(
            boolean guarded, @Nullable PodFactory podFactory) {
        Map<String, String> originalAnnotations =
                podFactory == null ? Map.of(SAFE_TO_EVICT, "true") : podFactory.annotations;
        Map<String, @Nullable String> protectionAnnotations = new TreeMap<>();
        protectionAnnotations.put(MetadataKeys.PROTECTION_APPLIED, guarded ? "true" : null);
        protectionAnnotations.put(SAFE_TO_EVICT, guarded ? "false" : originalAnnotations.get(SAFE_TO_EVICT));
        protectionAnnotations.put(DO_NOT_DISRUPT, guarded ? "true" : originalAnnotations.get(DO_NOT_DISRUPT));
        return protectionAnnotations;
    }

    public DaemonSet createDaemonSet(NodeSelector nodeSelector) {
        PodSpec podSpec = new PodSpecBuilder(template.getSpec()).build();
        SelectorConverter.addRequiredNodeAffinity(podSpec, nodeSelector);
        return new DaemonSetBuilder()
                .withNewMetadata()
                .withNamespace(workloadId.namespace())
                .withName(workloadId.name())
                .addToLabels(MetadataKeys.SERVICE, workloadId.name())
                .withOwnerReferences(createOwnerReference(workloadId))
                .endMetadata()
                .withNewSpec()
                .withNewSelector()
                .addToMatchLabels(MetadataKeys.SERVICE, workloadId.name())
                .endSelector()
                .withNewUpdateStrategy()
                .withType("OnDelete")
                .endUpdateStrategy()
                .withRevisionHistoryLimit(1)
                .withTemplate(new PodTemplateSpec(createMetadataBuilder().build(), podSpec))
                .endSpec()
                .build();
    }

    private Pod buildPod(String name, PodSpec podSpec) {
        ObjectMeta metadata = createMetadataBuilder()
                .withNamespace(workloadId.namespace())
                .withName(name)
                .withOwnerReferences(createOwnerReference(workloadId))
                .build();
        return new Pod("v1", "Pod", metadata, podSpec, null);
    }

    private ObjectMetaBuilder createMetadataBuilder() {
        return new ObjectMetaBuilder()
                .withLabels(labels)
                .withAnnotations(annotations)
                .withFinalizers(template.getMetadata().getFinalizers());
    }

    /**
     * Pod anti-affinity is immutable, so the term selects a label that can be removed when the distinctInstance
     * constraint is removed.
     */
    private void addDistinctInstanceAntiAffinity(PodSpecBuilder specBuilder) {
        specBuilder
                .editOrNewAffinity()
                .editOrNewPodAntiAffinity()
                .addNewRequiredDuringSchedulingIgnoredDuringExecution()
                .withTopologyKey(NodeProperties.HOSTNAME_LABEL)
                .withNewLabelSelector()
                .addToMatchLabels(MetadataKeys.DISTINCT, workloadId.name())
                .endLabelSelector()
                .endRequiredDuringSchedulingIgnoredDuringExecution()
                .endPodAntiAffinity()
                .endAffinity();
    }
}
