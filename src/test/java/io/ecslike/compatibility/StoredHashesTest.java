package io.ecslike.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.NodeConverter;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import io.ecslike.plan.PersistedState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.Workload;
import io.ecslike.planner.Planner;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.sandbox.SimulatedNode;
import io.ecslike.sandbox.TestCluster;
import io.ecslike.spot.SpotPrices;
import io.ecslike.state.ClusterState;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stored objects contain these hashes, recorded from 0438cd0. If one changes, an upgrade replaces or rewrites them. */
class StoredHashesTest {
    private static final KubernetesSerialization SERIALIZATION = new KubernetesSerialization();
    private static final String EVERY_FIELD = """
            taskDefinition:
              cpu: 1 vCPU
              memory: '2048'
              networkMode: bridge
              pidMode: task
              ipcMode: host
              volumes: [{name: data, host: {sourcePath: /data}}]
              runtimePlatform: {cpuArchitecture: ARM64, operatingSystemFamily: LINUX}
              placementConstraints: [{type: memberOf, expression: 'attribute:pool exists'}]
              containerDefinitions:
                - name: app
                  image: app:1
                  cpu: 256
                  memory: 512
                  memoryReservation: 256
                  resourceRequirements: [{type: GPU, value: '1'}]
                  portMappings: [{containerPort: 53, hostPort: 53, protocol: udp, name: dns}]
                  essential: true
                  dependsOn: [{containerName: init, condition: SUCCESS}]
                  entryPoint: [sh]
                  command: [-c, 'é <&>']
                  workingDirectory: /srv
                  environment: [{name: A, value: b}]
                  healthCheck: {command: [CMD, ok], interval: 5, timeout: 2, retries: 1, startPeriod: 10}
                  stopTimeout: 20
                  mountPoints: [{sourceVolume: data, containerPath: /data, readOnly: true}]
                  user: '1000'
                  privileged: false
                  readonlyRootFilesystem: true
                - {name: init, image: 'init:1', essential: false}
            podTemplate: {metadata: {labels: {a: b}}, spec: {volumes: [{name: scratch, emptyDir: {}}]}}
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            vc8o4vumgv | desiredCount: 1
            l7025mh562 | podTemplate: {metadata: {annotations: {ecslike.io/restarted-at: '2026-01-01T00:00:00Z'}}}
            921100q1v4 | podTemplate: {metadata: {labels: {}}, spec: {nodeSelector: {pool: a}, securityContext: {}}}
            gn580bb0fb | taskDefinition: {networkMode: awsvpc, containerDefinitions: [{name: a, image: a, portMappings: [{containerPort: 80}]}]}
            """)
    void revisionHashIsUnchanged(String expected, String spec) {
        assertThat(Revision.of(parseService(spec).getSpec()).getHash()).isEqualTo(expected);
    }

    @Test
    void revisionHashOfEveryFieldIsUnchanged() {
        assertThat(Revision.of(parseService(EVERY_FIELD).getSpec()).getHash()).isEqualTo("af16ocifck");
    }

    @Test
    void podNamePrefixIsUnchanged() {
        var identity = WorkloadId.ofService("shop", "web", "6f1c1f0e-8a53-4c5b-9d57-0b6f4f3d2a11");
        assertThat(identity.getPodNamePrefix("gpb1urim55")).isEqualTo("web-451de827-");
        assertThat(identity.getPodNamePrefix("ijr19qs37h")).isEqualTo("web-506c00be-");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            any#c3271d2d | desiredCount: 1
            any#141f2313 | placementConstraints: [{type: distinctInstance}]
            spot any type#ed31d9f1 | spot: {fallback: WAIT}
            spot c5.large#c25b998c | spot: {fallback: WAIT, instanceTypes: [{name: c5.large}]}
            on-demand#27027814 | spot: {onDemandBase: 1}
            batch#95380726 | capacityProviderStrategy: [{capacityProvider: batch, weight: 1}]
            """)
    void asksForValueIsUnchanged(String expected, String spec) {
        assertThat(planAsksFor(spec)).isEqualTo(expected);
    }

    /** Also pins the keyword of every query operator. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            any#c8e48799 | attribute:pool equals a
            any#57911d3f | attribute:pool not_equals a
            any#e764ded1 | attribute:pool exists
            any#3aef32ae | attribute:pool not_exists
            any#c270eb95 | attribute:pool in [a, b]
            any#154f2c69 | attribute:pool not_in [a, b]
            any#5d9bc040 | attribute:rack greater_than 3
            any#2a44941c | attribute:rack greater_than_equal 3
            any#28f5949b | attribute:rack less_than 3
            any#95d6e727 | attribute:rack less_than_equal 3
            any#0aee587c | attribute:ecs.instance-type matches c5.*
            any#715ff5cd | attribute:ecs.instance-type not_matches c5.*
            any#ccfcf9ed | (attribute:pool == a and attribute:rack exists) or attribute:pool == b
            """)
    void asksForValueOfAConstraintIsUnchanged(String expected, String expression) {
        assertThat(planAsksFor("placementConstraints: [{type: memberOf, expression: '" + expression + "'}]"))
                .isEqualTo(expected);
    }

    /** Pins the input of {@code ecslike.io/written}; {@link UpgradeIT} covers the operator's hash function. */
    @Test
    void daemonSetHashIsUnchanged() {
        assertThat(hashDaemonSet("")).isEqualTo("dedbee7d379a27c45d8a894cc81a60f1");
        assertThat(hashDaemonSet(EVERY_FIELD)).isEqualTo("d0db996c6c6a11a9ae7bb73adab5415f");
    }

    private static String hashDaemonSet(String spec) {
        EcsLikeService resource = parseService("schedulingStrategy: DAEMON\n" + spec);
        var daemonSet = createBlueprint(resource)
                .createDaemonSet(
                        requireNonNull(planOnFullNodes(resource).daemonSet()).selector());
        return Hashing.murmur3_128()
                .hashString(SERIALIZATION.asJson(daemonSet.getSpec()), UTF_8)
                .toString();
    }

    private static String planAsksFor(String spec) {
        EcsLikeService resource = parseService(spec);
        var start = (Action.CreatePod) planOnFullNodes(resource).actions().getFirst();
        return createBlueprint(resource)
                .createPod(start)
                .getMetadata()
                .getAnnotations()
                .get("ecslike.io/asks-for");
    }

    private static Plan planOnFullNodes(EcsLikeService resource) {
        PodFactory blueprint = createBlueprint(resource);
        Workload service = PodFactory.toWorkload(
                resource,
                resolveRules(resource),
                _ -> SpotPrices.NONE,
                blueprint.getRevisionHash(),
                Map.of(
                        blueprint.getRevisionHash(),
                        blueprint.buildRevisionTemplate(blueprint.createDryRunPod(), VolumeLookup.NONE)));
        var clusterState = new ClusterState();
        for (String rack : List.of("2", "3", "4")) {
            clusterState.put(NodeConverter.of(SimulatedNode.node("rack-" + rack)
                    .label("pool", "a")
                    .label("rack", rack)
                    .pods(0)
                    .build()));
        }
        return new Planner(clusterState, new Random(1), () -> Set.of("c5.large", "m5.large"))
                .planService(service, PersistedState.NONE, Instant.parse("2026-01-01T00:00:00Z"));
    }

    private static PodFactory createBlueprint(EcsLikeService resource) {
        return new PodFactory(resource, Revision.of(resource.getSpec()), resolveRules(resource));
    }

    private static EffectiveRules resolveRules(EcsLikeService resource) {
        return ServiceRulesResolver.of(resource, List.of(), Map.of());
    }

    private static EcsLikeService parseService(String spec) {
        return SERIALIZATION.unmarshal(
                TestCluster.renderManifest("web", spec).replace("---\n", ""), EcsLikeService.class);
    }
}
