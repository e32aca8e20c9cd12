package io.ecslike.cli.map;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.ecslike.api.SpotMarket;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.ObjectStore;
import io.ecslike.model.BindingState;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The data shown by {@code map}.
 *
 * @param services sorted by descending task count
 */
public record ClusterMap(NodeTotals total, List<ZoneSummary> zones, List<ServiceSummary> services) {
    private static final String DEFAULT_MARKET = "default";

    /** The reserved and allocatable amounts of one resource, in millicores or bytes. */
    public record ResourceAllocation(long reserved, long allocatable) {
        /** Rounds down, but returns at least 1 if {@code reserved} is positive. */
        public int computePercent() {
            if (reserved <= 0) return 0;
            return allocatable <= 0 ? 100 : (int) Math.max(1, 100.0 * reserved / allocatable);
        }

        ResourceAllocation plus(ResourceAllocation other) {
            return new ResourceAllocation(reserved + other.reserved, allocatable + other.allocatable);
        }
    }

    /**
     * Totals over a set of nodes.
     *
     * @param hourlyCost the total cost of the nodes that have a price
     */
    public record NodeTotals(
            int nodes,
            int spotNodes,
            int pricedNodes,
            BigDecimal hourlyCost,
            int tasks,
            ResourceAllocation cpu,
            ResourceAllocation memory) {
        static NodeTotals of(List<NodeSummary> nodeSummaries) {
            List<BigDecimal> prices = nodeSummaries.stream()
                    .map(NodeSummary::price)
                    .filter(Objects::nonNull)
                    .toList();
            return new NodeTotals(
                    nodeSummaries.size(),
                    (int) nodeSummaries.stream().filter(NodeSummary::spot).count(),
                    prices.size(),
                    prices.stream().reduce(BigDecimal.ZERO, BigDecimal::add),
                    nodeSummaries.stream()
                            .flatMap(node -> node.tasks.stream())
                            .mapToInt(ServiceAllocation::tasks)
                            .sum(),
                    nodeSummaries.stream()
                            .map(NodeSummary::cpu)
                            .reduce(new ResourceAllocation(0, 0), ResourceAllocation::plus),
                    nodeSummaries.stream()
                            .map(NodeSummary::memory)
                            .reduce(new ResourceAllocation(0, 0), ResourceAllocation::plus));
        }

        /** Formats the totals as one line. */
        public String formatSummary() {
            String counts =
                    DisplayFormat.formatCount(nodes, "node") + (spotNodes == 0 ? "" : " (" + spotNodes + " spot)")
                            + ", " + DisplayFormat.formatCount(tasks, "task");
            String cost = pricedNodes == 0
                    ? ""
                    : ", " + formatHourlyPrice(hourlyCost)
                            + (pricedNodes == nodes
                                    ? ""
                                    : " for " + DisplayFormat.formatCount(pricedNodes, "priced node"));
            return counts + ", CPU " + cpu.computePercent() + "%, memory " + memory.computePercent() + "%" + cost;
        }
    }

    public record ZoneSummary(String name, NodeTotals total, List<NodeSummary> nodes) {
        /** Sorts by descending utilization, with unschedulable nodes last. */
        public List<NodeSummary> sortNodesByUtilization() {
            return nodes.stream()
                    .sorted(comparing((NodeSummary node) -> !node.state.isEmpty())
                            .thenComparingInt(node -> -node.computePercent()))
                    .toList();
        }
    }

    /**
     * One node.
     *
     * @param state the reason why the node is unschedulable; empty if it is schedulable
     * @param price the hourly price; null unless it is a spot node with a price in a SpotMarket
     */
    public record NodeSummary(
            String name,
            String instanceType,
            boolean spot,
            String state,
            @Nullable BigDecimal price,
            ResourceAllocation cpu,
            ResourceAllocation memory,
            List<ServiceAllocation> tasks,
            int otherPods,
            Map<String, String> labels) {
        /** Formats the instance type, capacity type and price. */
        public String formatSummary() {
            return (instanceType + (spot ? " spot" : "") + (price == null ? "" : " " + formatHourlyPrice(price)))
                    .strip();
        }

        /** Returns the higher of the CPU and memory percentages. */
        public int computePercent() {
            return Math.max(cpu.computePercent(), memory.computePercent());
        }
    }

    /** One service's tasks on one node. */
    public record ServiceAllocation(String service, int tasks, long milliCpu, long memoryBytes) {
        ServiceAllocation plus(ServiceAllocation other) {
            return new ServiceAllocation(
                    service, tasks + other.tasks, milliCpu + other.milliCpu, memoryBytes + other.memoryBytes);
        }
    }

    /** A service, named {@code namespace/name}, with its counts of placed and waiting tasks. */
    public record ServiceSummary(String name, int tasks, int waiting, SortedMap<String, Integer> tasksByZone) {}

