package io.ecslike.convert;

import static io.ecslike.convert.ObjectFixtures.createNode;
import static io.ecslike.convert.ObjectFixtures.parsePodSpec;
import static io.ecslike.convert.ObjectFixtures.parseYaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.DaemonSetInfo;
import io.ecslike.model.HostPort;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.Resources;
import io.ecslike.model.Toleration;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodRequirementsConverterTest {
    private static PodRequirements convertSpec(String spec) {
        return PodRequirementsConverter.of("shop", Map.of("app", "web"), parsePodSpec(spec), VolumeLookup.NONE);
    }

    private static PodRequirements convertSpecWithVolume(String accessMode, String phase, String volume) {
        VolumeLookup volumes = new VolumeLookup() {
            @Override
            public PersistentVolumeClaim findClaim(String namespace, String name) {
                return parseYaml(
                        "{spec: {volumeName: pv, accessModes: [%s]}, status: {phase: %s}}".formatted(accessMode, phase),
                        PersistentVolumeClaim.class);
            }

            @Override
            public PersistentVolume findVolume(String name) {
                return parseYaml(volume, PersistentVolume.class);
            }
        };
        return PodRequirementsConverter.of(
                "shop",
                Map.of(),
                parsePodSpec("volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"),
                volumes);
    }

    @ParameterizedTest
    @CsvSource({
        "0.5, 500, 1",
        "100m, 100, 1",
        "1e3, 1000000, 1000",
        "1G, 1000000000000, 1000000000",
        "1Gi, 1073741824000, 1073741824",
        "1n, 1, 1",
        "0, 0, 0",
        ".5Ki, 512000, 512",
        "129e-6, 1, 1",
        "1e-999999999, 1, 1",
        "9007199254740993, 9223372036854775, 9007199254740993",
        "8Ei, 9223372036854775, 9223372036854776",
        "1e999999999, 9223372036854775, 9223372036854776"
    })
    void quantitiesAreParsedExactlyRoundedUpAndClamped(String quantity, long milliCpu, long bytes) {
        assertThat(convertSpec("containers: [{resources: {requests: {cpu: '%s', memory: '%1$s'}}}]".formatted(quantity))
                        .requests())
                .isEqualTo(Resources.of(milliCpu, bytes));
    }

    @Test
    void invalidQuantityErrorNamesResourceAndValue() {
        assertThatThrownBy(() -> convertSpec("containers: [{resources: {limits: {cpu: lots}}}]"))
                .hasMessage("cpu: \"lots\" is not a quantity");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a limit becomes the request       | 2000 | containers: [{resources: {limits: {cpu: 2}}}]
            a request of zero stays zero      | 0    | containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2}}}]
            containers and sidecars add up    | 6000 | {initContainers: [SIDECAR], containers: [ONE, ONE, ONE, ONE]}
            init includes earlier sidecars    | 5000 | {initContainers: [SIDECAR, THREE], containers: [ONE]}
            init excludes later sidecars      | 3000 | {initContainers: [THREE, SIDECAR], containers: [ONE]}
            pod-level requests override       | 4100 | {resources: {requests: {cpu: 4}}, overhead: {cpu: 100m}, containers: [ONE]}
            requests override pod-level limit | 1000 | {resources: {limits: {cpu: 4}}, containers: [ONE]}
            pod-level limit is the default    | 4000 | {resources: {limits: {cpu: 4}}, containers: [{}]}
            null fields request nothing       | 0    | {initContainers: null, containers: [null, {resources: {requests: {cpu: null}, limits: null}}]}
            """)
    void computesEffectiveRequests(String description, long milliCpu, String spec) {
        String yaml = spec.replace("SIDECAR", "{restartPolicy: Always, resources: {requests: {cpu: 2}}}")
                .replace("ONE", "{resources: {requests: {cpu: 1}}}")
                .replace("THREE", "{resources: {requests: {cpu: 3}}}");
        assertThat(convertSpec(yaml).requests().milliCpu()).as(description).isEqualTo(milliCpu);
    }

    @Test
    void sumOfRequestsIsRoundedOnce() {
        String container = "{resources: {limits: {memory: 0.1Gi, nvidia.com/gpu: 1}}}";
        assertThat(convertSpec("containers: [" + container + ", " + container + "]")
                        .requests())
                .isEqualTo(new Resources(0, 214_748_365, Map.of("nvidia.com/gpu", 2L)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 | containers: [{resources: {limits: {memory: 10}}}, {resources: {limits: {memory: 20}}}]
            0  | containers: [{resources: {limits: {memory: 10}}}, {}]
            45 | {resources: {limits: {memory: 40}}, overhead: {memory: 5}, containers: [{}]}
            """)
    void computesEffectiveMemoryLimit(long bytes, String spec) {
        assertThat(convertSpec(spec).memoryLimitBytes()).isEqualTo(bytes);
    }

    @Test
    void hostPortsComeFromLongRunningContainers() {
        String containers =
                "initContainers: [{ports: [{hostPort: 1}]}, {restartPolicy: Always, ports: [{hostPort: 2}]}]\n"
                        + "containers: [{ports: [{containerPort: 3}]}]";
        assertThat(convertSpec(containers).ports()).containsExactly(new HostPort(2, "TCP", HostPort.ANY_IP));
        assertThat(convertSpec("hostNetwork: true\n" + containers).ports())
                .extracting(HostPort::port)
                .containsExactlyInAnyOrder(2, 3);
    }

    @Test
    void affinityTermsUsePodNamespaceAndLabels() {
        List<AffinityTerm> terms = convertSpec("""
                affinity:
                  podAffinity:
                    requiredDuringSchedulingIgnoredDuringExecution:
                      - {labelSelector: {}, matchLabelKeys: [app, absent]}
                      - {labelSelector: {}, mismatchLabelKeys: [app], namespaceSelector: {}}
                """).affinity();
        assertThat(terms.getFirst().matchesPod("shop", Map.of(), Map.of("app", "web")))
                .isTrue();
        assertThat(terms.getFirst().matchesPod("shop", Map.of(), Map.of("app", "db")))
                .isFalse();
        assertThat(terms.getFirst().matchesPod("other", Map.of(), Map.of("app", "web")))
                .isFalse();
        assertThat(terms.get(1).matchesPod("other", Map.of(), Map.of("app", "db")))
                .isTrue();
        assertThat(terms.get(1).matchesPod("other", Map.of(), Map.of("app", "web")))
                .isFalse();
    }

    @Test
    void tolerationsCompareValuesUnlessOperatorIsExists() {
        assertThat(convertSpec("tolerations: [{key: a}, {operator: Exists}, {key: b, operator: Gt, value: '1'}]")
                        .tolerations())
                .containsExactly(new Toleration("a", "", ""), new Toleration("", null, ""));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a missing volume claim (data)     | volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]
            an ephemeral volume claim (v)     | volumes: [{name: v, ephemeral: {}}]
            an attached disk (v)              | volumes: [{name: v, awsElasticBlockStore: {}}]
            a resource claim                  | resourceClaims: [{name: gpu}]
            a scheduling gate                 | schedulingGates: [{name: quota}]
            a scheduling group                | schedulingGroup: {podGroupName: gang}
            a custom scheduler (volcano)      | schedulerName: volcano
                                              | {schedulerName: default-scheduler, volumes: [{name: v, emptyDir: {}}]}
                                              | topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]
            """)
    void detectsFeaturesThatRequireKubeScheduler(String expectedFeature, String spec) {
        assertThat(convertSpec(spec).schedulerOnlyReason()).isEqualTo(expectedFeature);
    }

    @ParameterizedTest
    @CsvSource({
        "ReadWriteOnce, Pending, nfs: {}, an unbound volume claim (data)",
        "ReadWriteOncePod, Bound, nfs: {}, a ReadWriteOncePod volume claim (data)",
        "ReadWriteOnce, Bound, csi: {driver: ebs}, a volume that counts toward a node's attach limit (data)",
        "ReadWriteMany, Bound, nfs: {},"
    })
    void detectsClaimsThatRequireKubeScheduler(String accessMode, String phase, String source, String expectedFeature) {
        assertThat(convertSpecWithVolume(accessMode, phase, "spec: {" + source + "}")
                        .schedulerOnlyReason())
                .isEqualTo(expectedFeature);
    }

    @Test
    void boundVolumeRestrictsPodToItsNodeAffinityAndZones() {
        NodeSelector selector =
                convertSpecWithVolume("ReadWriteOnce", "Bound", """
                metadata: {labels: {failure-domain.beta.kubernetes.io/zone: a__b}}
                spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists}]}]}}}
                """).volumeSelector();
        assertThat(selector.matches(createNode("n", "disk: x, topology.kubernetes.io/zone: b")))
                .isTrue();
        assertThat(selector.matches(createNode("n", "disk: x"))).isTrue();
        assertThat(selector.matches(createNode("n", "disk: x, topology.kubernetes.io/zone: c")))
                .isFalse();
        assertThat(selector.matches(createNode("n", "topology.kubernetes.io/zone: b")))
                .isFalse();
    }

    @Test
    void listsIgnoredSchedulingPreferences() {
        assertThat(PodRequirementsConverter.listIgnoredPreferences(parsePodSpec("""
                affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}, nodeAffinity: {}}
                topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}, {whenUnsatisfiable: ScheduleAnyway}]
                """)))
                .containsExactly(
                        "affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution",
                        "topologySpreadConstraints[1] (ScheduleAnyway)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | {}                                  | node.kubernetes.io/unschedulable
            false | {}                                  | node.kubernetes.io/network-unavailable
            true  | {hostNetwork: true}                 | node.kubernetes.io/network-unavailable
            false | {}                                  | gpu
            true  | {tolerations: [{operator: Exists}]} | gpu
            false | {nodeName: other}                   | node.kubernetes.io/unschedulable
            false | {nodeSelector: {a: b}}              | node.kubernetes.io/unschedulable
            """)
    void daemonSetEligibilityFollowsTolerationsAndSelectors(boolean expectedToRun, String spec, String taint) {
        DaemonSetInfo daemon = ObjectFixtures.convertWithBothDecoders(
                "spec: {template: {spec: " + spec + "}}", DaemonSet.class, PodRequirementsConverter::toDaemonSetInfo);
        assertThat(daemon.shouldRunOn(createNode("spec: {taints: [{key: " + taint + ", effect: NoSchedule}]}")))
                .isEqualTo(expectedToRun);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | 0   | containers: [{livenessProbe: {}}]
            true  | 0   | readinessGates: [{conditionType: lb}]
            true  | 30  | initContainers: [{restartPolicy: Always, readinessProbe: {}}]
            true  | 335 | containers: [{startupProbe: {failureThreshold: 30}, readinessProbe: {initialDelaySeconds: 5}}, {readinessProbe: {}}]
            true  | 80  | containers: [{readinessProbe: {timeoutSeconds: 20, successThreshold: 2}}]
            true  | 2147483647 | containers: [{startupProbe: {failureThreshold: 2147483647, periodSeconds: 2147483647}}]
            """)
    void detectsHealthChecksAndComputesStartupTimeout(
            boolean expectedHealthCheck, long expectedTimeoutSeconds, String spec) {
        assertThat(PodRequirementsConverter.hasHealthCheck(parsePodSpec(spec))).isEqualTo(expectedHealthCheck);
        assertThat(PodRequirementsConverter.computeStartupTimeout(parsePodSpec(spec)))
                .hasSeconds(expectedTimeoutSeconds);
    }
}
