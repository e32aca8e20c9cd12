package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.listNonNull;

import com.google.common.base.Splitter;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The node requirements imposed by a pod's volumes.
 *
 * @param selector the nodes to which all bound volumes can be attached
 * @param schedulerOnlyFeature a description of the first volume that only kube-scheduler can check, or null if there is none
 */
record VolumeRequirements(NodeSelector selector, @Nullable String schedulerOnlyFeature) {
    private static final VolumeRequirements NONE = new VolumeRequirements(NodeSelector.ANY, null);

    static VolumeRequirements of(String namespace, PodSpec spec, VolumeLookup volumes) {
        VolumeRequirements combined = NONE;
        for (Volume volume : listNonNull(spec.getVolumes())) {
            VolumeRequirements volumeRequirements = convertVolume(namespace, volume, volumes);
            combined = new VolumeRequirements(
                    combined.selector.and(volumeRequirements.selector),
                    combined.schedulerOnlyFeature != null
                            ? combined.schedulerOnlyFeature
                            : volumeRequirements.schedulerOnlyFeature);
        }
        return combined;
    }

    private static VolumeRequirements convertVolume(String namespace, Volume volume, VolumeLookup volumes) {
        if (volume.getEphemeral() != null) return createSchedulerOnly("an ephemeral volume claim", volume.getName());
        if (isInlineDisk(volume)) return createSchedulerOnly("an attached disk", volume.getName());
        if (volume.getPersistentVolumeClaim() == null) return NONE;

        String name = emptyIfNull(volume.getPersistentVolumeClaim().getClaimName());
        PersistentVolumeClaim claim = name.isEmpty() ? null : volumes.findClaim(namespace, name);
        if (claim == null) return createSchedulerOnly("a missing volume claim", name);
        if (claim.getMetadata() != null && claim.isMarkedForDeletion()) {
            return createSchedulerOnly("a volume claim that is being deleted", name);
        }
        PersistentVolume boundVolume =
                isBound(claim) ? volumes.findVolume(claim.getSpec().getVolumeName()) : null;
        if (boundVolume == null || boundVolume.getSpec() == null) {
            return createSchedulerOnly("an unbound volume claim", name);
        }

        String schedulerOnlyFeature = null;
        if (listNonNull(claim.getSpec().getAccessModes()).contains("ReadWriteOncePod")) {
            schedulerOnlyFeature = formatFeature("a ReadWriteOncePod volume claim", name);
        } else if (countsTowardAttachLimit(boundVolume.getSpec())) {
            schedulerOnlyFeature = formatFeature("a volume that counts toward a node's attach limit", name);
        }
        var affinity = boundVolume.getSpec().getNodeAffinity();
        return new VolumeRequirements(
                SelectorConverter.convertNodeSelectorTerms(affinity == null ? null : affinity.getRequired())
                        .and(buildTopologySelector(boundVolume, "zone"))
                        .and(buildTopologySelector(boundVolume, "region")),
                schedulerOnlyFeature);
    }

    private static boolean isBound(PersistentVolumeClaim claim) {
        return claim.getSpec() != null
                && !emptyIfNull(claim.getSpec().getVolumeName()).isEmpty()
                && claim.getStatus() != null
                && "Bound".equals(claim.getStatus().getPhase());
    }

    /** Older volumes declare their topology with a label. Nodes without that label are not restricted. */
    private static NodeSelector buildTopologySelector(PersistentVolume volume, String topologyLevel) {
        Map<String, String> labels = NullSafeFields.emptyMapIfNull(
                volume.getMetadata() == null ? null : volume.getMetadata().getLabels());
        String key = "topology.kubernetes.io/" + topologyLevel;
        String labelValue = labels.getOrDefault(key, labels.get("failure-domain.beta.kubernetes.io/" + topologyLevel));
        if (labelValue == null) return NodeSelector.ANY;
        return NodeSelector.allOf(new Requirement(
                        key, Requirement.Operator.IN, Splitter.on("__").splitToList(labelValue)))
                .or(NodeSelector.allOf(new Requirement(key, Requirement.Operator.DOES_NOT_EXIST, List.of())));
    }

    /** Any CSI driver may have an attach limit, which only kube-scheduler reads. In-tree disk types are migrated to CSI drivers. */
    private static boolean countsTowardAttachLimit(PersistentVolumeSpec volume) {
        return Stream.of(
                        volume.getCsi(),
                        volume.getAwsElasticBlockStore(),
                        volume.getGcePersistentDisk(),
                        volume.getAzureDisk(),
                        volume.getCinder(),
                        volume.getVsphereVolume(),
                        volume.getPortworxVolume())
                .anyMatch(Objects::nonNull);
    }

    /** Inline disk volumes either count toward attach limits or cannot be shared by two pods on a node. */
    private static boolean isInlineDisk(Volume volume) {
        return Stream.of(
                        volume.getAwsElasticBlockStore(),
                        volume.getGcePersistentDisk(),
                        volume.getAzureDisk(),
                        volume.getCinder(),
                        volume.getVsphereVolume(),
                        volume.getPortworxVolume(),
                        volume.getIscsi(),
                        volume.getRbd())
                .anyMatch(Objects::nonNull);
    }

    private static VolumeRequirements createSchedulerOnly(String description, String name) {
        return new VolumeRequirements(NodeSelector.ANY, formatFeature(description, name));
    }

    private static String formatFeature(String description, String name) {
        return description + " (" + name + ")";
    }
}
