package io.ecslike.convert;

import static com.google.common.base.Strings.emptyToNull;
import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.intern;
import static io.ecslike.validation.NullSafeFields.internString;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.ecslike.model.BindingState;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodInfo.OwnerKind;
import io.ecslike.model.PodInfo.Reservation;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.Requirement;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.TaskInfo.MetadataFlag;
import io.ecslike.model.WorkloadKind;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Converts a Kubernetes pod to a compact {@link PodInfo}. Equal values are interned, so pods of one template share
 * them.
 */
public final class PodConverter {
    private static final String MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

    /**
     * Matches scheduler messages about claims. A missing or unbound claim blocks every node, and recreating the pod
     * would delete an ephemeral claim.
     */
    private static final Pattern PENDING_CLAIM_PATTERN = Pattern.compile("(?i)persistentvolumeclaim|resourceclaim");

    private final ObjectMeta metadata;
    private final PodSpec spec;
    private final PodStatus status;
    private final Map<String, String> labels;
    private final Map<String, String> annotations;
    private final OwnerReference controller;
    private final OwnerKind ownerKind;

    private PodConverter(Pod pod) {
        metadata = requireNonNullElseGet(pod.getMetadata(), ObjectMeta::new);
        spec = requireNonNullElseGet(pod.getSpec(), PodSpec::new);
        status = requireNonNullElseGet(pod.getStatus(), PodStatus::new);
        labels = NullSafeFields.internLabels(metadata.getLabels());
        annotations = NullSafeFields.emptyMapIfNull(metadata.getAnnotations());
        controller = getControllerReference(metadata);
        ownerKind = getOwnerKind(controller, annotations);
    }

    /** Returns null if the pod is not a task and reserves no resources, because it has terminated or has no node. */
    public static @Nullable PodInfo of(Pod pod) {
        return new PodConverter(pod).toPodInfo();
    }

    static String getNamespace(ObjectMeta metadata) {
        return requireNonNullElse(emptyToNull(metadata.getNamespace()), "default");
    }

    private @Nullable PodInfo toPodInfo() {
        boolean isTask = ownerKind == OwnerKind.REPLICA
                || (ownerKind == OwnerKind.DAEMON
                        && labels.containsKey(MetadataKeys.SERVICE)
                        && labels.containsKey(MetadataKeys.REVISION));
        String nodeName = emptyToNull(spec.getNodeName());
        if (nodeName == null) nodeName = emptyToNull(status.getNominatedNodeName());
        if (nodeName == null && isTask) nodeName = findPinnedNode();
        if (!isTask && (nodeName == null || PodStatusConverter.isTerminated(status))) return null;

        String namespace = intern(getNamespace(metadata));
        PodAffinityConverter affinityConverter = new PodAffinityConverter(namespace, Map.of());
        Reservation reservation = new Reservation(
                PodResourceCalculator.computeRequests(spec, status),
                PodResourceCalculator.listHostPorts(spec),
                isTask ? affinityConverter.convertTaskAntiAffinity(spec) : affinityConverter.convertAntiAffinity(spec));
        PodLifecycle lifecycle = isTask ? toLifecycle() : PodLifecycle.UNTRACKED;
        return new PodInfo(
                namespace,
                emptyIfNull(metadata.getName()),
                emptyIfNull(metadata.getUid()),
                nodeName == null ? null : intern(nodeName),
                labels,
                intern(reservation),
                ownerKind,
                internString(controller.getUid()),
                NullSafeFields.parseTimestamp(metadata.getDeletionTimestamp()),
                lifecycle,
                isTask ? toTaskInfo(lifecycle.binding()) : null);
    }

    private PodLifecycle toLifecycle() {
        Instant createdAt = NullSafeFields.parseTimestamp(metadata.getCreationTimestamp(), Instant.EPOCH);
        return new PodLifecycle(createdAt, getBindingState(), PodStatusConverter.of(status, createdAt));
    }

