package io.ecslike.cli.map;

import static io.ecslike.sandbox.SimulatedNode.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.cli.CliResult;
import io.ecslike.cli.ClusterDumpBuilder;
import org.junit.jupiter.api.Test;

class MapCommandTest {
    @Test
    void smallClusterPrintsOneLinePerNode() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(1)
                .node(node("b-spot").zone("us-east-1b").spot().cpu("1").memory("1Gi"))
                .prices(
                        "{instanceType: m5.xlarge, zone: us-east-1a, price: 9}, {instanceType: m5.xlarge, zone: us-east-1b, price: 0.07}")
                .tasks("web", "a1", "b-spot", "b-spot")
                .unmanagedPod("a1", "7680Mi")
                .runCli("map");

        assertThat(result.out()).isEqualTo("""
                Cluster: 2 nodes (1 spot), 3 tasks, CPU 20%, memory 52%, $0.07/h for 1 priced node

                us-east-1a: 1 node, 1 task, CPU 12%, memory 50%
                  NODE    TYPE                    CPU              MEMORY           TASKS
                  a1      m5.xlarge               ██········  12%  █████·····  50%  web:1 +1 other pod

                us-east-1b: 1 node (1 spot), 2 tasks, CPU 50%, memory 100%, $0.07/h
                  NODE    TYPE                    CPU              MEMORY           TASKS
                  b-spot  m5.xlarge spot $0.07/h  █████·····  50%  ██████████ 100%  web:2

                SERVICE      TASKS  WAITING  us-east-1a  us-east-1b
                default/web      3        0           1           2
                """);
    }

    @Test
    void thousandNodesPrintAsCompactGrid() {
        ClusterDumpBuilder dump =
                ClusterDumpBuilder.withNodesPerZone(400, 300, 300).unmanagedPod("b7", "16Gi");

        String output = dump.runCli("map").out();

        assertThat(output.lines())
                .hasSizeLessThan(25)
                .allMatch(line -> line.length() <= 120)
                .anyMatch(line -> line.startsWith("  █··"));
        assertThat(dump.runCli("map", "--all").out()).contains("a400", "c300");
    }

    @Test
    void unschedulableDaemonTaskCountsAsWaiting() {
        String output = ClusterDumpBuilder.withNodesPerZone(1)
                .unmanagedPod("a1", "16Gi")
                .unschedulableDaemonTask("agent", "a1")
                .runCli("map")
                .out();

        assertThat(output).contains("0 tasks", "memory 100%").containsPattern("default/agent +0 +1 +0");
    }

    @Test
    void tasksInOtherNamespacesCountAsOtherPods() {
        assertThat(ClusterDumpBuilder.withNodesPerZone(1)
                        .tasks("web", "a1")
                        .runCli("map", "-n", "shop")
                        .out())
                .contains("0 tasks", "+1 other pod")
                .doesNotContain("web");
    }
}
