package io.ecslike.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.HostPort;
import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Resources;
import io.ecslike.model.Taint;
import io.ecslike.placement.Constraints.MemberOf;
import io.ecslike.placement.FilterFailure.Reason;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.state.ClusterState;
import io.ecslike.state.NodeInfo;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies the hard rules of a placement request: finds whether a node is feasible for one more task, and the reason if
 * it is not.
 */
public final class NodeFilter {
    private final PlacementRequest request;
    private final PodRequirements requirements;
    private final Set<String> excludedPodNames = new HashSet<>();
    private final ListMultimap<String, PodInfo> excludedPodsByNode = ArrayListMultimap.create();
    private final Set<String> nodesWithServiceTask = new HashSet<>();
    private final InterPodAffinityFilter podAffinityFilter;
    private final TopologySpreadFilter topologySpreadFilter;
    /** One failure for each requested scalar resource, sorted by name. */
    private final FilterFailure[] scalarResourceFailures;

    /** Filters against the current cluster state. */
    public NodeFilter(PlacementRequest request, ClusterState clusterState) {
        this(request, clusterState, List.of());
    }

    /** Filters against the cluster state without {@code excludedPods}, which are tasks of the service. */
    NodeFilter(PlacementRequest request, ClusterState clusterState, Collection<PodInfo> excludedPods) {
        this.request = request;
        requirements = request.requirements();
        for (PodInfo pod : excludedPods) {
            excludedPodNames.add(pod.name());
            excludedPodsByNode.put(requireNonNull(pod.node()), pod);
        }
        if (request.constraints().distinctInstance()) {
            for (PodInfo pod : clusterState.getTasks(requirements.namespace(), request.service())) {
                if (pod.isActive() && pod.node() != null && !isExcluded(pod)) nodesWithServiceTask.add(pod.node());
            }
        }
        scalarResourceFailures = requirements.requests().scalarResources().keySet().stream()
                .sorted()
                .map(name -> new FilterFailure(Reason.RESOURCE, name))
                .toArray(FilterFailure[]::new);
        podAffinityFilter = new InterPodAffinityFilter(requirements, clusterState, this::isExcluded);
        topologySpreadFilter =
                new TopologySpreadFilter(requirements, clusterState, this::matchesNodeAffinity, this::isExcluded);
    }

    /** Returns null if the node is feasible. */
    public @Nullable FilterFailure findFailure(NodeInfo nodeInfo) {
        FilterFailure nodeFailure = checkNodeProperties(nodeInfo.getNode());
        return nodeFailure != null ? nodeFailure : checkNodeCapacity(nodeInfo, 0);
    }

    /** Whether feasibility depends on pods on other nodes, through pod affinity or topology spread. */
    public boolean dependsOnOtherPods() {
        return podAffinityFilter.hasActiveTerms()
                || !requirements.topologySpreads().isEmpty();
    }

    /** Returns the first constraint that a running task's node violates, or null if there is none. */
    public static @Nullable FilterFailure findViolatedConstraint(
            Constraints constraints, AttributeResolver attributes, NodeProperties node) {
        for (MemberOf constraint : constraints.memberOf()) {
            Expression expression = constraint.expression();
            if (!expression.isCheckedAtPlacementOnly()
                    && !expression.matches(ContainerInstanceView.of(node), attributes)) {
                return createMemberOfFailure(constraint, attributes, node);
            }
        }
        return null;
    }

    /** Runs the filters that do not depend on the node's pods. */
    @Nullable
    FilterFailure checkNodeProperties(NodeProperties node) {
        if (!node.isReady()) return Reason.NOT_READY.toFailure();
        if (node.isDraining()) return Reason.DRAINING.toFailure();
        Taint taint = requirements.findUntoleratedTaint(node);
        if (taint != null) return new FilterFailure(Reason.TAINT, taint.key());
        if (!requirements.nodeSelector().matches(node)) return Reason.NODE_SELECTOR.toFailure();
        if (!requirements.volumeSelector().matches(node)) return Reason.VOLUME.toFailure();
        FilterFailure constraintFailure = findViolatedConstraint(request.constraints(), request.attributes(), node);
        if (constraintFailure != null) return constraintFailure;
        String rejectionReason = request.capacityClassifier().getRejectionReason(node);
        if (rejectionReason != null) return new FilterFailure(Reason.CAPACITY, rejectionReason);
        return request.isNodeInBackoff().test(node.name()) ? Reason.NODE_BACKOFF.toFailure() : null;
    }

