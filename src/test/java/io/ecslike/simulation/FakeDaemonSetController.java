package io.ecslike.simulation;

import io.ecslike.model.BindingState;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Simulates the Kubernetes DaemonSet controller with the OnDelete update strategy. */
final class FakeDaemonSetController {
    /** Keyed by service name. */
    final Map<String, DaemonSet> daemonSetsByService = new TreeMap<>();

    private final FakeCluster cluster;
    private final VirtualClock clock;
    private final FakeCluster.Watcher watcher;
    private boolean syncScheduled;
    private int createdPodCount;

    record DaemonSet(WorkloadId owner, String revision, DaemonSetInfo info) {}

    FakeDaemonSetController(FakeCluster cluster, VirtualClock clock, FakeCluster.Watcher watcher) {
        this.cluster = cluster;
        this.clock = clock;
        this.watcher = watcher;
    }

    void putDaemonSet(WorkloadId owner, String revision, PodRequirements requirements) {
        DaemonSet updated = new DaemonSet(owner, revision, new DaemonSetInfo("set-of-" + owner.uid(), requirements));

        daemonSetsByService.put(owner.name(), updated);
        watcher.onDaemonSetChanged(updated, true);
        scheduleSync(200);
    }

    /** Returns the UID of the deleted DaemonSet, or null if {@code owner} has none. */
    String deleteDaemonSet(WorkloadId owner) {
        DaemonSet daemonSet = daemonSetsByService.get(owner.name());
        if (daemonSet == null || !daemonSet.owner.equals(owner)) return null;
        watcher.onDaemonSetChanged(daemonSetsByService.remove(owner.name()), false);
        return daemonSet.info.uid();
    }

    void scheduleSync(long delayMillis) {
        if (daemonSetsByService.isEmpty() || syncScheduled) return;
        syncScheduled = true;
        clock.scheduleAfter(delayMillis, () -> {
            syncScheduled = false;
            daemonSetsByService.values().forEach(this::syncDaemonSet);
        });
    }

    private void syncDaemonSet(DaemonSet daemonSet) {
        PodRequirements requirements = daemonSet.info.requirements();
        Set<String> occupiedNodes = new HashSet<>();
        for (PodInfo pod : cluster.listPodsOwnedBy(daemonSet.info.uid())) {
            occupiedNodes.add(pod.node());
            NodeProperties node = cluster.nodes.get(pod.node());
            if (pod.isTerminated()
                    || node == null
                    || !requirements.nodeSelector().matches(node)) {
                cluster.deletePod(pod);
            }
        }
        for (NodeProperties node : cluster.nodes.values()) {
            if (occupiedNodes.contains(node.name())
                    || !node.isReady()
                    || !ReferenceFilter.matchesSelectorAndTaints(requirements, node)) {
                continue;
            }
            if (!cluster.createPod(buildPod(daemonSet, node)).isSuccess()) scheduleSync(5000);
        }
    }

    private PodInfo buildPod(DaemonSet daemonSet, NodeProperties node) {
        PodRequirements requirements = daemonSet.info.requirements();
        String service = daemonSet.owner.name();
        TaskInfo task = new TaskInfo(service, daemonSet.revision, Set.of(), null, null, null, null);
        return new PodInfo(
                "default",
                service + "-daemon" + createdPodCount++,
                "",
                node.name(),
                requirements.labels(),
                PodInfo.Reservation.of(requirements),
                PodInfo.OwnerKind.DAEMON,
                daemonSet.info.uid(),
                null,
                new PodLifecycle(clock.instant(), BindingState.PINNED, RuntimeStatus.INITIAL),
                task);
    }
}
