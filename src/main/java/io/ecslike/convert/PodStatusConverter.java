package io.ecslike.convert;

import static io.ecslike.validation.NullSafeFields.emptyIfNull;
import static io.ecslike.validation.NullSafeFields.listNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TerminationCause;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Converts a pod's status to a {@link RuntimeStatus}. */
final class PodStatusConverter {
    private static final int MAX_DETAIL_LENGTH = 400;
    private static final Set<String> NORMAL_WAITING_REASONS = Set.of("", "ContainerCreating", "PodInitializing");

    private PodStatusConverter() {}

    static RuntimeStatus of(PodStatus status, Instant createdAt) {
        TerminationCause terminationCause = findTerminationCause(status);
        PodCondition trueReadyCondition = terminationCause == null ? findTrueCondition(status, "Ready") : null;
        PodCondition readyCondition = findCondition(status, "Ready");
        int maxRestartCount = 0;
        boolean cannotStart = false;
        for (ContainerStatus container : listContainerStatuses(status)) {
            maxRestartCount = Math.max(maxRestartCount, requireNonNullElse(container.getRestartCount(), 0));
            cannotStart |= findWaitingError(container) != null;
        }
        RuntimeStatus runtimeStatus = new RuntimeStatus(
                trueReadyCondition == null
                        ? null
                        : NullSafeFields.parseTimestamp(trueReadyCondition.getLastTransitionTime(), createdAt),
                findFirstContainerStartTime(status, createdAt),
                trueReadyCondition == null && terminationCause == null && readyCondition != null
                        ? NullSafeFields.parseTimestamp(readyCondition.getLastTransitionTime())
                        : null,
                maxRestartCount,
                cannotStart && terminationCause == null,
                terminationCause,
                trueReadyCondition == null ? Ascii.truncate(formatStatusDetail(status), MAX_DETAIL_LENGTH, "...") : "");
        return runtimeStatus.equals(RuntimeStatus.INITIAL) ? RuntimeStatus.INITIAL : runtimeStatus;
    }

    static boolean isTerminated(PodStatus status) {
        return "Succeeded".equals(status.getPhase()) || "Failed".equals(status.getPhase());
    }

    /** Returns the PodScheduled condition if it reports Unschedulable, or null otherwise. */
    static @Nullable PodCondition findUnschedulableCondition(PodStatus status) {
        PodCondition scheduled = findCondition(status, "PodScheduled");
        return scheduled != null
                        && "False".equalsIgnoreCase(scheduled.getStatus())
                        && "Unschedulable".equals(scheduled.getReason())
                ? scheduled
                : null;
    }

    static @Nullable PodCondition findCondition(PodStatus status, String type) {
        for (PodCondition condition : listNonNull(status.getConditions())) {
            if (type.equals(condition.getType())) return condition;
        }
        return null;
    }

    static Iterable<ContainerStatus> listContainerStatuses(PodStatus status) {
        List<ContainerStatus> initStatuses = listNonNull(status.getInitContainerStatuses());
        List<ContainerStatus> appStatuses = listNonNull(status.getContainerStatuses());
        return initStatuses.isEmpty() ? appStatuses : Iterables.concat(initStatuses, appStatuses);
    }

    private static @Nullable PodCondition findTrueCondition(PodStatus status, String type) {
        PodCondition condition = findCondition(status, type);
        return condition != null && "True".equalsIgnoreCase(condition.getStatus()) ? condition : null;
    }

    /**
     * The kubelet sets {@code status.reason} only when it terminates the pod itself. The set of reasons is open-ended,
     * so only DeadlineExceeded is matched by name.
     */
    private static @Nullable TerminationCause findTerminationCause(PodStatus status) {
        if (!isTerminated(status)) return null;
        String reason = emptyIfNull(status.getReason());
        boolean terminatedByKubelet = !reason.isEmpty() && !reason.equals("DeadlineExceeded");
        return terminatedByKubelet || findTrueCondition(status, "DisruptionTarget") != null
                ? TerminationCause.REJECTED
                : TerminationCause.EXITED;
    }