    /**
     * Runs the filters that depend on the node's pods, assuming {@code addedTaskCount} more tasks of the request on it.
     */
    @Nullable
    FilterFailure checkNodeCapacity(NodeInfo nodeInfo, int addedTaskCount) {
        for (MemberOf constraint : request.constraints().memberOf()) {
            Expression expression = constraint.expression();
            if (expression.isCheckedAtPlacementOnly()
                    && !expression.matches(
                            new ContainerInstanceView(
                                    nodeInfo,
                                    requirements.namespace(),
                                    request.service(),
                                    excludedPodNames,
                                    addedTaskCount),
                            request.attributes())) {
                return createMemberOfFailure(constraint, request.attributes(), nodeInfo.getNode());
            }
        }
        if (request.constraints().distinctInstance()
                && (addedTaskCount > 0 || nodesWithServiceTask.contains(nodeInfo.getName()))) {
            return Reason.DISTINCT_INSTANCE.toFailure();
        }
        for (HostPort port : requirements.ports()) {
            if (addedTaskCount > 0 || isPortInUse(port, nodeInfo)) {
                return new FilterFailure(Reason.HOST_PORT, port.port() + "/" + port.protocol());
            }
        }
        if (nodeInfo.getFreePodSlots() + getExcludedPods(nodeInfo).size() <= addedTaskCount) {
            return Reason.POD_COUNT.toFailure();
        }
        FilterFailure resourceFailure = findInsufficientResource(getFreeResources(nodeInfo, addedTaskCount));
        if (resourceFailure != null) return resourceFailure;
        FilterFailure affinityFailure = podAffinityFilter.findFailure(nodeInfo.getNode());
        return affinityFailure != null ? affinityFailure : topologySpreadFilter.findFailure(nodeInfo.getNode());
    }

    /** Counts a placed task. Returns whether nodes that a topology spread rejected may now be feasible. */
    boolean addTask(NodeInfo nodeInfo) {
        podAffinityFilter.addTask(nodeInfo.getNode());
        return topologySpreadFilter.addTask(nodeInfo.getNode());
    }

    Resources getFreeResources(NodeInfo nodeInfo, int addedTaskCount) {
        Resources free = addedTaskCount == 0
                ? nodeInfo.getFreeResources()
                : nodeInfo.getFreeResources().plus(requirements.requests(), -addedTaskCount);
        for (PodInfo pod : getExcludedPods(nodeInfo)) {
            free = free.plus(pod.reservation().requests());
        }
        return free;
    }

    List<PodInfo> getExcludedPods(NodeInfo nodeInfo) {
        return !excludedPodNames.isEmpty() && excludedPodsByNode.containsKey(nodeInfo.getName())
                ? excludedPodsByNode.get(nodeInfo.getName())
                : List.of();
    }

    private @Nullable FilterFailure findInsufficientResource(Resources free) {
        Resources requested = requirements.requests();
        if (Resources.exceeds(requested.memoryBytes(), free.memoryBytes())) return Reason.MEMORY.toFailure();
        if (Resources.exceeds(requested.milliCpu(), free.milliCpu())) return Reason.CPU.toFailure();
        for (FilterFailure failure : scalarResourceFailures) {
            if (Resources.exceeds(
                    requested.getScalarResource(failure.subject()), free.getScalarResource(failure.subject()))) {
                return failure;
            }
        }
        return null;
    }

    private boolean isPortInUse(HostPort port, NodeInfo nodeInfo) {
        for (PodInfo pod : nodeInfo.getPods()) {
            if (hasPortConflict(port, pod.reservation().ports()) && !isExcluded(pod)) return true;
        }
        for (DaemonSetInfo daemonSet : nodeInfo.getPendingDaemonSets()) {
            if (hasPortConflict(port, daemonSet.requirements().ports())) return true;
        }
        return false;
    }

    private static boolean hasPortConflict(HostPort port, List<HostPort> usedPorts) {
        return !usedPorts.isEmpty() && usedPorts.stream().anyMatch(port::conflictsWith);
    }

    private boolean matchesNodeAffinity(NodeProperties node) {
        return requirements.nodeSelector().matches(node)
                && findViolatedConstraint(request.constraints(), request.attributes(), node) == null
                && request.capacityClassifier().getCapacityIndex(node) != CapacityClassifier.NO_CAPACITY_INDEX;
    }

    private boolean isExcluded(PodInfo pod) {
        return excludedPodNames.contains(pod.name()) && pod.namespace().equals(requirements.namespace());
    }

    private static FilterFailure createMemberOfFailure(
            MemberOf constraint, AttributeResolver attributes, NodeProperties node) {
        StringBuilder message = new StringBuilder("memberOf(")
                .append(constraint.expression().getText())
                .append(')');
        if (!constraint.policy().isEmpty()) message.append(" of policy ").append(constraint.policy());
        message.append(" not met");
        for (String attribute : constraint.expression().getAttributes()) {
            if (attributes.findValue(attribute, node) == null) {
                message.append(" (label ")
                        .append(attributes.getLabelKey(attribute))
                        .append(" is absent)");
            }
        }
        Reason reason =
                constraint.expression().isCheckedAtPlacementOnly() ? Reason.PLACEMENT_ONLY_MEMBER_OF : Reason.MEMBER_OF;
        return new FilterFailure(reason, message.toString());
    }
}
