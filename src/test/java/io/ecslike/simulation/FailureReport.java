package io.ecslike.simulation;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.PodInfo;
import io.ecslike.model.Resources;
import io.ecslike.model.TaskInfo;
import java.util.ArrayList;
import java.util.List;

/** Renders the last events and the final state of a failed history, for debugging. */
final class FailureReport {
    private static final int MAX_LOG_LINES = 60;

    private FailureReport() {}

    static String renderReport(Simulation simulation) {
        List<String> lines = new ArrayList<>(simulation.eventLog.subList(
                Math.max(0, simulation.eventLog.size() - MAX_LOG_LINES), simulation.eventLog.size()));
        for (NodeProperties node : simulation.cluster.nodes.values()) {
            lines.add("%s %s ready=%s %s spot=%s %s %d MiB %d pods"
                    .formatted(
                            node.name(),
                            node.drainState(),
                            node.isReady(),
                            node.taints(),
                            node.spot(),
                            node.labels().get("tier"),
                            node.allocatable().memoryBytes() / Resources.MIB,
                            node.maxPods()));
        }
        for (PodInfo pod : simulation.cluster.pods.values()) {
            TaskInfo task = pod.task();
            lines.add("%s on %s live=%s %d MiB %s"
                    .formatted(
                            pod.name(),
                            pod.node(),
                            pod.isActive(),
                            pod.reservation().requests().memoryBytes() / Resources.MIB,
                            task == null
                                    ? ""
                                    : task.revision() + " " + pod.getBinding() + " ready=" + pod.isReady() + " "
                                            + task.moveSource()));
        }
        simulation.resources.services.forEach((name, service) -> {
            lines.add(name + " " + SpecMutations.JSON.valueToTree(service.getSpec()));
            lines.add("  " + SpecMutations.JSON.valueToTree(service.getStatus()));
        });
        return String.join("\n", lines);
    }
}
