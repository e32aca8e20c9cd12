package io.ecslike.plan;

import io.ecslike.model.PodInfo;
import io.ecslike.model.TerminationCause;
import io.ecslike.policy.EffectiveRules;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rollout progress of the spec's revision. Persisted in the service's status.
 *
 * @param lastGoodRevision the newest revision whose desired tasks were all healthy; empty if there is none
 * @param peakHealthyCount the highest count of healthy tasks at the target revision so far
 * @param stoppedEarlyCount the count of outdated tasks that were stopped before their replacements were healthy; they are not
 *     restored
 * @param terminatedCount the count of tasks that exited during the rollout and were deleted; failures of live tasks are read from their pods
 *     instead
 * @param failureMessage why the rollout failed; empty if it has not
 */
public record DeploymentState(
        String revision,
        RolloutState state,
        String lastGoodRevision,
        Instant startedAt,
        Instant lastProgressAt,
        int peakHealthyCount,
        int stoppedEarlyCount,
        int terminatedCount,
        String failureMessage) {

    public enum RolloutState {
        IN_PROGRESS,
        COMPLETED,
        /** The circuit breaker has tripped, and no more tasks of the revision are started. */
        FAILED,
        /** The circuit breaker has tripped, and the last good revision runs until the spec's revision changes. */
        ROLLED_BACK
    }

    /**
     * Returns the revision that tasks should run: {@code lastGoodRevision} after a rollback, otherwise {@code
     * revision}.
     */
    public String getTargetRevision() {
        return state == RolloutState.ROLLED_BACK ? lastGoodRevision : revision;
    }

    /** Returns {@code previous} if the service's revision is unchanged, otherwise a new IN_PROGRESS deployment. */
    public static DeploymentState resumeOrStart(Workload service, @Nullable DeploymentState previous, Instant now) {
        if (previous != null && previous.revision.equals(service.revision())) return previous;
        String lastGoodRevision = previous == null ? "" : previous.lastGoodRevision;
        Instant startTime = now.truncatedTo(ChronoUnit.SECONDS);
        return new DeploymentState(
                service.revision(), RolloutState.IN_PROGRESS, lastGoodRevision, startTime, startTime, 0, 0, 0, "");
    }

    /** Returns ECS's circuit breaker threshold: half of {@code desiredCount}, rounded up and clamped to 3..200. */
    static int computeFailureThreshold(int desiredCount) {
        return Math.clamp(Math.ceilDiv(desiredCount, 2), 3, 200);
    }

    /**
     * Returns the state after {@code progress}: advanced, COMPLETED, or FAILED or ROLLED_BACK if the circuit breaker
     * trips.
     */
    public DeploymentState applyProgress(Workload service, Progress progress, Instant now) {
        boolean complete = progress.healthyCount >= progress.desiredCount && progress.outdatedCount == 0;
        if (state == RolloutState.ROLLED_BACK) return this;
        if (complete && (state != RolloutState.FAILED || progress.healthyCount > 0)) {
            // A revision with no healthy task (desiredCount=0) is unverified, so it does not become lastGoodRevision.
            String newLastGoodRevision = progress.healthyCount > 0 ? revision : lastGoodRevision;
            return new DeploymentState(
                    revision, RolloutState.COMPLETED, newLastGoodRevision, startedAt, lastProgressAt, 0, 0, 0, "");
        }
        if (state != RolloutState.IN_PROGRESS) return this;
        int totalTerminatedCount = terminatedCount + progress.newlyTerminatedCount;
        EffectiveRules.DeploymentLimits limits = service.rules().deploymentLimits();
        if (limits.circuitBreaker()
                && totalTerminatedCount + progress.liveFailureCount >= computeFailureThreshold(progress.desiredCount)) {
            boolean shouldRollBack = limits.rollback()
                    && !lastGoodRevision.equals(revision)
                    && service.templates().containsKey(lastGoodRevision);
            String message = "The circuit breaker tripped after %d failures. %s"
                    .formatted(totalTerminatedCount + progress.liveFailureCount, progress.failureDetail);
            return new DeploymentState(
                    revision,
                    shouldRollBack ? RolloutState.ROLLED_BACK : RolloutState.FAILED,
                    lastGoodRevision,
                    startedAt,
                    lastProgressAt,
                    0,
                    stoppedEarlyCount,
                    totalTerminatedCount,
                    message.strip());
        }
        Instant progressTime =
                progress.healthyCount > peakHealthyCount ? now.truncatedTo(ChronoUnit.SECONDS) : lastProgressAt;
        int newPeakHealthyCount = Math.min(progress.desiredCount, Math.max(peakHealthyCount, progress.healthyCount));
        return new DeploymentState(
                revision,
                state,
                lastGoodRevision,
                startedAt,
                progress.healthyCount > progress.desiredCount ? lastProgressAt : progressTime,
                newPeakHealthyCount,
                stoppedEarlyCount,
                totalTerminatedCount,
                "");
    }

    /** Whether the deployment has completed or was rolled back. A FAILED one still has its stable task set. */
    public boolean isFinished() {
        return state == RolloutState.COMPLETED || state == RolloutState.ROLLED_BACK;
    }

    /** Counts the {@code terminatedTasks} at the target revision whose containers exited. */
    public int countExitedTasks(List<PodInfo> terminatedTasks) {
        return (int) terminatedTasks.stream()
                .filter(pod -> pod.asTask().revision().equals(getTargetRevision())
                        && pod.getStatus().terminationCause() == TerminationCause.EXITED)
                .count();
    }

    /** Subtracts {@code undeletedTasks} from terminatedCount, because the next plan counts them again. */
    public DeploymentState excludeUndeletedTasks(List<PodInfo> undeletedTasks) {
        if (state != RolloutState.IN_PROGRESS) return this;
        return new DeploymentState(
                revision,
                state,
                lastGoodRevision,
                startedAt,
                lastProgressAt,
                peakHealthyCount,
                stoppedEarlyCount,
                terminatedCount - countExitedTasks(undeletedTasks),
                failureMessage);
    }

    public DeploymentState withStoppedEarlyCount(int taskCount) {
        return new DeploymentState(
                revision,
                state,
                lastGoodRevision,
                startedAt,
                lastProgressAt,
                peakHealthyCount,
                taskCount,
                terminatedCount,
                failureMessage);
    }

    /**
     * The observed progress of a service's tasks toward the target revision.
     *
     * @param outdatedCount the count of live tasks at other revisions
     * @param newlyTerminatedCount the count of tasks at the target revision that exited and are not in terminatedCount
     * @param failureDetail a description of one failing task
     */
    public record Progress(
            int desiredCount,
            int healthyCount,
            int outdatedCount,
            int newlyTerminatedCount,
            int liveFailureCount,
            String failureDetail) {}
}
