package io.ecslike.sandbox;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.ContainerStatusBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Computes the status of a pod that a simulated kubelet has admitted, as a function of time. */
final class SimulatedPod {
    private static final Duration TRANSITION_DELAY = Duration.ofSeconds(2);
    private static final int SIGTERM_EXIT_CODE = 143;

    private final Instant startedAt;
    private final KubeletAdmission.ReservedResources reservedResources;
    private Pod pod;
    private @Nullable Instant stoppingSince;
    private @Nullable Instant scheduledSyncTime;

    SimulatedPod(Pod pod, Instant now) {
        this.pod = pod;
        this.reservedResources = KubeletAdmission.ReservedResources.of(pod);
        this.startedAt = now;
    }

    KubeletAdmission.ReservedResources getReservedResources() {
        return reservedResources;
    }

    void updatePod(Pod updatedPod, Instant now) {
        pod = updatedPod;
        if (stoppingSince == null && updatedPod.isMarkedForDeletion()) stoppingSince = now;
    }

    boolean hasStopped(Instant now) {
        return stoppingSince != null
                && !(hasContainerWithBehaviour("lingering") && now.isBefore(stoppingSince.plus(TRANSITION_DELAY)));
    }

    /**
     * Returns the time of the next timer-driven status change, or empty if there is none or it was already returned.
     */
    Optional<Instant> reserveNextSyncTime(Instant now) {
        Optional<Instant> nextSyncTime = findNextTransitionTime(now).filter(time -> !time.equals(scheduledSyncTime));
        nextSyncTime.ifPresent(time -> scheduledSyncTime = time);
        return nextSyncTime;
    }

    private Optional<Instant> findNextTransitionTime(Instant now) {
        if (stoppingSince != null) return Optional.of(stoppingSince.plus(TRANSITION_DELAY));
        if (hasContainerWithBehaviour("crash")) {
            return Optional.of(startedAt.plusSeconds(1L << computeRestartCount(now)));
        }
        return Optional.of(startedAt.plus(TRANSITION_DELAY))
                .filter(readyTime -> hasContainerWithBehaviour("slow") && readyTime.isAfter(now));
    }

    PodStatus buildStatus(boolean nodeReady, Instant now) {
        List<ContainerStatus> containerStatuses = pod.getSpec().getContainers().stream()
                .map(container -> buildStatus(container, now))
                .toList();
        List<ContainerStatus> initContainerStatuses = pod.getSpec().getInitContainers().stream()
                .map(container -> KubeletAdmission.isSidecar(container)
                        ? buildStatus(container, now)
                        : buildTerminatedStatus(container, 0, "Completed")
                                .withReady(true)
                                .build())
                .toList();
        boolean containersReady = Stream.concat(initContainerStatuses.stream(), containerStatuses.stream())
                .allMatch(ContainerStatus::getReady);
        boolean readinessGatesTrue = pod.getSpec().getReadinessGates().stream()
                .allMatch(gate -> PodPredicates.isConditionTrue(pod, gate.getConditionType()));
        String phase = hasContainerWithBehaviour("unpullable") ? "Pending" : "Running";
        return new PodStatusBuilder()
                .withPhase(hasStopped(now) ? "Failed" : phase)
                .withStartTime(formatTimestamp(startedAt))
                .withConditions(
                        buildCondition("PodScheduled", true, now),
                        buildCondition("Initialized", true, now),
                        buildCondition("ContainersReady", containersReady, now),
                        buildCondition("Ready", containersReady && readinessGatesTrue && nodeReady, now))
                .withInitContainerStatuses(initContainerStatuses)
                .withContainerStatuses(containerStatuses)
                .build();
    }

    boolean hasStatus(PodStatus status) {
        PodStatus currentStatus = pod.getStatus();
        return currentStatus.getPhase().equals(status.getPhase())
                && currentStatus.getConditions().containsAll(status.getConditions())
                && currentStatus.getContainerStatuses().equals(status.getContainerStatuses())
                && currentStatus.getInitContainerStatuses().equals(status.getInitContainerStatuses());
    }

    private ContainerStatus buildStatus(Container container, Instant now) {
        if (hasStopped(now)) {
            return buildTerminatedStatus(container, SIGTERM_EXIT_CODE, "Error").build();
        }
        if (hasBehaviour(container, "unpullable")) {
            return buildWaitingStatus(
                            container, "ImagePullBackOff", "Back-off pulling image \"" + container.getImage() + "\"")
                    .build();
        }
        if (hasBehaviour(container, "crash")) {
            return buildWaitingStatus(container, "CrashLoopBackOff", "back-off restarting failed container")
                    .withRestartCount(computeRestartCount(now))
                    .withLastState(buildTerminatedStatus(container, 1, "Error").buildState())
                    .build();
        }
        boolean isStarting = hasBehaviour(container, "slow") && now.isBefore(startedAt.plus(TRANSITION_DELAY));
        return buildUnreadyStatus(container)
                .withStarted(true)
                .withReady(!hasBehaviour(container, "broken") && !isStarting)
                .withNewState()
                .withNewRunning(formatTimestamp(startedAt))
                .endState()
                .build();
    }

    /** Restarts occur after 1, 2, 4... seconds, ten times as fast as with a real kubelet. */
    private int computeRestartCount(Instant now) {
        return Long.SIZE
                - Long.numberOfLeadingZeros(Duration.between(startedAt, now).toSeconds());
    }

    private ContainerStatusBuilder buildTerminatedStatus(Container container, int exitCode, String reason) {
        return buildUnreadyStatus(container)
                .withNewState()
                .withNewTerminated()
                .withExitCode(exitCode)
                .withReason(reason)
                .withStartedAt(formatTimestamp(startedAt))
                .withFinishedAt(formatTimestamp(requireNonNullElse(stoppingSince, startedAt)))
                .endTerminated()
                .endState();
    }

    private static ContainerStatusBuilder buildWaitingStatus(Container container, String reason, String message) {
        return buildUnreadyStatus(container)
                .withNewState()
                .withNewWaiting(message, reason)
                .endState();
    }

    private static ContainerStatusBuilder buildUnreadyStatus(Container container) {
        return new ContainerStatusBuilder()
                .withName(container.getName())
                .withImage(container.getImage())
                .withImageID("")
                .withReady(false)
                .withStarted(false)
                .withRestartCount(0)
                .withNewLastState()
                .endLastState();
    }

    private PodCondition buildCondition(String type, boolean isTrue, Instant now) {
        String status = isTrue ? "True" : "False";
        return PodPredicates.findCondition(pod, type)
                .filter(currentCondition -> currentCondition.getStatus().equals(status))
                .orElseGet(() -> new PodConditionBuilder()
                        .withType(type)
                        .withStatus(status)
                        .withLastTransitionTime(formatTimestamp(now))
                        .build());
    }

    private boolean hasContainerWithBehaviour(String behaviour) {
        return Stream.concat(
                        pod.getSpec().getInitContainers().stream().filter(KubeletAdmission::isSidecar),
                        pod.getSpec().getContainers().stream())
                .anyMatch(container -> hasBehaviour(container, behaviour));
    }

    private boolean hasBehaviour(Container container, String behaviour) {
        return pod.getMetadata()
                .getAnnotations()
                .getOrDefault(SimulatedKubelets.BEHAVIOUR_ANNOTATION, container.getImage())
                .contains(behaviour);
    }

    private static String formatTimestamp(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
