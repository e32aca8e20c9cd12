package io.ecslike.plan;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.model.TerminationCause;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The in-memory state of one workload between plans. It is lost on restart, which costs at most one early retry.
 *
 * <p>The state is immutable. A plan carries its successor as {@link Plan#nextState}, which takes effect only when the
 * plan's result is recorded, so a discarded plan changes nothing.
 */
public final class PlanningState {
    public static final PlanningState INITIAL = new PlanningState();

    // Assigned only in a new copy, before that copy is returned.
    private LaunchThrottle launchThrottle = LaunchThrottle.NONE;
    private NodeBackoff nodeBackoff = NodeBackoff.NONE;
    private EvictionBackoff evictionBackoff = EvictionBackoff.NONE;
    private MoveBackoff moveBackoff = MoveBackoff.NONE;
    private List<PodInfo> undeletedTasks = List.of();
    private Set<String> conflictingPodNames = Set.of();
    private String lastFailureMessage = "";
    private boolean hadUsableSpotNodes;

    private PlanningState() {}

    public LaunchThrottle getLaunchThrottle() {
        return launchThrottle;
    }

    public NodeBackoff getNodeBackoff() {
        return nodeBackoff;
    }

    public EvictionBackoff getEvictionBackoff() {
        return evictionBackoff;
    }

    public MoveBackoff getMoveBackoff() {
        return moveBackoff;
    }

    /** Returns the terminated tasks that the back-offs have counted, and for which no delete was accepted. */
    public List<PodInfo> getUndeletedTasks() {
        return undeletedTasks;
    }

    public String getLastFailureMessage() {
        return lastFailureMessage;
    }

    /** Whether a create of {@code podName} failed because a pod outside the ClusterState has that name. */
    boolean hasNameConflict(String podName) {
        return conflictingPodNames.contains(podName);
    }

    boolean hadUsableSpotNodes() {
        return hadUsableSpotNodes;
    }

    /** A new revision ends the launch and node back-offs. A new revision or new rules end the move back-off. */
    public PlanningState withSpecChange(Workload previous, Workload current) {
        boolean sameRevision = current.revision().equals(previous.revision());
        if (sameRevision && current.rules().equals(previous.rules())) return this;
        PlanningState next = withMoveBackoff(moveBackoff.withoutAbandonedMoves());
        if (!sameRevision) {
            next.launchThrottle = LaunchThrottle.NONE;
            next.nodeBackoff = NodeBackoff.NONE;
        }
        return next;
    }

    /** Counts each of {@code terminatedTasks} in the node and launch back-offs, unless an earlier plan counted it. */
    public PlanningState withTerminatedTasks(List<PodInfo> terminatedTasks, Instant now) {
        if (terminatedTasks.isEmpty() && undeletedTasks.isEmpty()) return this;
        Set<String> countedUids = undeletedTasks.stream().map(PodInfo::uid).collect(toSet());
        List<String> failedNodeNames = new ArrayList<>();
        Set<String> failedRevisions = new HashSet<>();
        PlanningState next = copy();
        for (PodInfo pod : terminatedTasks) {
            if (countedUids.contains(pod.uid())) continue;
            boolean exited = pod.getStatus().terminationCause() == TerminationCause.EXITED;
            if (pod.node() != null && !exited) failedNodeNames.add(pod.node());
            // A pinned pod that kube-scheduler rejected causes no launch back-off, so the next node is tried
            // immediately.
            if (pod.isTerminated() && (exited || pod.getStatus().runningSince() == null)) {
                failedRevisions.add(pod.asTask().revision());
            }
            next.lastFailureMessage = TaskHealthEvaluator.formatFailureDetail(pod);
        }
        failedRevisions.forEach(revision -> next.launchThrottle = next.launchThrottle.withLaunchFailure(revision, now));
        next.nodeBackoff = nodeBackoff.withFailures(failedNodeNames, now);
        next.undeletedTasks = List.copyOf(terminatedTasks);
        return next;
    }

    public PlanningState withoutLaunchFailures(String revision) {
        return withLaunchThrottle(launchThrottle.withoutLaunchFailures(revision));
    }

    public PlanningState withCreateError(String revision, ApiResult error, Instant now) {
        return withLaunchThrottle(launchThrottle.withCreateError(revision, error, now));
    }

    public PlanningState withQuotaErrorHandled(String revision) {
        return withLaunchThrottle(launchThrottle.withQuotaErrorHandled(revision));
    }

    public PlanningState withMoveBackoff(MoveBackoff newMoveBackoff) {
        PlanningState next = copy();
        next.moveBackoff = newMoveBackoff;
        return next;
    }

    /** Returns the state after the API server's responses to a plan's actions. */
    public PlanningState withResult(ExecutionResult result, Instant now) {
        PlanningState next = copy();
        Set<String> deletedUids = new HashSet<>();
        // Accepted writes first, so that none resets the back-off that a failure starts.
        for (Action action : result.listAcceptedActions()) {
            if (action instanceof Action.CreatePod) {
                next.launchThrottle = next.launchThrottle.withoutCreateError(
                        action.pod().asTask().revision());
            } else if (action instanceof Action.StopPod stop) {
                deletedUids.add(stop.pod().uid());
                if (stop.evict()) next.evictionBackoff = EvictionBackoff.NONE;
            }
        }
        for (Action.StopPod _ : result.listPossiblyAppliedStops(ActionReason.MOVE_ABANDONED)) {
            next.moveBackoff = next.moveBackoff.withAbandonedMove(now);
            next.evictionBackoff = EvictionBackoff.NONE;
        }
        Set<String> newConflicts = new HashSet<>();
        for (ExecutionResult.FailedWrite write : result.failed()) {
            switch (write.action()) {
                case Action.CreatePod create
                when write.isStaleCache() -> newConflicts.add(create.pod().name());
                case Action.CreatePod create ->
                    next.launchThrottle = next.launchThrottle.withCreateError(
                            create.pod().asTask().revision(), write.result(), now);
                case Action.StopPod stop
                when stop.evict() && !write.isStaleCache() ->
                    next.evictionBackoff =
                            next.evictionBackoff.withFailure(write.result().message(), now);
                case Action.StopPod _, Action.BindPod _, Action.PatchPod _ -> {}
            }
        }
        if (!newConflicts.isEmpty()) {
            next.conflictingPodNames = Set.copyOf(Sets.union(conflictingPodNames, newConflicts));
        }
        next.undeletedTasks = undeletedTasks.stream()
                .filter(pod -> !deletedUids.contains(pod.uid()))
                .toList();
        return next;
    }

    PlanningState withUsableSpotNodes(boolean hasUsableSpotNodes) {
        PlanningState next = copy();
        next.hadUsableSpotNodes = hasUsableSpotNodes;
        return next;
    }

    private PlanningState withLaunchThrottle(LaunchThrottle newLaunchThrottle) {
        PlanningState next = copy();
        next.launchThrottle = newLaunchThrottle;
        return next;
    }

    private PlanningState copy() {
        var copy = new PlanningState();
        copy.launchThrottle = launchThrottle;
        copy.nodeBackoff = nodeBackoff;
        copy.evictionBackoff = evictionBackoff;
        copy.moveBackoff = moveBackoff;
        copy.undeletedTasks = undeletedTasks;
        copy.conflictingPodNames = conflictingPodNames;
        copy.lastFailureMessage = lastFailureMessage;
        copy.hadUsableSpotNodes = hadUsableSpotNodes;
        return copy;
    }
}