    /** Tasks whose namespace does not match {@code namespaceFilter} count as other pods. */
    public static ClusterMap of(ClusterSnapshot snapshot, Predicate<String> namespaceFilter) {
        ClusterState clusterState = snapshot.createClusterState();
        List<SpotPrices> markets = snapshot.getObjectStore().listObjects(SpotMarket.class).stream()
                .map(ObjectStore::getKey)
                .sorted(Comparator.<String, Boolean>comparing(name -> !name.equals(DEFAULT_MARKET))
                        .thenComparing(Comparator.naturalOrder()))
                .map(snapshot::getSpotPrices)
                .toList();
        Predicate<PodInfo> taskFilter =
                pod -> pod.task() != null && pod.isActive() && namespaceFilter.test(pod.namespace());
        SortedMap<String, List<NodeSummary>> nodeSummaries = new TreeMap<>();
        for (NodeInfo nodeInfo : clusterState.listNodeInfos()) {
            nodeSummaries
                    .computeIfAbsent(DisplayFormat.formatZone(nodeInfo.getNode().getZone()), _ -> new ArrayList<>())
                    .add(summarizeNode(nodeInfo, markets, taskFilter));
        }
        List<ZoneSummary> zones = nodeSummaries.entrySet().stream()
                .map(zone -> new ZoneSummary(zone.getKey(), NodeTotals.of(zone.getValue()), zone.getValue()))
                .toList();
        List<ServiceSummary> services = clusterState.getPods().stream()
                .filter(taskFilter)
                .collect(groupingBy(ClusterMap::getServiceKey))
                .entrySet()
                .stream()
                .map(service -> summarizeService(service.getKey(), service.getValue(), clusterState))
                .sorted(Comparator.comparingInt((ServiceSummary summary) -> -summary.tasks)
                        .thenComparing(ServiceSummary::name))
                .toList();
        return new ClusterMap(
                NodeTotals.of(
                        nodeSummaries.values().stream().flatMap(List::stream).toList()),
                zones,
                services);
    }

    /** Maps each service key to its display name, which omits the namespace if the name is unique. */
    public Map<String, String> buildShortNames() {
        Function<ServiceSummary, String> unqualifiedName =
                service -> service.name.substring(service.name.indexOf('/') + 1);
        Multiset<String> nameCounts =
                HashMultiset.create(services.stream().map(unqualifiedName).toList());
        return services.stream()
                .collect(toMap(
                        ServiceSummary::name,
                        service -> nameCounts.count(unqualifiedName.apply(service)) > 1
                                ? service.name
                                : unqualifiedName.apply(service)));
    }

    private static NodeSummary summarizeNode(
            NodeInfo nodeInfo, List<SpotPrices> markets, Predicate<PodInfo> taskFilter) {
        NodeProperties node = nodeInfo.getNode();
        SortedMap<String, ServiceAllocation> allocations = new TreeMap<>();
        Resources reserved = Resources.NONE;
        int otherPodCount = 0;
        for (PodInfo pod : nodeInfo.getPods()) {
            if (isRejectedByScheduler(pod)) continue;
            Resources requests = pod.reservation().requests();
            reserved = reserved.plus(requests);
            if (taskFilter.test(pod)) {
                allocations.merge(
                        getServiceKey(pod),
                        new ServiceAllocation(getServiceKey(pod), 1, requests.milliCpu(), requests.memoryBytes()),
                        ServiceAllocation::plus);
            } else otherPodCount++;
        }
        BigDecimal price = markets.stream()
                .filter(_ -> node.spot())
                .map(market -> market.findQuote(SpotPool.of(node)))
                .filter(Objects::nonNull)
                .map(SpotPrices.Quote::price)
                .findFirst()
                .orElse(null);
        return new NodeSummary(
                node.name(),
                node.getInstanceType(),
                node.spot(),
                formatNodeState(node),
                price,
                new ResourceAllocation(reserved.milliCpu(), node.allocatable().milliCpu()),
                new ResourceAllocation(
                        reserved.memoryBytes(), node.allocatable().memoryBytes()),
                List.copyOf(allocations.values()),
                otherPodCount,
                new TreeMap<>(node.labels()));
    }

    private static String formatNodeState(NodeProperties node) {
        if (!node.isReady()) return "not Ready";
        return switch (node.drainState()) {
            case NONE -> "";
            case DRAINING -> "cordoned or draining";
            case INTERRUPTED -> "interrupted";
        };
    }

    private static ServiceSummary summarizeService(String name, List<PodInfo> tasks, ClusterState clusterState) {
        SortedMap<String, Integer> tasksByZone = new TreeMap<>();
        int waitingCount = 0;
        for (PodInfo task : tasks) {
            String node = isRejectedByScheduler(task) ? null : task.node();
            NodeInfo nodeInfo = clusterState.findNodeInfo(node);
            if (nodeInfo != null) {
                tasksByZone.merge(DisplayFormat.formatZone(nodeInfo.getNode().getZone()), 1, Integer::sum);
            } else if (node == null && task.asTask().moveSource() == null) {
                waitingCount++;
            }
        }
        return new ServiceSummary(
                name, tasksByZone.values().stream().mapToInt(Integer::intValue).sum(), waitingCount, tasksByZone);
    }

    /** The cluster state reserves resources for such a task on its pinned node, but the task does not run there. */
    private static boolean isRejectedByScheduler(PodInfo pod) {
        return pod.task() != null && pod.getBinding() == BindingState.PIN_REJECTED;
    }

    private static String getServiceKey(PodInfo task) {
        return PodInfo.buildKey(task.namespace(), task.asTask().service());
    }

    private static String formatHourlyPrice(BigDecimal amount) {
        BigDecimal rounded = amount.setScale(amount.compareTo(BigDecimal.TEN) < 0 ? 4 : 2, RoundingMode.HALF_UP)
                .stripTrailingZeros();
        return "$"
                + rounded.setScale(Math.max(2, rounded.scale()), RoundingMode.UNNECESSARY)
                        .toPlainString() + "/h";
    }
}
