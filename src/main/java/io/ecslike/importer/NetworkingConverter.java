package io.ecslike.importer;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import io.ecslike.model.KubernetesNames;
import io.ecslike.model.MetadataKeys;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Converts load balancers, service registries and Service Connect, and adds the settings for deployments that drop no
 * requests.
 */
final class NetworkingConverter {
    /** The time for a load balancer to register or deregister a task. */
    private static final int PROPAGATION_DELAY_SECONDS = 30;

    private static final int DEFAULT_STOP_TIMEOUT_SECONDS = 30;

    private final ManifestBuilder manifest;
    private final List<ImportedContainer> containers;
    private final Function<String, Optional<TargetGroup>> targetGroups;
    private final NameAllocator bindingNames = new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "binding");
    private final Set<ImportedContainer> loadBalancedContainers = new LinkedHashSet<>();
    private int preStopDelaySeconds = PROPAGATION_DELAY_SECONDS;
    private @Nullable ObjectNode kubernetesService;

    NetworkingConverter(
            ManifestBuilder manifest,
            List<ImportedContainer> containers,
            Function<String, Optional<TargetGroup>> targetGroups) {
        this.manifest = manifest;
        this.containers = containers;
        this.targetGroups = targetGroups;
    }

    void convertNetworking(TrackedField service) {
        TrackedField loadBalancers = service.getField("loadBalancers", "loadBalancer");
        loadBalancers.readObjects().forEach(this::convertLoadBalancer);
        service.getField("serviceRegistries").readObjects().forEach(this::convertServiceRegistry);
        TrackedField serviceConnect = service.getField("serviceConnectConfiguration");
        if (serviceConnect.getField("enabled").isTrue()) {
            serviceConnect.markChanged(
                    "other services are reached by their Kubernetes Service's name, without a proxy");
            serviceConnect.getField("services", "service").readObjects().forEach(this::convertServiceConnectPort);
        }
        if (!loadBalancedContainers.isEmpty()) {
            addPreStopDelay(loadBalancers);
        }
    }

    private void convertLoadBalancer(TrackedField loadBalancer) {
        Optional<Integer> port = loadBalancer.getField("containerPort").readNonZeroInteger();
        if (port.isEmpty()) {
            loadBalancer.markDropped("containerPort is missing or unresolved");
            return;
        }
        ImportedContainer container = ImportedContainer.getByName(containers, loadBalancer.getField("containerName"));
        List<String> protocols = listProtocols(container, port.get());
        protocols.forEach(protocol -> exposePort(port.get(), port.get(), protocol));
        loadBalancer.markChanged("became port " + port.get() + " of the Service " + manifest.getName());

        TrackedField arn = loadBalancer.getField("targetGroupArn");
        Optional<TargetGroup> targetGroup = arn.readString().flatMap(targetGroups);
        targetGroup
                .flatMap(TargetGroup::getDeregistrationDelaySeconds)
                .ifPresent(seconds -> preStopDelaySeconds = Math.max(preStopDelaySeconds, seconds));
        if (loadBalancedContainers.add(container) && protocols.contains("TCP")) {
            addReadinessProbe(container, port.get(), targetGroup, loadBalancer);
        }
        if (arn.isPresent() && !arn.isUnresolved()) {
            addTargetGroupBinding(arn.readRequiredString(), port.get(), targetGroup);
        } else {
            String originalTarget = arn.readString()
                    .or(() ->
                            loadBalancer.getField("loadBalancerName", "elbName").readString())
                    .orElse("the load balancer");
            manifest.addPrerequisite("an Ingress or a TargetGroupBinding for port " + port.get() + " of the Service "
                    + manifest.getName() + ", to replace " + originalTarget);
        }
    }

    private static List<String> listProtocols(ImportedContainer container, int port) {
        List<String> protocols = container
                .definition()
                .path("portMappings")
                .valueStream()
                .filter(mapping -> mapping.path("containerPort").asInt() == port)
                .map(NetworkingConverter::getProtocol)
                .toList();
        return protocols.isEmpty() ? List.of("TCP") : protocols;
    }

    private static String getProtocol(JsonNode mapping) {
        return Ascii.toUpperCase(mapping.path("protocol").asText("tcp"));
    }

    private void addReadinessProbe(
            ImportedContainer container, int port, Optional<TargetGroup> targetGroup, TrackedField loadBalancer) {
        if (container.definition().has("healthCheck")) {
            loadBalancer.markChanged("readiness uses the container's healthCheck instead of the load balancer's");
        } else if (targetGroup.isPresent()) {
            manifest.getPodContainer(container.name())
                    .set("readinessProbe", targetGroup.get().buildReadinessProbe(port, loadBalancer));
        } else {
            manifest.getPodContainer(container.name())
                    .withObject("/readinessProbe/tcpSocket")
                    .put("port", port);
            loadBalancer.markChanged(
                    "its target group is not in the input, so the readiness probe is a TCP check; add the output of 'aws elbv2 describe-target-groups'");
        }
    }

    private void addTargetGroupBinding(String arn, int port, Optional<TargetGroup> targetGroup) {
        // ECS requires targetType=ip with networkMode=awsvpc, and targetType=instance otherwise.
        boolean isAwsvpc =
                manifest.getTaskDefinition().path("networkMode").asText().equals("awsvpc");
        String targetType = targetGroup.flatMap(TargetGroup::getTargetType).orElse(isAwsvpc ? "ip" : "instance");
        ObjectNode spec = manifest.addResource(
                        "elbv2.k8s.aws/v1beta1",
                        "TargetGroupBinding",
                        bindingNames.allocateName(manifest.getName() + "-" + port))
                .putObject("spec");
        spec.putObject("serviceRef").put("name", manifest.getName()).put("port", port);
        // Without multiClusterTargetGroup, the controller would deregister the tasks that still run on ECS.
        spec.put("targetGroupARN", arn).put("targetType", targetType).put("multiClusterTargetGroup", true);
        manifest.addPrerequisite(
                "the AWS Load Balancer Controller, and a security group rule that lets the load balancer reach the "
                        + (targetType.equals("ip") ? "pods" : "node ports"));
        if (targetType.equals("ip")) {
            manifest.addPrerequisite(
                    "the label elbv2.k8s.aws/pod-readiness-gate-inject=enabled on the namespace, so that deployments wait for the load balancer");
        } else {
            getKubernetesService().put("type", "NodePort");
        }
    }

    private void addPreStopDelay(TrackedField loadBalancers) {
        Set<String> dependencyNames = containers.stream()
                .flatMap(container -> container.definition().path("dependsOn").valueStream())
                .map(dependency -> dependency.path("containerName").asText())
                .collect(toSet());
        // Backend containers must also keep running until in-flight requests complete.
        for (ImportedContainer container : containers) {
            if (loadBalancedContainers.contains(container)
                    || (container.isEssential() && !dependencyNames.contains(container.name()))) {
                manifest.getPodContainer(container.name())
                        .withObject("/lifecycle/preStop/sleep")
                        .put("seconds", preStopDelaySeconds);
            }
        }
        long maxStopTimeoutSeconds = containers.stream()
                .mapToLong(
                        container -> container.definition().path("stopTimeout").asInt(DEFAULT_STOP_TIMEOUT_SECONDS))
                .max()
                .orElseThrow();
        loadBalancedContainers
                .iterator()
                .next()
                .definition()
                .put("stopTimeout", maxStopTimeoutSeconds + preStopDelaySeconds);
        manifest.getSpec().put("minReadySeconds", PROPAGATION_DELAY_SECONDS);
        loadBalancers.markChanged("a task keeps serving for " + preStopDelaySeconds
                + " s after termination starts, which is added to stopTimeout; a new task counts as healthy after "
                + PROPAGATION_DELAY_SECONDS
                + " s");
    }

    /** Cloud Map publishes the task's IP address, so all ports were reachable. */
    private void convertServiceRegistry(TrackedField registry) {
        containers.stream()
                .flatMap(
                        container -> container.definition().path("portMappings").valueStream())
                .forEach(mapping -> {
                    int port = mapping.path("containerPort").asInt();
                    exposePort(port, port, getProtocol(mapping));
                });
        if (kubernetesService == null) {
            getKubernetesService().put("clusterIP", "None");
        }
        registry.markDropped(
                "clients in the cluster use the Service " + manifest.getName() + " instead of the Cloud Map name");
    }

    private void convertServiceConnectPort(TrackedField entry) {
        TrackedField portName = entry.getField("portName");
        String name = portName.readRequiredString();
        int targetPort = containers.stream()
                .flatMap(container -> container.source().getField("portMappings").readObjects().stream())
                .filter(mapping ->
                        mapping.getField("name").peekString().orElse("").equals(name))
                .flatMap(mapping -> mapping.getField("containerPort").readNonZeroInteger().stream())
                .findFirst()
                .orElseThrow(() -> portName.createError("no port mapping is named " + name));
        List<TrackedField> aliases =
                entry.getField("clientAliases", "clientAlias").readObjects();
        int port = aliases.stream()
                .findFirst()
                .flatMap(alias -> alias.getField("port").readNonZeroInteger())
                .orElse(targetPort);
        entry.markChanged("clients reach it at " + manifest.getName() + ":" + exposePort(port, targetPort, "TCP"));
    }

    /**
     * Adds a Service port and returns its number. Uses {@code targetPort} if {@code requestedPort} already maps to
     * another target port.
     */
    private int exposePort(int requestedPort, int targetPort, String protocol) {
        ObjectNode port = ManifestBuilder.getOrAddEntry(
                getKubernetesService().withArrayProperty("ports"),
                "name",
                Ascii.toLowerCase(protocol) + "-" + requestedPort);
        if (port.path("targetPort").asInt(targetPort) != targetPort && requestedPort != targetPort) {
            return exposePort(targetPort, targetPort, protocol);
        }
        port.put("port", requestedPort).put("targetPort", targetPort).put("protocol", protocol);
        return requestedPort;
    }

    private ObjectNode getKubernetesService() {
        if (kubernetesService == null) {
            kubernetesService =
                    manifest.addResource("v1", "Service", manifest.getName()).putObject("spec");
            kubernetesService.putObject("selector").put(MetadataKeys.SERVICE, manifest.getName());
        }
        return kubernetesService;
    }
}
