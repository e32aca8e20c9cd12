package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import io.ecslike.model.HostPort;
import io.ecslike.model.Resources;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Computes the resources that a pod reserves, as kube-scheduler and the kubelet do. The API server applies defaults to
 * pods but not to templates, so they are applied here too; for a stored pod this has no effect.
 */
final class PodResourceCalculator {
    private PodResourceCalculator() {}

    static Resources computeRequests(PodSpec spec) {
        return computeRequests(spec, container -> getRequests(container.getResources()), UnaryOperator.identity());
    }

    /** During an in-place resize, a pod reserves the larger of its actual and desired requests. */
    static Resources computeRequests(PodSpec spec, PodStatus status) {
        return computeRequests(
                spec,
                container -> computeResizeAwareRequests(container, status),
                podRequests -> status.getResources() == null
                        ? podRequests
                        : applyResize(podRequests, status.getResources(), status.getAllocatedResources(), status)
                                .retainResources(name -> name.equals(ResourceList.CPU)
                                        || name.equals(ResourceList.MEMORY)
                                        || name.startsWith("hugepages-")));
    }

    private static Resources computeRequests(
            PodSpec spec,
            Function<Container, ResourceList> containerResources,
            UnaryOperator<ResourceList> podLevelResize) {
        ResourceRequirements podLevel = spec.getResources();
        ResourceList total = computePeakResources(spec, containerResources);
        if (podLevel != null) {
            // Huge pages cannot be overcommitted, so their pod-level limit takes precedence over the sum of the
            // containers' requests.
            total = podLevelResize
                    .apply(ResourceList.of(podLevel.getRequests()))
                    .applyDefaults(getLimits(podLevel).retainResources(name -> name.startsWith("hugepages-")))
                    .applyDefaults(total)
                    .applyDefaults(getLimits(podLevel));
        }
        return total.add(ResourceList.of(spec.getOverhead())).toResources();
    }

    /** Returns the memory limit in bytes, or 0 if there is no pod-level limit and any container has none. */
    static long computeMemoryLimit(PodSpec spec) {
        ResourceList limit = getLimits(spec.getResources());
        if (limit.getRoundedAmount(ResourceList.MEMORY) == 0) {
            for (Container container :
                    Iterables.concat(listNonNull(spec.getInitContainers()), listNonNull(spec.getContainers()))) {
                if (getLimits(container.getResources()).getRoundedAmount(ResourceList.MEMORY) == 0) return 0;
            }
            limit = computePeakResources(spec, container -> getLimits(container.getResources()));
        }
        return limit.add(ResourceList.of(spec.getOverhead())).getRoundedAmount(ResourceList.MEMORY);
    }

    static List<HostPort> listHostPorts(PodSpec spec) {
        List<HostPort> ports = new ArrayList<>();
        for (Container container : listLongRunningContainers(spec)) {
            for (ContainerPort port : listNonNull(container.getPorts())) {
                int portNumber = requireNonNullElse(port.getHostPort(), 0);
                if (portNumber == 0 && Boolean.TRUE.equals(spec.getHostNetwork())) {
                    portNumber = requireNonNullElse(port.getContainerPort(), 0);
                }
                if (portNumber <= 0) continue;
                ports.add(new HostPort(
                        portNumber,
                        emptyIfNull(port.getProtocol()).isEmpty() ? "TCP" : port.getProtocol(),
                        emptyIfNull(port.getHostIP()).isEmpty() ? HostPort.ANY_IP : port.getHostIP()));
            }
        }
        return List.copyOf(ports);
    }

    /** Returns the containers that run for the pod's lifetime: app containers and sidecars. */
    static List<Container> listLongRunningContainers(PodSpec spec) {
        List<Container> containers = new ArrayList<>(listNonNull(spec.getContainers()));
        for (Container initContainer : listNonNull(spec.getInitContainers())) {
            if (isSidecar(initContainer)) containers.add(initContainer);
        }
        return containers;
    }

    /** Returns the peak concurrent amounts. An init container runs concurrently with the sidecars listed before it. */
    private static ResourceList computePeakResources(
            PodSpec spec, Function<Container, ResourceList> containerResources) {
        ResourceList running = new ResourceList();
        ResourceList initPeak = new ResourceList();
        for (Container initContainer : listNonNull(spec.getInitContainers())) {
            if (isSidecar(initContainer)) running.add(containerResources.apply(initContainer));
            else initPeak.mergeMax(containerResources.apply(initContainer).add(running));
        }
        for (Container appContainer : listNonNull(spec.getContainers())) {
            running.add(containerResources.apply(appContainer));
        }
        return running.mergeMax(initPeak);
    }

    private static ResourceList computeResizeAwareRequests(Container container, PodStatus status) {
        ResourceList desiredRequests = getRequests(container.getResources());
        for (ContainerStatus containerStatus : PodStatusConverter.listContainerStatuses(status)) {
            if (containerStatus.getResources() == null
                    || !Objects.equals(containerStatus.getName(), container.getName())) {
                continue;
            }
            return applyResize(
                    desiredRequests, containerStatus.getResources(), containerStatus.getAllocatedResources(), status);
        }
        return desiredRequests;
    }

    private static ResourceList applyResize(
            ResourceList desiredRequests,
            ResourceRequirements actual,
            @Nullable Map<String, Quantity> allocated,
            PodStatus status) {
        ResourceList actualRequests = ResourceList.of(actual.getRequests()).mergeMax(ResourceList.of(allocated));
        var resizeCondition = PodStatusConverter.findCondition(status, "PodResizePending");
        return resizeCondition != null && "Infeasible".equals(resizeCondition.getReason())
                ? actualRequests
                : actualRequests.mergeMax(desiredRequests);
    }

    private static ResourceList getRequests(@Nullable ResourceRequirements resources) {
        return resources == null
                ? new ResourceList()
                : ResourceList.of(resources.getRequests()).applyDefaults(getLimits(resources));
    }

    private static ResourceList getLimits(@Nullable ResourceRequirements resources) {
        return ResourceList.of(resources == null ? null : resources.getLimits());
    }

    private static boolean isSidecar(Container initContainer) {
        return "Always".equals(initContainer.getRestartPolicy());
    }
}
