package io.ecslike.cli.explain;

import static io.ecslike.sandbox.SimulatedNode.node;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.CliResult;
import io.ecslike.cli.ClusterDumpBuilder;
import io.ecslike.cli.terminal.ExitCode;
import org.junit.jupiter.api.Test;

class ExplainCommandTest {
    @Test
    void showsFiltersAndStrategyStepsForPlacementAndScaleIn() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(1, 3)
                .node(node("gpu").taint("gpu", "true", "NoSchedule"))
                .unmanagedPod("b3", "16Gi")
                .unmanagedPod("b2", "1Gi")
                .tasks("web", "a1", "a1", "b1")
                .service("web", """
                        desiredCount: 3
                        placementStrategy: [{type: spread, field: "attribute:ecs.availability-zone"}, {type: binpack, field: memory}]
                        """)
                .runCli("explain", "ecs/web");

        assertThat(result.out()).isEqualTo("""
                default/web: 3 of 3 tasks placed

                Where the next task would go
                  NODES  STEP
                      5  in the cluster
                      4  filter                                   1 rejected: untolerated taint gpu
                      3  filter                                   1 rejected: insufficient memory
                      2  spread(attribute:ecs.availability-zone)  fewest tasks in the domain (1): b2, b1
                      1  binpack(memory)                          least memory free (15360 MiB): b2
                  => b2

                Which task would be stopped first
                  NODES  STEP, IN REVERSE
                      1  spread(attribute:ecs.availability-zone)  most tasks in the domain (2): a1
                      1  binpack(memory)                          most memory free (15872 MiB): a1
                  => web-3 on a1: the newest remaining task
                """);
        assertThat(result.exitCode()).isEqualTo(ExitCode.OK);
    }

    @Test
    void reportsFreeCapacityOfClosestNode() {
        CliResult result = ClusterDumpBuilder.withNodesPerZone(1)
                .unmanagedPod("a1", "16284Mi")
                .service("web", "desiredCount: 2")
                .runCli("explain", "web");

        assertThat(result.exitCode()).isEqualTo(ExitCode.UNSATISFIED);
        assertThat(result.out())
                .contains("0 of 2 tasks placed", "=> no node fits.", "a1, has 3840 CPU units (3750m) and 100 MiB free");
    }

    @Test
    void ranksSpotPools() {
        JsonNode report = ClusterDumpBuilder.withNodesPerZone(1)
                .node(node("expensive").spot().instanceType("big"))
                .node(node("cheap").spot().instanceType("small"))
                .prices(
                        "{instanceType: big, zone: us-east-1a, price: 2}, {instanceType: small, zone: us-east-1a, price: 0.5}")
                .service("web", "spot: {enabled: true, instanceTypes: [{name: big, maxPrice: 1}, {name: small}]}")
                .runCli("explain", "web", "-o", "json")
                .parseDocuments()
                .getFirst();

        assertThat(report.path("pools").findValuesAsText("pool"))
                .containsExactly("small in us-east-1a", "big in us-east-1a");
        assertThat(report.at("/next/filters").findValuesAsText("rule"))
                .containsExactlyInAnyOrder("not spot capacity", "spot price not within maxPrice");
        assertThat(report.at("/next/node").asText()).isEqualTo("cheap");
    }

    @Test
    void unknownServiceNameGetsSpellingSuggestion() {
        CliResult result =
                ClusterDumpBuilder.withNodesPerZone(1).service("frontend", "").runCli("explain", "fronted");

        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.err()).contains("no service named fronted; did you mean frontend?");
    }
}
