package io.ecslike.cli.plan;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Suppliers;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.Multimap;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.ReplicaService;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.Workload;
import io.ecslike.state.ClusterState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The result of applying the files and removing the lost nodes.
 *
 * @param serviceResults the results of the affected services
 * @param zoneByNode the zone of every node, including lost nodes
 * @param unmanagedLostPods the pods on lost nodes that no known service replaces
 * @param serviceErrors the errors of invalid services in the cluster, whose tasks are left unchanged
 */
public record SimulationResult(
        List<ServiceResult> serviceResults,
        Map<String, String> zoneByNode,
        List<Overcommit> overcommittedNodes,
        List<PodInfo> unmanagedLostPods,
        List<String> serviceErrors) {

    /** A node whose pods' memory limits add up to more than its allocatable memory. */
    public record Overcommit(String node, long memoryLimitBytes, long allocatableBytes) {}

    public static SimulationResult of(ClusterSnapshot snapshot, Set<String> lostNodes, IntConsumer progress) {
        // Changes and errors that also occur without the files are not attributed to them.
        Supplier<Map<WorkloadKey, SimulatedService>> baseline = Suppliers.memoize(
                () -> new PlanSimulator(snapshot.getBaseline(), Set.of(), progress).runSimulation((_, _) -> {}));
        boolean hasRuleChanges = snapshot.hasRuleChanges();
        Multimap<WorkloadKey, String> errorsByService = LinkedListMultimap.create();
        var simulator = new PlanSimulator(snapshot, lostNodes, progress);
        Map<WorkloadKey, SimulatedService> simulatedServices = simulator.runSimulation((service, error) -> {
            WorkloadKey key = PodFactory.getWorkloadId(service).key();
            if (snapshot.isFromFiles(service)
                    || (hasRuleChanges && isValid(baseline.get().get(key)))) {
                throw error;
            }
            errorsByService.putAll(key, error.getMessages());
        });
        // A service that continues at its deployed revision has its error among its notes.
        errorsByService.keySet().removeAll(simulatedServices.keySet());

        List<ServiceResult> serviceResults = new ArrayList<>();
        simulatedServices.forEach((key, simulatedService) -> {
            ServiceResult result = simulatedService.buildResult();
            boolean affected = !lostNodes.isEmpty()
                    || snapshot.isOffline()
                    || snapshot.isFromFiles(simulatedService.resource)
                    || ((hasRuleChanges || result.hasChanges())
                            && differsFromBaseline(
                                    simulatedService, result, baseline.get().get(key)));
            if (affected) serviceResults.add(result);
        });
        return new SimulationResult(
                serviceResults,
                snapshot.getNodes().stream().collect(toMap(NodeProperties::name, NodeProperties::getZone)),
                findOvercommittedNodes(serviceResults, simulatedServices, simulator.getClusterState(), snapshot),
                listUnmanagedLostPods(snapshot, lostNodes, simulatedServices.values()),
                List.copyOf(errorsByService.values()));
    }

    private static boolean isValid(@Nullable SimulatedService service) {
        return service != null && !service.hasValidationError();
    }

    private static boolean differsFromBaseline(
            SimulatedService service, ServiceResult result, @Nullable SimulatedService baselineService) {
        return baselineService == null
                || hasDifferentRulesOrPrices(service.findWorkload(), baselineService.findWorkload())
                || (result.hasChanges() && !result.equals(baselineService.buildResult()));
    }

    private static boolean hasDifferentRulesOrPrices(@Nullable Workload current, @Nullable Workload baseline) {
        if (current == null || baseline == null) return false;
        return !current.rules().equals(baseline.rules())
                || (current instanceof ReplicaService after
                        && baseline instanceof ReplicaService before
                        && !after.spotPrices().equals(before.spotPrices()));
    }

    private static List<PodInfo> listUnmanagedLostPods(
            ClusterSnapshot snapshot, Set<String> lostNodes, Collection<SimulatedService> services) {
        Set<String> serviceUids =
                services.stream().map(service -> service.id.uid()).collect(toSet());
        return snapshot.getPods().stream()
                .filter(pod -> pod.node() != null && lostNodes.contains(pod.node()))
                .filter(pod -> pod.isWorkload() && pod.isActive() && !serviceUids.contains(pod.ownerUid()))
                .toList();
    }

    /** Sorts by descending overcommit ratio. A pod without a memory limit counts with its request. The pods that unmanaged DaemonSets have yet to create are omitted. */
    private static List<Overcommit> findOvercommittedNodes(
            List<ServiceResult> serviceResults,
            Map<WorkloadKey, SimulatedService> simulatedServices,
            ClusterState clusterState,
            ClusterSnapshot snapshot) {
        ToLongFunction<PodInfo> memoryLimit = pod -> {
            SimulatedService simulatedService = pod.task() == null
                    ? null
                    : simulatedServices.get(
                            WorkloadKey.ofService(pod.namespace(), pod.asTask().service()));
            RevisionTemplate template = simulatedService == null || !InMemoryCluster.isSimulatedPod(pod)
                    ? null
                    : simulatedService.findTemplate(pod.asTask().revision());
            return Math.max(
                    pod.reservation().requests().memoryBytes(),
                    template == null
                            ? snapshot.getMemoryLimitBytes(pod)
                            : template.requirements().memoryLimitBytes());
        };
        return serviceResults.stream()
                .flatMap(result -> result.finalTasksByNode().keySet().stream())
                .distinct()
                .map(clusterState::findNodeInfo)
                .filter(Objects::nonNull)
                .map(nodeInfo -> new Overcommit(
                        nodeInfo.getName(),
                        nodeInfo.getPods().stream()
                                .filter(pod -> pod.task() != null || !InMemoryCluster.isSimulatedPod(pod))
                                .mapToLong(memoryLimit)
                                .sum(),
                        nodeInfo.getNode().allocatable().memoryBytes()))
                .filter(node -> node.memoryLimitBytes > node.allocatableBytes && node.allocatableBytes > 0)
                .sorted(Comparator.<Overcommit>comparingDouble(
                                node -> -(double) node.memoryLimitBytes / node.allocatableBytes)
                        .thenComparing(Overcommit::node))
                .toList();
    }
}
