package io.ecslike.sandbox;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.Taint;
import io.fabric8.kubernetes.api.model.Toleration;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The kubelet's admission checks. They share no code with the operator's filters, so they verify those independently.
 */
final class KubeletAdmission {
    private static final String ANY_IP = "0.0.0.0";

    private KubeletAdmission() {}

    /** The resources and host ports that a pod reserves on its node. */
    record ReservedResources(Map<String, BigDecimal> requests, List<ContainerPort> hostPorts) {
        static ReservedResources of(Pod pod) {
            PodSpec spec = pod.getSpec();
            List<Container> longRunningContainers = new ArrayList<>();
            Map<String, BigDecimal> maxInitRequests = new HashMap<>();
            for (Container initContainer : spec.getInitContainers()) {
                if (isSidecar(initContainer)) longRunningContainers.add(initContainer);
                else {
                    sumRequests(Iterables.concat(longRunningContainers, List.of(initContainer)))
                            .forEach((name, amount) -> maxInitRequests.merge(name, amount, BigDecimal::max));
                }
            }
            longRunningContainers.addAll(spec.getContainers());
            Map<String, BigDecimal> requests = sumRequests(longRunningContainers);
            maxInitRequests.forEach((name, amount) -> requests.merge(name, amount, BigDecimal::max));
            requests.putAll(getRequests(spec.getResources()));
            spec.getOverhead()
                    .forEach((name, amount) -> requests.merge(name, amount.getNumericalAmount(), BigDecimal::add));
            requests.put("pods", BigDecimal.ONE);
            return new ReservedResources(
                    requests,
                    longRunningContainers.stream()
                            .flatMap(container -> container.getPorts().stream())
                            .filter(port -> requireNonNullElse(port.getHostPort(), 0) > 0)
                            .toList());
        }

        private static Map<String, BigDecimal> sumRequests(Iterable<Container> containers) {
            Map<String, BigDecimal> totals = new TreeMap<>();
            for (Container container : containers) {
                getRequests(container.getResources())
                        .forEach((name, amount) -> totals.merge(name, amount, BigDecimal::add));
            }
            return totals;
        }

        private static Map<String, BigDecimal> getRequests(@Nullable ResourceRequirements resources) {
            return resources == null
                    ? Map.of()
                    : Maps.transformValues(resources.getRequests(), Quantity::getNumericalAmount);
        }
    }

    static boolean isSidecar(Container initContainer) {
        return "Always".equals(initContainer.getRestartPolicy());
    }

    /**
     * Returns the {@code status.reason} with which a kubelet would reject the pod, or empty if it would admit the pod.
     */
    static Optional<String> findRejectionReason(Pod pod, Node node, List<ReservedResources> admittedResources) {
        ReservedResources reserved = ReservedResources.of(pod);
        for (var request : reserved.requests().entrySet()) {
            Quantity allocatable = node.getStatus().getAllocatable().get(request.getKey());
            // Like a real kubelet, ignore an extended resource that the node does not advertise.
            if (allocatable == null || request.getValue().signum() == 0) continue;
            BigDecimal total = admittedResources.stream()
                    .map(otherReserved -> otherReserved.requests().getOrDefault(request.getKey(), BigDecimal.ZERO))
                    .reduce(request.getValue(), BigDecimal::add);
            if (total.compareTo(allocatable.getNumericalAmount()) > 0) return Optional.of("OutOf" + request.getKey());
        }
        if (!matchesNodeAffinity(pod.getSpec(), node)) return Optional.of("NodeAffinity");
        if (admittedResources.stream()
                .flatMap(otherReserved -> otherReserved.hostPorts().stream())
                .anyMatch(
                        usedPort -> reserved.hostPorts().stream().anyMatch(port -> hasPortConflict(port, usedPort)))) {
            return Optional.of("NodePorts");
        }
        boolean hasUntoleratedTaint = node.getSpec().getTaints().stream()
                .filter(taint -> taint.getEffect().equals("NoExecute"))
                .anyMatch(taint -> pod.getSpec().getTolerations().stream()
                        .noneMatch(toleration -> toleratesTaint(toleration, taint)));
        return hasUntoleratedTaint ? Optional.of("TaintToleration") : Optional.empty();
    }

    private static boolean hasPortConflict(ContainerPort port, ContainerPort otherPort) {
        String ip = requireNonNullElse(port.getHostIP(), ANY_IP);
        String otherIp = requireNonNullElse(otherPort.getHostIP(), ANY_IP);
        return port.getHostPort().equals(otherPort.getHostPort())
                && port.getProtocol().equals(otherPort.getProtocol())
                && (ip.equals(otherIp) || ip.equals(ANY_IP) || otherIp.equals(ANY_IP));
    }

    private static boolean toleratesTaint(Toleration toleration, Taint taint) {
        return (toleration.getEffect() == null || toleration.getEffect().equals(taint.getEffect()))
                && (toleration.getKey() == null || toleration.getKey().equals(taint.getKey()))
                && ("Exists".equals(toleration.getOperator())
                        || Objects.equals(toleration.getValue(), taint.getValue()));
    }

    private static boolean matchesNodeAffinity(PodSpec spec, Node node) {
        Map<String, String> labels = node.getMetadata().getLabels();
        if (!labels.entrySet().containsAll(spec.getNodeSelector().entrySet())) return false;
        return Optional.ofNullable(spec.getAffinity())
                .map(affinity -> affinity.getNodeAffinity())
                .map(affinity -> affinity.getRequiredDuringSchedulingIgnoredDuringExecution())
                .map(required -> required.getNodeSelectorTerms().stream().anyMatch(term -> matchesTerm(node, term)))
                .orElse(true);
    }

    static boolean matchesTerm(Node node, NodeSelectorTerm term) {
        if (term.getMatchExpressions().isEmpty() && term.getMatchFields().isEmpty()) return false;
        return term.getMatchFields().stream()
                        .allMatch(requirement -> matchesRequirement(
                                requirement, node.getMetadata().getName()))
                && term.getMatchExpressions().stream()
                        .allMatch(requirement -> matchesRequirement(
                                requirement, node.getMetadata().getLabels().get(requirement.getKey())));
    }

    private static boolean matchesRequirement(NodeSelectorRequirement requirement, @Nullable String value) {
        return switch (requirement.getOperator()) {
            case "In" -> requirement.getValues().contains(value);
            case "NotIn" -> !requirement.getValues().contains(value);
            case "Exists" -> value != null;
            case "DoesNotExist" -> value == null;
            default -> {
                Long number = Longs.tryParse(Strings.nullToEmpty(value));
                Long threshold = Longs.tryParse(requirement.getValues().getFirst());
                yield number != null
                        && threshold != null
                        && (requirement.getOperator().equals("Gt") ? number > threshold : number < threshold);
            }
        };
    }
}
