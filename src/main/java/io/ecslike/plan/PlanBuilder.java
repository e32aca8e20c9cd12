package io.ecslike.plan;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.BindingState;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodLifecycle;
import io.ecslike.model.RuntimeStatus;
import io.ecslike.model.TaskInfo;
import io.ecslike.placement.FitDiagnosis;
import io.ecslike.spot.PoolRanking;
import io.ecslike.state.NodeInfo;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates the output of one plan. Each action is applied to the ClusterState when it is added, so later decisions
 * see it.
 */
public final class PlanBuilder {
    /** How long a stopped task is assumed to keep its resources until its pod's actual grace period is observed. */
    private static final Duration DEFAULT_TERMINATION_GRACE_PERIOD = Duration.ofSeconds(30);

    private static final Duration POLL_INTERVAL = Duration.ofSeconds(30);

    private final PlanningContext<?> context;
    private final Workload service;
    private final Instant now;

    private final List<Action> actions = new ArrayList<>();
    private final Set<String> modifiedPodNames = new HashSet<>();
    private final Map<Notice.Kind, Notice> notices = new EnumMap<>(Notice.Kind.class);
    private final Map<String, PodNameAllocator> nameAllocatorsByRevision = new HashMap<>();
    private @Nullable FitDiagnosis diagnosis;
    private @Nullable Instant requeueTime;
    private @Nullable Predicate<NodeInfo> queueingHint;
    private Plan.@Nullable DesiredDaemonSet daemonSet;
    private MoveStatus moveStatus = MoveStatus.NONE;
    private PlanningState nextState;
    private int zoneSkew;

    public PlanBuilder(PlanningContext<?> context) {
        this.context = context;
        service = context.service();
        now = context.now();
        nextState = context.state();
    }

    /** Reports the back-off that prevents pods of the template's revision, and requeues the service for its retry time. */
    public void reportLaunchThrottled(RevisionTemplate template) {
        LaunchThrottle throttle = context.state().getLaunchThrottle();
        LaunchThrottle.CreateError createError = throttle.findActiveCreateError(template.revision(), now);
        if (createError != null) {
            requeueAt(createError.backoff().getRetryTime());
            addNotice(Notice.Kind.CREATE_REJECTED, "Unable to create tasks: " + createError.message());
            return;
        }
        Instant retryTime = throttle.getLaunchRetryTime(template.revision());
        requeueAt(retryTime);
        addNotice(
                Notice.Kind.LAUNCH_THROTTLED,
                "Task launches are throttled after repeated failures; the next attempt is at %s. %s"
                        .formatted(
                                retryTime.truncatedTo(ChronoUnit.SECONDS),
                                context.state().getLastFailureMessage()));
    }

    public PodInfo createPod(
            RevisionTemplate template, NodeInfo nodeInfo, ActionReason reason, @Nullable PodInfo replacedTask) {
        BindingState binding =
                template.requirements().schedulerOnlyReason() == null ? BindingState.BOUND : BindingState.PINNED;
        PodInfo pod = buildPodInfo(
                template, nodeInfo.getName(), binding, buildTaskInfo(template, binding, replacedTask, reason, null));
        addAction(
                new Action.CreatePod(pod, context.affinityBuilder().buildAffinityForNode(nodeInfo.getNode()), reason));
        return pod;
    }

    public void createWaitingPod(
            RevisionTemplate template,
            TaskInfo.CapacityRequest capacityRequest,
            ActionReason reason,
            @Nullable PodInfo replacedTask) {
        PodInfo pod = buildPodInfo(
                template,
                null,
                BindingState.WAITING,
                buildTaskInfo(template, BindingState.WAITING, replacedTask, reason, capacityRequest));
        addAction(new Action.CreatePod(pod, capacityRequest.selector(), reason));
    }

    public void bindPod(PodInfo waitingPod, NodeInfo nodeInfo, ActionReason reason) {
        addAction(new Action.BindPod(waitingPod.withBinding(nodeInfo.getName(), BindingState.BOUND), reason));
    }

    public void stopPod(PodInfo pod, ActionReason reason, boolean evict) {
        if (!hasActionFor(pod)) {
            addAction(new Action.StopPod(
                    pod.withTerminatingUntil(now.plus(DEFAULT_TERMINATION_GRACE_PERIOD)), reason, evict));
        }
    }

    /**
     * Adds a PatchPod action, unless the pod's flags and labels are up to date or this plan already has an action for
     * the pod.
     */
    public void syncPodMetadata(PodInfo pod, String revision) {
        TaskInfo task = pod.asTask();
        Set<TaskInfo.MetadataFlag> desiredFlags = computeInitialFlags(pod.getBinding());
        if (pod.getBinding() == BindingState.WAITING) desiredFlags.add(TaskInfo.MetadataFlag.UNSCHEDULABLE);
        if (context.isProtected(pod)) {
            desiredFlags.add(TaskInfo.MetadataFlag.PROTECTED);
            requeueAt(requireNonNull(task.protectedUntil()));
        }
        if (hasActionFor(pod) || (desiredFlags.equals(task.flags()) && Action.hasExpectedLabels(pod, revision))) return;
        PodInfo patchedPod = pod.withTask(task.withFlags(desiredFlags).withRevision(revision));
        addAction(new Action.PatchPod(
                patchedPod, task.flags(), diagnosis == null ? "No node fits." : diagnosis.formatMessage()));
    }

    public boolean hasActionFor(PodInfo pod) {
        return modifiedPodNames.contains(pod.name());
    }

