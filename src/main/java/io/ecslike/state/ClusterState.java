package io.ecslike.state;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.ecslike.model.AffinityTerm;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * All nodes and pods, with the resources reserved on each node. Not thread-safe: node selection and reservation run
 * under one lock.
 */
public final class ClusterState {
    private final Map<String, NodeInfo> nodeInfos = new HashMap<>();
    private final Map<String, PodInfo> pods = new HashMap<>();
    private final Map<String, Map<String, PodInfo>> tasksByService = new HashMap<>();
    private final Map<AffinityTerm, Map<String, PodInfo>> podsByAntiAffinity = new HashMap<>();
    private final Map<String, PodInfo> replacementsByOriginal = new HashMap<>();
    private final Set<String> activeTaskUids = new HashSet<>();
    private final Map<String, DaemonSetInfo> daemonSets = new HashMap<>();
    private final Map<String, Map<String, String>> namespaceLabels = new HashMap<>();
    private final Map<String, Multiset<String>> labelValues = new HashMap<>();
    private @Nullable List<NodeInfo> sortedNodeInfos;
    private int nodeCount;
    private int notReadyCount;
    private long version;

    /** The pod changes of the open transactions, oldest first. */
    private final List<PodChange> undoLog = new ArrayList<>();

    private int openTransactionCount;

    private record PodChange(String podKey, @Nullable PodInfo previous) {}

    /** Rolls back its pod changes when it is closed, unless it was committed. An enclosing transaction can still roll back a committed one. Changes of nodes, DaemonSets and namespaces are not logged. */
    public final class Transaction implements AutoCloseable {
        private final int startIndex = undoLog.size();
        private boolean committed;

        private Transaction() {}

        public void commit() {
            committed = true;
        }

        /** Returns the pods that this transaction has changed, by key, as they were before it. Omits those that it added. */
        public Map<String, PodInfo> getOriginalPods() {
            Map<String, PodInfo> originalPods = new HashMap<>();
            for (PodChange change : undoLog.subList(startIndex, undoLog.size()).reversed()) {
                originalPods.compute(change.podKey(), (_, _) -> change.previous());
            }
            return originalPods;
        }

        @Override
        public void close() {
            while (!committed && undoLog.size() > startIndex) {
                PodChange change = undoLog.removeLast();
                replacePod(change.podKey(), change.previous());
            }
            if (--openTransactionCount == 0) undoLog.clear();
        }
    }

    /** Begins a transaction, which must be closed before the enclosing one. */
    public Transaction beginTransaction() {
        openTransactionCount++;
        return new Transaction();
    }

    /** Returns the existing nodes, sorted by name. */
    public List<NodeInfo> listNodeInfos() {
        if (sortedNodeInfos == null) {
            sortedNodeInfos = nodeInfos.values().stream()
                    .filter(NodeInfo::exists)
                    .sorted(comparing(NodeInfo::getName))
                    .toList();
        }
        return sortedNodeInfos;
    }

    public @Nullable NodeInfo findNodeInfo(@Nullable String nodeName) {
        NodeInfo nodeInfo = nodeInfos.get(nodeName);
        return nodeInfo != null && nodeInfo.exists() ? nodeInfo : null;
    }

    /** Returns the node of {@code pod}, which must be on an existing node. */
    public NodeInfo getNodeInfoOf(PodInfo pod) {
        return requireNonNull(findNodeInfo(pod.node()), pod.name());
    }

    public @Nullable PodInfo findPod(String podKey) {
        return pods.get(podKey);
    }

    public Collection<PodInfo> getPods() {
        return Collections.unmodifiableCollection(pods.values());
    }

    /** Returns a copy. A daemon's tasks are owned by its DaemonSet, so they are matched by label and not by owner UID. */
    public List<PodInfo> listTasks(WorkloadId service, PodInfo.OwnerKind ownerKind) {
        List<PodInfo> tasks = new ArrayList<>();
        for (PodInfo pod : getTasks(service.namespace(), service.name())) {
            boolean owned = ownerKind == PodInfo.OwnerKind.DAEMON
                    ? pod.ownerKind() == ownerKind
                    : pod.ownerUid().equals(service.uid());
            if (owned) tasks.add(pod);
        }
        return tasks;
    }

