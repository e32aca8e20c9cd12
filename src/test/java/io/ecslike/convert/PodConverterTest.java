package io.ecslike.convert;

import static io.ecslike.convert.ObjectFixtures.convertPod;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.AffinityTerm;
import io.ecslike.model.BindingState;
import io.ecslike.model.HostPort;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodInfo.OwnerKind;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.Requirement;
import io.ecslike.model.Resources;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.TaskInfo.MetadataFlag;
import io.ecslike.model.TerminationCause;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PodConverterTest {
    private static final String SERVICE_OWNER =
            "{apiVersion: ecslike.io/v1alpha1, kind: EcsLikeService, name: web, uid: s, controller: true}";
    private static final String DAEMON_SET_OWNER =
            "{apiVersion: apps/v1, kind: DaemonSet, name: logs, uid: d, controller: true}";
    private static final String UNSCHEDULABLE =
            "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]";
    private static final Instant ONE_AM = Instant.parse("2026-01-01T01:00:00Z");

    private static PodInfo convertOwnedPod(String owner, String metadata, String spec, String status) {
        return convertPod("metadata: {name: p, ownerReferences: [%s], %s}\nspec: {%s}\nstatus: {%s}"
                .formatted(owner, metadata, spec, status));
    }

    private static RuntimeStatus convertStatus(String status) {
        return convertOwnedPod(SERVICE_OWNER, "", "nodeName: a", status).getStatus();
    }

    @Test
    void convertsAllTaskFields() {
        PodInfo pod = convertPod("""
                metadata:
                  namespace: shop
                  name: web-0
                  uid: u
                  creationTimestamp: 2026-01-01T00:00:00Z
                  deletionTimestamp: "2026-01-01T01:00:00Z"
                  labels: {ecslike.io/service: edited, ecslike.io/revision: r1, ecslike.io/distinct: web}
                  annotations:
                    ecslike.io/protected-until: "2026-01-01T03:00:00+02:00"
                    ecslike.io/guarded: "true"
                    ecslike.io/eviction-asked-at: "2026-01-01T01:00:00Z"
                    ecslike.io/replaces: old
                    ecslike.io/move-reason: price
                  ownerReferences: [%s]
                spec:
                  nodeName: a
                  overhead: {cpu: 10m}
                  containers: [{name: web, resources: {requests: {cpu: 250m}}, ports: [{hostPort: 80, hostIP: 10.0.0.1, protocol: UDP}]}]
                """.formatted(SERVICE_OWNER));
        TaskInfo task = new TaskInfo(
                "web",
                "r1",
                Set.of(MetadataFlag.DISTINCT, MetadataFlag.PROTECTED),
                ONE_AM,
                ONE_AM,
                new TaskInfo.MoveSource("old", "price"),
                null);
        var reservation =
                new PodInfo.Reservation(Resources.of(260, 0), List.of(new HostPort(80, "UDP", "10.0.0.1")), List.of());
        var labels = Map.of(MetadataKeys.SERVICE, "edited", MetadataKeys.REVISION, "r1", MetadataKeys.DISTINCT, "web");
        assertThat(pod)
                .isEqualTo(new PodInfo(
                        "shop",
                        "web-0",
                        "u",
                        "a",
                        labels,
                        reservation,
                        OwnerKind.REPLICA,
                        "s",
                        ONE_AM,
                        new PodLifecycle(
                                Instant.parse("2026-01-01T00:00:00Z"), BindingState.BOUND, RuntimeStatus.INITIAL),
                        task));
    }

    @Test
    void unparsableProtectedUntilNeverExpires() {
        assertThat(convertOwnedPod(SERVICE_OWNER, "annotations: {ecslike.io/protected-until: soon}", "", "")
                        .asTask()
                        .protectedUntil())
                .isEqualTo(Instant.MAX);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "spec: {containers: null}",
                "{spec: {nodeName: a}, status: {phase: Succeeded}}",
                "{spec: {nodeName: a}, status: {phase: Failed}}",
                "metadata: {annotations: {ecslike.io/pinned-to: a}}"
            })
    void unmanagedPodWithoutReservationConvertsToNull(String yaml) {
        assertThat(convertPod(yaml)).isNull();
    }

    @Test
    void preemptingPodIsAssignedToNominatedNode() {
        assertThat(convertPod("status: {nominatedNodeName: a}").node()).isEqualTo("a");
    }

    @Test
    void labelsWithoutControllerReferenceDoNotIdentifyTask() {
        String labels = "labels: {ecslike.io/service: web, ecslike.io/revision: r}";
        for (String owner :
                List.of("", SERVICE_OWNER.replace("true", "false"), SERVICE_OWNER.replace("ecslike.io", "other.io"))) {
            PodInfo pod = convertOwnedPod(owner, labels, "nodeName: a", "");
            assertThat(pod.ownerKind()).isEqualTo(OwnerKind.OTHER);
            assertThat(pod.task()).isNull();
        }
        assertThat(convertOwnedPod("", "annotations: {kubernetes.io/config.mirror: x}", "nodeName: a", "")
                        .ownerKind())
                .isEqualTo(OwnerKind.MIRROR);
        assertThat(convertOwnedPod(DAEMON_SET_OWNER, "", "nodeName: a", "").task())
                .isNull();
    }

    @Test
    void unboundDaemonTaskIsPinnedByNodeAffinity() {
        String labels = "labels: {ecslike.io/service: logs, ecslike.io/revision: r}";
        String spec = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:"
                + " [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}";
        PodInfo pod = convertOwnedPod(DAEMON_SET_OWNER, labels, spec, "");
        assertThat(pod)
                .extracting(
                        PodInfo::ownerKind,
                        PodInfo::node,
                        podInfo -> podInfo.asTask().service(),
                        podInfo -> podInfo.getBinding())
                .containsExactly(OwnerKind.DAEMON, "a", "logs", BindingState.PINNED);
        assertThat(convertOwnedPod(DAEMON_SET_OWNER, labels, spec, UNSCHEDULABLE)
                        .getBinding())
                .isEqualTo(BindingState.PIN_REJECTED);
    }

    @Test
    void pinIsRejectedOnlyWithoutNominatedNode() {
        String pinAnnotation = "annotations: {ecslike.io/pinned-to: a}";
        PodInfo rejectedPod = convertOwnedPod(SERVICE_OWNER, pinAnnotation, "", UNSCHEDULABLE);
        assertThat(rejectedPod.node()).isEqualTo("a");
        assertThat(rejectedPod)
                .extracting(
                        PodInfo::getBinding,
                        pod -> pod.asTask().flags(),
                        pod -> pod.getStatus().detail())
                .containsExactly(BindingState.PIN_REJECTED, Set.of(), "Insufficient cpu");
        assertThat(convertOwnedPod(SERVICE_OWNER, pinAnnotation, "", UNSCHEDULABLE + ", nominatedNodeName: a")
                        .getBinding())
                .isEqualTo(BindingState.PINNED);
    }

    @Test
    void waitingTaskHasCapacityRequest() {
        PodInfo pod = convertOwnedPod(
                SERVICE_OWNER,
                "labels: {ecslike.io/waiting: 'true'}, annotations: {ecslike.io/asks-for: spot}",
                "nodeSelector: {a: b}",
                UNSCHEDULABLE);
        assertThat(pod.node()).isNull();
        assertThat(pod.getBinding()).isEqualTo(BindingState.WAITING);
        assertThat(pod.asTask())
                .extracting(TaskInfo::flags, TaskInfo::capacityRequest)
                .containsExactly(
                        Set.of(MetadataFlag.WAITING, MetadataFlag.UNSCHEDULABLE),
                        new TaskInfo.CapacityRequest("spot", NodeSelector.allOf(Requirement.ofValue("a", "b"))));
    }

    @Test
    void onlyDistinctInstanceTermIsRemovedFromTaskAntiAffinity() {
        String spec = "nodeName: a, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["
                + "{topologyKey: host, labelSelector: {matchLabels: {ecslike.io/distinct: web}}},"
                + "{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}";
        assertThat(convertOwnedPod(SERVICE_OWNER, "", spec, "").reservation().antiAffinity())
                .extracting(AffinityTerm::topologyKey)
                .containsExactly("zone");
        assertThat(convertOwnedPod("", "", spec, "").reservation().antiAffinity())
                .hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 2, 3, Deferred, 3000",
        "4, 2, 3, Deferred, 4000",
        "1, 5, 3, Deferred, 5000",
        "64, 2, 2, Infeasible, 2000"
    })
    void resizeReservesLargestFeasibleRequest(
            int desiredCpu, int actualCpu, int allocatedCpu, String reason, long milliCpu) {
        PodInfo pod = convertPod("""
                spec: {nodeName: a, containers: [{name: c, resources: {requests: {cpu: %d}}}]}
                status:
                  containerStatuses: [{name: c, resources: {requests: {cpu: %d}}, allocatedResources: {cpu: %d}}]
                  conditions: [{type: PodResizePending, status: "True", reason: %s}]
                """.formatted(desiredCpu, actualCpu, allocatedCpu, reason));
        PodInfo podLevelResize = convertPod("""
                spec: {nodeName: a, resources: {requests: {cpu: %d}}, containers: [{name: c}]}
                status:
                  resources: {requests: {cpu: %d}}
                  allocatedResources: {cpu: %d}
                  conditions: [{type: PodResizePending, status: "True", reason: %s}]
                """.formatted(desiredCpu, actualCpu, allocatedCpu, reason));
        assertThat(pod.reservation().requests().milliCpu()).isEqualTo(milliCpu);
        assertThat(podLevelResize.reservation().requests().milliCpu()).isEqualTo(milliCpu);
    }

    @Test
    void podsOfSameTemplateShareInternedValues() {
        String yaml = "metadata: {namespace: shop, labels: {app: db}}\n"
                + "spec: {nodeName: a, resources: {requests: {cpu: 1}}, hostNetwork: true, initContainers:"
                + " [{restartPolicy: Always, ports: [{containerPort: 9}]}]}";
        PodInfo first = convertPod(yaml);
        PodInfo second = convertPod(yaml);
        assertThat(second.labels()).isSameAs(first.labels());
        assertThat(second.reservation()).isSameAs(first.reservation());
        assertThat(second.namespace()).isSameAs(first.namespace());
        assertThat(second.node()).isSameAs(first.node());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            REJECTED | OutOfcpu: Pod was rejected: full | phase: Failed, reason: OutOfcpu, message: "Pod was rejected: full"
            REJECTED | Evicted                          | phase: Failed, reason: Evicted
            REJECTED | Terminated                       | phase: Failed, reason: Terminated
            REJECTED | DeletionByPodGC                  | phase: Failed, conditions: [{type: DisruptionTarget, status: "True", reason: DeletionByPodGC}]
            EXITED   | DeadlineExceeded                 | phase: Failed, reason: DeadlineExceeded
            EXITED   | container c: Error (exit code 2) | phase: Failed, containerStatuses: [{name: c, state: {terminated: {reason: Error, exitCode: 2}}}]
            EXITED   | ''                               | phase: Succeeded, conditions: [{type: Ready, status: "True"}]
            """)
    void derivesTerminationCauseAndDetail(TerminationCause terminationCause, String detail, String status) {
        assertThat(convertStatus(status))
                .isEqualTo(new RuntimeStatus(null, null, null, 0, false, terminationCause, detail));
    }

    @Test
    void runningSinceIsFirstContainerStartTime() {
        assertThat(
                        convertStatus(
                                "startTime: '2026-01-01T00:00:00Z', containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]"))
                .isEqualTo(RuntimeStatus.INITIAL);
        assertThat(convertStatus("""
                startTime: '2026-01-01T00:00:00Z',
                 conditions: [{type: Ready, status: 'True', lastTransitionTime: '2026-01-01T02:00:00Z'}],
                 containerStatuses: [{ready: true, state: {running: {startedAt: '2026-01-01T01:00:00Z'}}}]"""))
                .isEqualTo(new RuntimeStatus(ONE_AM.plusSeconds(3600), ONE_AM, null, 0, false, null, ""));
    }

    @Test
    void unreadySinceIsLastTransitionTime() {
        assertThat(convertStatus(
                                "conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T01:00:00Z'}]")
                        .unreadySince())
                .isEqualTo(ONE_AM);
    }

    @Test
    void taskIsUnreadyUntilReadinessGatePasses() {
        assertThat(convertStatus(
                        "conditions: [{type: Ready, status: 'False'}, {type: ContainersReady, status: 'True'}]"))
                .isEqualTo(new RuntimeStatus(null, null, null, 0, false, null, ""));
    }

    @Test
    void containerErrorsUseKubeletReasonAndMessage() {
        assertThat(
                        convertStatus(
                                "initContainerStatuses: [{name: i, state: {waiting: {reason: ErrImagePull, message: not found}}}]"))
                .isEqualTo(new RuntimeStatus(null, null, null, 0, true, null, "container i: ErrImagePull: not found"));
        assertThat(
                        convertStatus(
                                "containerStatuses: [{name: c, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},"
                                        + " lastState: {terminated: {reason: OOMKilled, exitCode: 137, startedAt: '2026-01-01T01:00:00Z'}}}]"))
                .isEqualTo(new RuntimeStatus(
                        null, ONE_AM, null, 4, true, null, "container c: CrashLoopBackOff: OOMKilled (exit code 137)"));
    }
}
