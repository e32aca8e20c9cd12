package io.ecslike.state;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One node with its pods, its reservations for DaemonSet pods that do not exist yet, and its free resources. */
public final class NodeInfo {
    /** Limits how long resources are reserved for a DaemonSet whose pods are blocked by a quota or a webhook. */
    private static final Duration DAEMON_RESERVATION_TIMEOUT = Duration.ofMinutes(2);

    private final String name;
    private final List<PodInfo> pods = new ArrayList<>();
    private @Nullable NodeProperties node;
    private boolean exists;
    private List<DaemonSetInfo> pendingDaemonSets = List.of();
    /** Keyed by the UIDs of the DaemonSets that have no pod on this node. */
    private Map<String, Instant> pendingSinceByUid = Map.of();

    private Set<String> expiredDaemonSetUids = Set.of();
    private Resources free = Resources.NONE;

    NodeInfo(String name) {
        this.name = name;
    }

    public String getName() {
        return name;
    }

    /**
     * After the node is deleted, returns its last properties, because a queueing hint may still reference this object.
     */
    public NodeProperties getNode() {
        return requireNonNull(node, name);
    }

    /** Includes terminating pods, which reserve their resources until they are deleted. */
    public List<PodInfo> getPods() {
        return Collections.unmodifiableList(pods);
    }

    public List<DaemonSetInfo> getPendingDaemonSets() {
        return pendingDaemonSets;
    }

    /** Negative if other schedulers have overcommitted the node. */
    public Resources getFreeResources() {
        return free;
    }

    public int getFreePodSlots() {
        return getNode().maxPods() - pods.size() - pendingDaemonSets.size();
    }

    /** Returns the resources that will be free once the terminating pods are deleted. */
    public Resources getFreeAfterTermination() {
        Resources projectedFree = free;
        for (PodInfo pod : pods) {
            if (pod.isTerminating()) projectedFree = projectedFree.plus(getReservedResources(pod));
        }
        return projectedFree;
    }

    /** Returns the active pods that prevent removal of the node. */
    public List<PodInfo> listWorkloadPods() {
        return pods.stream().filter(pod -> pod.isWorkload() && pod.isActive()).toList();
    }

    /** False if pods reference this node before it is observed or after it is deleted. */
    boolean exists() {
        return exists;
    }

    void setNode(@Nullable NodeProperties newNode) {
        exists = newNode != null;
        if (newNode == null) return;
        node = newNode;
        free = newNode.allocatable();
        for (PodInfo pod : pods) free = free.minus(getReservedResources(pod));
        for (DaemonSetInfo daemonSet : pendingDaemonSets) {
            free = free.minus(daemonSet.requirements().requests());
        }
    }

    void addPod(PodInfo pod) {
        pods.add(pod);
        free = free.minus(getReservedResources(pod));
    }

    void removePod(PodInfo pod) {
        pods.removeIf(existing ->
                existing.name().equals(pod.name()) && existing.namespace().equals(pod.namespace()));
        free = free.plus(getReservedResources(pod));
    }

    void updateDaemonReservations(Collection<DaemonSetInfo> daemonSets) {
        List<DaemonSetInfo> missingDaemonSets =
                daemonSets.stream().filter(this::isMissingDaemonPod).toList();
        Set<String> uids = missingDaemonSets.stream().map(DaemonSetInfo::uid).collect(toSet());
        pendingSinceByUid = Map.copyOf(Maps.filterKeys(pendingSinceByUid, uids::contains));
        expiredDaemonSetUids = Set.copyOf(Sets.intersection(expiredDaemonSetUids, uids));
        reserveForDaemonSets(missingDaemonSets);
    }

    /** Returns whether any reservation was released. */
    boolean expireDaemonReservations(Instant now) {
        if (pendingDaemonSets.isEmpty() || !getNode().isReady()) return false;
        Map<String, Instant> previousPendingSince = pendingSinceByUid;
        pendingSinceByUid = pendingDaemonSets.stream()
                .collect(toMap(
                        DaemonSetInfo::uid, daemonSet -> previousPendingSince.getOrDefault(daemonSet.uid(), now)));
        Set<String> timedOutUids = Maps.filterValues(pendingSinceByUid, now.minus(DAEMON_RESERVATION_TIMEOUT)::isAfter)
                .keySet();
        if (timedOutUids.isEmpty()) return false;
        expiredDaemonSetUids = Set.copyOf(Sets.union(expiredDaemonSetUids, timedOutUids));
        reserveForDaemonSets(pendingDaemonSets);
        return true;
    }

    private void reserveForDaemonSets(List<DaemonSetInfo> missingDaemonSets) {
        for (DaemonSetInfo daemonSet : pendingDaemonSets) {
            free = free.plus(daemonSet.requirements().requests());
        }
        pendingDaemonSets = missingDaemonSets.stream()
                .filter(daemonSet -> !expiredDaemonSetUids.contains(daemonSet.uid()))
                .toList();
        for (DaemonSetInfo daemonSet : pendingDaemonSets) {
            free = free.minus(daemonSet.requirements().requests());
        }
    }

    /**
     * An unbound daemon task that exceeds the node's allocatable resources reserves nothing; otherwise it would block
     * all other pods.
     */
    private Resources getReservedResources(PodInfo pod) {
        Resources requests = pod.reservation().requests();
        boolean unbound = pod.task() != null && pod.getBinding() != BindingState.BOUND;
        return unbound && node != null && !requests.fitsIn(node.allocatable()) ? Resources.NONE : requests;
    }

    private boolean isMissingDaemonPod(DaemonSetInfo daemonSet) {
        return exists
                && daemonSet.shouldRunOn(getNode())
                && pods.stream().noneMatch(pod -> pod.ownerUid().equals(daemonSet.uid()));
    }
}
