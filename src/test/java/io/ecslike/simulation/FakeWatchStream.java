package io.ecslike.simulation;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.reconcile.ReconcileQueue;
import io.ecslike.reconcile.SchedulerCache;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/**
 * Simulates the watches from the cluster to the scheduler cache. Each watch preserves order, but may lag and may
 * coalesce undelivered events.
 */
final class FakeWatchStream implements FakeCluster.Watcher {
    /** The nodes as last delivered to the operator. */
    final Map<String, NodeProperties> observedNodes = new HashMap<>();

    int maxLagMillis = 5;
    boolean coalescesEvents;

    private final VirtualClock clock;
    private final Random random;
    private final Deque<QueuedWatchEvent<NodeProperties>> nodeEvents = new ArrayDeque<>();
    private final Deque<QueuedWatchEvent<PodInfo>> podEvents = new ArrayDeque<>();
    private final Deque<Runnable> daemonSetEvents = new ArrayDeque<>();
    private final Set<String> observedDaemonSetUids = new HashSet<>();
    private SchedulerCache schedulerCache;
    private ReconcileQueue reconcileQueue;

    private record QueuedWatchEvent<T>(String name, T value) {}

    FakeWatchStream(VirtualClock clock, Random random) {
        this.clock = clock;
        this.random = random;
    }

    /** Simulates a list at startup or after an expired watch. Pending events are discarded. */
    void relist(SimulatedOperator operator, FakeCluster cluster) {
        schedulerCache = operator.schedulerCache;
        reconcileQueue = operator;
        daemonSetEvents.clear();
        Set<String> unlistedUids = new TreeSet<>(observedDaemonSetUids);
        for (FakeDaemonSetController.DaemonSet daemonSet : cluster.daemonSetController.daemonSetsByService.values()) {
            unlistedUids.remove(daemonSet.info().uid());
            deliverDaemonSetEvent(daemonSet, true);
        }
        unlistedUids.forEach(schedulerCache::deleteDaemonSet);
        if (observedDaemonSetUids.removeAll(unlistedUids)) reconcileQueue.enqueueAll();
        nodeEvents.clear();
        podEvents.clear();
        observedNodes.clear();
        observedNodes.putAll(cluster.nodes);
        cluster.nodes.values().forEach(schedulerCache::updateNode);
        schedulerCache.retainNodes(cluster.nodes::containsKey);
        cluster.pods.values().forEach(schedulerCache::updatePod);
        schedulerCache.retainPods(key -> cluster.pods.containsKey(key.substring("default/".length())));
    }

    boolean hasPendingPodEvents() {
        return !podEvents.isEmpty();
    }

    boolean hasPendingPodEvent(String podName) {
        return podEvents.stream().anyMatch(event -> event.name.equals(podName));
    }

    /** Returns whether an undelivered event makes a pod that is not in {@code excludedPodNames} unavailable. */
    boolean hasPendingAvailabilityLoss(Set<String> excludedPodNames) {
        return podEvents.stream()
                .filter(event -> !excludedPodNames.contains(event.name))
                .map(QueuedWatchEvent::value)
                .anyMatch(pod -> pod == null
                        || !pod.isActive()
                        || (pod.task() != null
                                && !pod.isReady()
                                && pod.getStatus().runningSince() != null));
    }

    @Override
    public void onNodeChanged(String name, NodeProperties node) {
        nodeEvents.add(new QueuedWatchEvent<>(name, node));
        clock.scheduleAfter(random.nextInt(maxLagMillis), () -> {
            QueuedWatchEvent<NodeProperties> event = nodeEvents.poll();
            if (event == null) return;
            observedNodes.compute(event.name, (_, oldNode) -> event.value);
            if (event.value == null) schedulerCache.deleteNode(event.name);
            else schedulerCache.updateNode(event.value);
        });
    }

    @Override
    public void onDaemonSetChanged(FakeDaemonSetController.DaemonSet daemonSet, boolean exists) {
        daemonSetEvents.add(() -> deliverDaemonSetEvent(daemonSet, exists));
        clock.scheduleAfter(random.nextInt(maxLagMillis), () -> {
            if (!daemonSetEvents.isEmpty()) daemonSetEvents.remove().run();
        });
    }

    private void deliverDaemonSetEvent(FakeDaemonSetController.DaemonSet daemonSet, boolean exists) {
        observedDaemonSetUids.add(daemonSet.info().uid());
        if (exists) schedulerCache.updateDaemonSet(daemonSet.info());
        else schedulerCache.deleteDaemonSet(daemonSet.info().uid());
        reconcileQueue.enqueue(daemonSet.owner().key());
    }

    @Override
    public void onPodChanged(String name, PodInfo pod) {
        // Deletions are always delivered, but the first of two consecutive updates may be dropped.
        QueuedWatchEvent<PodInfo> lastEvent = podEvents.peekLast();
        if (coalescesEvents
                && pod != null
                && lastEvent != null
                && lastEvent.value != null
                && lastEvent.value.uid().equals(pod.uid())) {
            podEvents.removeLast();
        }
        podEvents.add(new QueuedWatchEvent<>(name, pod));
        clock.scheduleAfter(random.nextInt(maxLagMillis), () -> {
            QueuedWatchEvent<PodInfo> event = podEvents.poll();
            if (event == null) return;
            if (event.value == null) schedulerCache.deletePod(PodInfo.buildKey("default", event.name));
            else schedulerCache.updatePod(event.value);
        });
    }
}