    private TaskInfo toTaskInfo(BindingState binding) {
        String protectedUntil = annotations.get(MetadataKeys.PROTECTED_UNTIL);
        String replacedUid = emptyToNull(annotations.get(MetadataKeys.REPLACES));
        return new TaskInfo(
                internString(ownerKind == OwnerKind.REPLICA ? controller.getName() : labels.get(MetadataKeys.SERVICE)),
                emptyIfNull(labels.get(MetadataKeys.REVISION)),
                getMetadataFlags(binding),
                protectedUntil == null ? null : NullSafeFields.parseTimestamp(protectedUntil, Instant.MAX),
                NullSafeFields.parseTimestamp(annotations.get(MetadataKeys.EVICTION_REQUESTED_AT)),
                replacedUid == null
                        ? null
                        : new TaskInfo.MoveSource(replacedUid, internString(annotations.get(MetadataKeys.MOVE_REASON))),
                binding == BindingState.WAITING
                        ? intern(new TaskInfo.CapacityRequest(
                                emptyIfNull(annotations.get(MetadataKeys.CAPACITY_REQUEST)),
                                SelectorConverter.toNodeSelector(spec)))
                        : null);
    }

    private BindingState getBindingState() {
        if (!emptyIfNull(spec.getNodeName()).isEmpty()) return BindingState.BOUND;
        if (findPinnedNode() == null) return BindingState.WAITING;
        var unschedulable = PodStatusConverter.findUnschedulableCondition(status);
        boolean pinRejected = unschedulable != null
                && emptyIfNull(status.getNominatedNodeName()).isEmpty()
                && !PENDING_CLAIM_PATTERN
                        .matcher(emptyIfNull(unschedulable.getMessage()))
                        .find();
        return pinRejected ? BindingState.PIN_REJECTED : BindingState.PINNED;
    }

    /**
     * Returns the node that an unbound task is pinned to, or null. The DaemonSet controller sets it in the pod's node
     * affinity.
     */
    private @Nullable String findPinnedNode() {
        if (ownerKind == OwnerKind.REPLICA) return emptyToNull(annotations.get(MetadataKeys.PINNED_TO));
        return SelectorConverter.toNodeSelector(spec).terms().stream()
                .flatMap(List::stream)
                .filter(requirement -> requirement.key().equals(Requirement.NODE_NAME)
                        && requirement.operator() == Requirement.Operator.IN)
                .flatMap(requirement -> requirement.values().stream())
                .findFirst()
                .orElse(null);
    }

    private Set<MetadataFlag> getMetadataFlags(BindingState binding) {
        Set<MetadataFlag> flags = EnumSet.noneOf(MetadataFlag.class);
        if (labels.containsKey(MetadataKeys.WAITING)) flags.add(MetadataFlag.WAITING);
        if (labels.containsKey(MetadataKeys.DISTINCT)) flags.add(MetadataFlag.DISTINCT);
        if (annotations.containsKey(MetadataKeys.PROTECTION_APPLIED)) flags.add(MetadataFlag.PROTECTED);
        if (binding == BindingState.WAITING && PodStatusConverter.findUnschedulableCondition(status) != null) {
            flags.add(MetadataFlag.UNSCHEDULABLE);
        }
        return flags.isEmpty() ? Set.of() : intern(Set.copyOf(flags));
    }

    private static OwnerReference getControllerReference(ObjectMeta metadata) {
        for (OwnerReference owner : NullSafeFields.listNonNull(metadata.getOwnerReferences())) {
            if (Boolean.TRUE.equals(owner.getController())) return owner;
        }
        return new OwnerReference();
    }

    private static OwnerKind getOwnerKind(OwnerReference controller, Map<String, String> annotations) {
        String apiVersion = emptyIfNull(controller.getApiVersion());
        if (WorkloadKind.SERVICE.resourceKind().equals(controller.getKind())
                && apiVersion.startsWith(MetadataKeys.PREFIX)) {
            return OwnerKind.REPLICA;
        }
        if ("DaemonSet".equals(controller.getKind()) && apiVersion.startsWith("apps/")) return OwnerKind.DAEMON;
        return annotations.containsKey(MIRROR_ANNOTATION) ? OwnerKind.MIRROR : OwnerKind.OTHER;
    }
}