    public boolean hasActions() {
        return !actions.isEmpty();
    }

    public void addNotice(Notice.Kind kind, String message) {
        notices.putIfAbsent(kind, new Notice(kind, message.strip()));
    }

    public void recordDiagnosis(FitDiagnosis newDiagnosis) {
        if (diagnosis == null) diagnosis = newDiagnosis;
    }

    public String getDiagnosisMessage() {
        return diagnosis == null ? "" : diagnosis.formatMessage();
    }

    /**
     * Requeues the service at {@code time} at the latest. Ignores a time that is not after {@code now}, so callers need
     * not check for expiry.
     */
    public void requeueAt(Instant time) {
        if (time.isAfter(now) && (requeueTime == null || time.isBefore(requeueTime))) requeueTime = time;
    }

    /**
     * Requeues after POLL_INTERVAL, for changes that no queueing hint covers, such as a pod on another node that an
     * affinity term matches.
     */
    public void requeueAfterPollInterval() {
        requeueAt(now.plus(POLL_INTERVAL));
    }

    /** Requeues the service when a node that matches {@code hint} changes. The hint must not capture this builder. */
    public void addQueueingHint(Predicate<NodeInfo> hint) {
        queueingHint = queueingHint == null ? hint : queueingHint.or(hint);
    }

    /** Changes {@link Plan#nextState}. The context's state, which this plan reads, stays the same. */
    public void updateNextState(UnaryOperator<PlanningState> update) {
        nextState = update.apply(nextState);
    }

    public void setMoveStatus(MoveStatus moveStatus) {
        this.moveStatus = moveStatus;
    }

    public void setZoneSkew(int zoneSkew) {
        this.zoneSkew = zoneSkew;
    }

    public void setDaemonSet(Plan.DesiredDaemonSet daemonSet) {
        this.daemonSet = daemonSet;
    }

    public Plan buildPlan(int desiredCount, DeploymentState deployment, SpotFallbackState spotFallback) {
        boolean inProgress = deployment.state() == DeploymentState.RolloutState.IN_PROGRESS;
        // Adds 1 s because lastProgressAt is truncated to seconds.
        Instant progressDeadline =
                deployment.lastProgressAt().plus(service.progressDeadline()).plusSeconds(1);
        if (inProgress) requeueAt(progressDeadline);
        PoolRanking poolRanking = context.capacityStrategy() instanceof CapacityStrategy.SpotCapacity spotCapacity
                ? spotCapacity.ranking()
                : null;
        return new Plan(
                List.copyOf(actions),
                desiredCount,
                new PersistedState(deployment, spotFallback),
                inProgress && context.isExpired(progressDeadline),
                zoneSkew,
                List.copyOf(notices.values()),
                diagnosis,
                poolRanking,
                daemonSet,
                requeueTime,
                queueingHint,
                moveStatus,
                nextState);
    }

    private void addAction(Action action) {
        actions.add(action);
        modifiedPodNames.add(action.pod().name());
        context.clusterState().put(action.pod());
    }

    private Set<TaskInfo.MetadataFlag> computeInitialFlags(BindingState binding) {
        Set<TaskInfo.MetadataFlag> flags = EnumSet.noneOf(TaskInfo.MetadataFlag.class);
        if (binding == BindingState.WAITING) flags.add(TaskInfo.MetadataFlag.WAITING);
        if (service.rules().constraints().distinctInstance() && service instanceof ReplicaService) {
            flags.add(TaskInfo.MetadataFlag.DISTINCT);
        }
        return flags;
    }

    private TaskInfo buildTaskInfo(
            RevisionTemplate template,
            BindingState binding,
            @Nullable PodInfo replacedTask,
            ActionReason reason,
            TaskInfo.@Nullable CapacityRequest capacityRequest) {
        TaskInfo.MoveSource moveSource =
                replacedTask == null ? null : new TaskInfo.MoveSource(replacedTask.uid(), reason.serializedName());
        return new TaskInfo(
                service.id().name(),
                template.revision(),
                computeInitialFlags(binding),
                null,
                null,
                moveSource,
                capacityRequest);
    }

    private PodInfo buildPodInfo(
            RevisionTemplate template, @Nullable String nodeName, BindingState binding, TaskInfo task) {
        PodNameAllocator nameAllocator =
                nameAllocatorsByRevision.computeIfAbsent(template.revision(), _ -> new PodNameAllocator(template));
        return new PodInfo(
                service.id().namespace(),
                nameAllocator.allocateName(),
                "",
                nodeName,
                template.requirements().labels(),
                nameAllocator.reservation,
                PodInfo.OwnerKind.REPLICA,
                service.id().uid(),
                null,
                new PodLifecycle(now, binding, RuntimeStatus.INITIAL),
                task);
    }

    /** Allocates the pod names of one revision, using the lowest unused index. */
    private final class PodNameAllocator {
        final PodInfo.Reservation reservation;
        private final String prefix;
        private int nextIndex;

        PodNameAllocator(RevisionTemplate template) {
            reservation = PodInfo.Reservation.of(template.requirements());
            prefix = service.id().getPodNamePrefix(template.revision());
        }

        String allocateName() {
            while (true) {
                String name = prefix + nextIndex++;
                if (context.clusterState().findPod(PodInfo.buildKey(service.id().namespace(), name)) == null
                        && !context.state().hasNameConflict(name)) {
                    return name;
                }
            }
        }
    }
}