    /** Returns the tasks of every service that has had this name; the owner UID distinguishes them. */
    public Collection<PodInfo> getTasks(String namespace, String service) {
        return Collections.unmodifiableCollection(tasksByService
                .getOrDefault(PodInfo.buildKey(namespace, service), Map.of())
                .values());
    }

    /** Calls {@code visitor} with each distinct required anti-affinity term and the pods that have it. */
    public void forEachAntiAffinity(BiConsumer<AffinityTerm, Collection<PodInfo>> visitor) {
        podsByAntiAffinity.forEach((term, podsWithTerm) -> visitor.accept(term, podsWithTerm.values()));
    }

    /** Returns the placed replacement tasks whose original tasks are still active. */
    public List<PodInfo> listActiveMoves() {
        return replacementsByOriginal.entrySet().stream()
                .filter(move -> activeTaskUids.contains(move.getKey()))
                .map(Map.Entry::getValue)
                .toList();
    }

    public Map<String, String> getNamespaceLabels(String namespace) {
        return namespaceLabels.getOrDefault(namespace, Map.of());
    }

    /** Returns the sorted values of {@code label} across all nodes. */
    public Set<String> getLabelValues(String label) {
        Multiset<String> values = labelValues.get(label);
        return values == null ? new TreeSet<>() : new TreeSet<>(values.elementSet());
    }

    public boolean hasLabelValue(String label, String value) {
        Multiset<String> values = labelValues.get(label);
        return values != null && values.contains(value);
    }

    public int getNodeCount() {
        return nodeCount;
    }

    public int getNotReadyCount() {
        return notReadyCount;
    }

    /** Returns a counter that increases with every change. */
    public long getVersion() {
        return version;
    }

    /** Returns whether the state changed. */
    public boolean put(NodeProperties node) {
        NodeInfo nodeInfo = nodeInfos.computeIfAbsent(node.name(), NodeInfo::new);
        if (nodeInfo.exists() && nodeInfo.getNode().equals(node)) return false;
        setNode(nodeInfo, node);
        return true;
    }

    /** Returns the previous record with the same key, or null if there was none. */
    public @Nullable PodInfo put(PodInfo pod) {
        return replaceAndLogPod(pod.getKey(), pod);
    }

    /** Returns whether the state changed. */
    public boolean put(DaemonSetInfo daemonSet) {
        if (daemonSet.equals(daemonSets.put(daemonSet.uid(), daemonSet))) return false;
        updateDaemonReservations();
        return true;
    }

    public void putNamespace(String name, Map<String, String> labels) {
        namespaceLabels.put(name, labels);
    }

    public void removeNode(String name) {
        NodeInfo nodeInfo = findNodeInfo(name);
        if (nodeInfo == null) return;
        setNode(nodeInfo, null);
        if (nodeInfo.getPods().isEmpty()) nodeInfos.remove(name);
    }

    public @Nullable PodInfo removePod(String podKey) {
        return replaceAndLogPod(podKey, null);
    }

    public void removeDaemonSet(String uid) {
        if (daemonSets.remove(uid) != null) updateDaemonReservations();
    }

    public void removeNamespace(String name) {
        namespaceLabels.remove(name);
    }

    /** Releases the reservations for DaemonSet pods that were not created in time, and returns the affected nodes. */
    public List<NodeInfo> expireDaemonReservations(Instant now) {
        if (daemonSets.isEmpty()) return List.of();
        List<NodeInfo> changedNodes = new ArrayList<>();
        for (NodeInfo nodeInfo : listNodeInfos()) {
            if (nodeInfo.expireDaemonReservations(now)) changedNodes.add(nodeInfo);
        }
        if (!changedNodes.isEmpty()) version++;
        return List.copyOf(changedNodes);
    }

    private @Nullable PodInfo replaceAndLogPod(String podKey, @Nullable PodInfo pod) {
        PodInfo previous = replacePod(podKey, pod);
        if (openTransactionCount > 0) undoLog.add(new PodChange(podKey, previous));
        return previous;
    }

