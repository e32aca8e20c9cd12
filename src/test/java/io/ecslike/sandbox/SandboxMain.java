package io.ecslike.sandbox;

import static io.ecslike.sandbox.SimulatedNode.node;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.ecslike.sandbox.Sandbox.Option;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs a sandbox for the scripts until the process is killed. The kubeconfig file is created when it is ready. */
public final class SandboxMain {
    private SandboxMain() {}

    /** Takes {@code demo} (simulated nodes and the operator) or {@code bare} (neither), then the kubeconfig's path. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        boolean isDemo = arguments[0].equals("demo");
        Sandbox sandbox = isDemo
                ? Sandbox.start(Option.UNTHROTTLED, Option.CRDS)
                : Sandbox.start(Option.NO_KUBELETS, Option.ROUTE_TO_PODS);
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::close));
        // The client's threads would keep the JVM alive after a failure.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        if (isDemo) {
            sandbox.getNodeManager().addNodes(createDemoNodes());
            new OperatorInstallation(sandbox).startReplica(Map.of());
        }
        Path kubeconfig = Path.of(arguments[1]);
        Files.move(Files.copy(sandbox.getKubeconfig(), Path.of(kubeconfig + ".part")), kubeconfig, ATOMIC_MOVE);
        Thread.currentThread().join();
    }

    /** Returns the nodes that the manifests in {@code examples/} require. */
    public static List<SimulatedNode> createDemoNodes() {
        List<SimulatedNode> nodes = new ArrayList<>();
        for (String zone : SimulatedNodeManager.ZONES) {
            String zoneLetter = zone.substring(zone.length() - 1);
            nodes.add(node(zoneLetter + "1").zone(zone));
            nodes.add(node(zoneLetter + "2").zone(zone));
            nodes.add(node(zoneLetter + "3")
                    .zone(zone)
                    .instanceType("t2.medium")
                    .cpu("2")
                    .memory("4Gi"));
        }
        nodes.add(node("a-spot")
                .zone("us-east-1a")
                .spot()
                .instanceType("m5.2xlarge")
                .cpu("8")
                .memory("32Gi"));
        nodes.add(node("b-spot")
                .zone("us-east-1b")
                .spot()
                .instanceType("m6i.2xlarge")
                .cpu("8")
                .memory("32Gi"));
        nodes.add(node("c-spot")
                .zone("us-east-1c")
                .spot()
                .instanceType("m5.2xlarge")
                .cpu("8")
                .memory("32Gi"));
        return nodes;
    }
}