    /**
     * Does not use {@code status.startTime}, which precedes the image pull: pull time must not count against the health
     * check timeout.
     */
    private static @Nullable Instant findFirstContainerStartTime(PodStatus status, Instant createdAt) {
        Instant earliestStartTime = null;
        for (ContainerStatus container : listNonNull(status.getContainerStatuses())) {
            Instant startTime = findStartTime(container.getLastState(), createdAt);
            if (startTime == null) startTime = findStartTime(container.getState(), createdAt);
            if (startTime != null && (earliestStartTime == null || startTime.isBefore(earliestStartTime))) {
                earliestStartTime = startTime;
            }
        }
        return earliestStartTime;
    }

    private static @Nullable Instant findStartTime(@Nullable ContainerState state, Instant createdAt) {
        if (state == null) return null;
        if (state.getRunning() != null) {
            return NullSafeFields.parseTimestamp(state.getRunning().getStartedAt(), createdAt);
        }
        Instant startTime = state.getTerminated() == null
                ? null
                : NullSafeFields.parseTimestamp(state.getTerminated().getStartedAt());
        // Container runtimes report the epoch as the start time of a container that failed to start.
        return Instant.EPOCH.equals(startTime) ? null : startTime;
    }

    private static String formatStatusDetail(PodStatus status) {
        String podDetail = formatReasonAndMessage(status.getReason(), status.getMessage());
        if (!podDetail.isEmpty()) return podDetail;
        PodCondition unschedulable = findUnschedulableCondition(status);
        if (unschedulable != null) return emptyIfNull(unschedulable.getMessage());
        for (ContainerStatus container : listContainerStatuses(status)) {
            String containerError = formatContainerError(container);
            if (!containerError.isEmpty()) return "container " + container.getName() + ": " + containerError;
        }
        PodCondition disruption = findTrueCondition(status, "DisruptionTarget");
        return disruption == null ? "" : formatReasonAndMessage(disruption.getReason(), disruption.getMessage());
    }

    private static String formatContainerError(ContainerStatus container) {
        if (Boolean.TRUE.equals(container.getReady())) return "";
        ContainerStateWaiting waitingError = findWaitingError(container);
        String exitDetail = formatFailedExit(container.getState());
        if (exitDetail.isEmpty()) exitDetail = formatFailedExit(container.getLastState());
        if (waitingError == null) return exitDetail;
        // The last exit status is more informative than the kubelet's back-off message.
        if (!exitDetail.isEmpty() && "CrashLoopBackOff".equals(waitingError.getReason())) {
            return formatReasonAndMessage(waitingError.getReason(), exitDetail);
        }
        return formatReasonAndMessage(waitingError.getReason(), waitingError.getMessage());
    }

    private static @Nullable ContainerStateWaiting findWaitingError(ContainerStatus container) {
        ContainerStateWaiting waiting =
                container.getState() == null ? null : container.getState().getWaiting();
        return waiting == null || NORMAL_WAITING_REASONS.contains(emptyIfNull(waiting.getReason())) ? null : waiting;
    }

    private static String formatFailedExit(@Nullable ContainerState state) {
        ContainerStateTerminated terminated = state == null ? null : state.getTerminated();
        if (terminated == null || requireNonNullElse(terminated.getExitCode(), 0) == 0) return "";
        return (emptyIfNull(terminated.getReason()) + " (exit code " + terminated.getExitCode() + ")").strip();
    }

    private static String formatReasonAndMessage(@Nullable String reason, @Nullable String message) {
        String separator = emptyIfNull(reason).isEmpty() || emptyIfNull(message).isEmpty() ? "" : ": ";
        return emptyIfNull(reason) + separator + emptyIfNull(message);
    }
}