    /** Removes the pod if {@code pod} is null. Returns the previous pod. */
    private @Nullable PodInfo replacePod(String podKey, @Nullable PodInfo pod) {
        PodInfo previous = pod == null ? pods.remove(podKey) : pods.put(podKey, pod);
        if (previous != null) removePodFromIndexes(podKey, previous);
        if (pod != null) addPodToIndexes(podKey, pod);
        return previous;
    }

    private void updateDaemonReservations() {
        version++;
        listNodeInfos().forEach(nodeInfo -> nodeInfo.updateDaemonReservations(daemonSets.values()));
    }

    private void setNode(NodeInfo nodeInfo, @Nullable NodeProperties node) {
        version++;
        if (nodeInfo.exists() == (node == null)) sortedNodeInfos = null;
        if (nodeInfo.exists()) adjustNodeCounts(nodeInfo.getNode(), -1);
        if (node != null) adjustNodeCounts(node, 1);
        nodeInfo.setNode(node);
        nodeInfo.updateDaemonReservations(daemonSets.values());
    }

    private void adjustNodeCounts(NodeProperties node, int delta) {
        nodeCount += delta;
        if (!node.isReady()) notReadyCount += delta;
        node.labels().forEach((label, value) -> {
            Multiset<String> values = labelValues.computeIfAbsent(label, _ -> HashMultiset.create());
            values.setCount(value, values.count(value) + delta);
            if (values.isEmpty()) labelValues.remove(label);
        });
    }

    private void addPodToIndexes(String podKey, PodInfo pod) {
        version++;
        TaskInfo task = pod.task();
        if (task != null) {
            addToIndex(tasksByService, PodInfo.buildKey(pod.namespace(), task.service()), podKey, pod);
            if (pod.isActive()) activeTaskUids.add(pod.uid());
            if (pod.isActive() && pod.node() != null && task.moveSource() != null) {
                replacementsByOriginal.put(task.moveSource().uid(), pod);
            }
        }
        if (pod.node() == null || pod.isTerminated()) return;
        NodeInfo nodeInfo = nodeInfos.computeIfAbsent(pod.node(), NodeInfo::new);
        nodeInfo.addPod(pod);
        if (pod.ownerKind() == PodInfo.OwnerKind.DAEMON) nodeInfo.updateDaemonReservations(daemonSets.values());
        for (AffinityTerm term : pod.reservation().antiAffinity()) addToIndex(podsByAntiAffinity, term, podKey, pod);
    }

    private void removePodFromIndexes(String podKey, PodInfo pod) {
        version++;
        TaskInfo task = pod.task();
        if (task != null) {
            removeFromIndex(tasksByService, PodInfo.buildKey(pod.namespace(), task.service()), podKey);
            activeTaskUids.remove(pod.uid());
            if (task.moveSource() != null) {
                replacementsByOriginal.remove(task.moveSource().uid(), pod);
            }
        }
        NodeInfo nodeInfo = nodeInfos.get(pod.node());
        if (nodeInfo == null || pod.isTerminated()) return;
        nodeInfo.removePod(pod);
        if (pod.ownerKind() == PodInfo.OwnerKind.DAEMON) nodeInfo.updateDaemonReservations(daemonSets.values());
        if (!nodeInfo.exists() && nodeInfo.getPods().isEmpty()) nodeInfos.remove(nodeInfo.getName());
        for (AffinityTerm term : pod.reservation().antiAffinity()) removeFromIndex(podsByAntiAffinity, term, podKey);
    }

    private static <K> void addToIndex(Map<K, Map<String, PodInfo>> index, K indexKey, String podKey, PodInfo pod) {
        index.computeIfAbsent(indexKey, _ -> new HashMap<>()).put(podKey, pod);
    }

    private static <K> void removeFromIndex(Map<K, Map<String, PodInfo>> index, K indexKey, String podKey) {
        Map<String, PodInfo> indexedPods = index.get(indexKey);
        if (indexedPods != null && indexedPods.remove(podKey) != null && indexedPods.isEmpty()) index.remove(indexKey);
    }
}
