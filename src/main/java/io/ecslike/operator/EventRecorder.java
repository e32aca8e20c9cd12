package io.ecslike.operator;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.ecslike.api.Condition;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.model.DisplayFormat;
import io.ecslike.model.MetadataKeys;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.reconcile.ConditionFactory;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Writes and logs ECS-style service events: one per batch of actions, and one per new notice or condition reason. */
final class EventRecorder {
    private static final Logger LOG = Logger.getLogger(EventRecorder.class);
    private static final int MAX_LISTED_PODS = 5;
    private static final int MAX_MESSAGE_LENGTH = 1000;

    private final EventQueue eventQueue;

    private record EventKey(String eventReason, String verb, ActionReason reason) {}

    EventRecorder(EventQueue eventQueue) {
        this.eventQueue = eventQueue;
    }

    void recordActions(WorkloadId service, List<Action> completedActions) {
        Map<EventKey, List<PodInfo>> podsByEventKey = new LinkedHashMap<>();
        for (Action action : completedActions) {
            EventKey eventKey = findEventKey(action);
            if (eventKey != null) {
                podsByEventKey.computeIfAbsent(eventKey, _ -> new ArrayList<>()).add(action.pod());
            }
        }
        podsByEventKey.forEach((eventKey, pods) -> {
            String podNames = pods.stream()
                    .limit(MAX_LISTED_PODS)
                    .map(pod -> pod.name() + (pod.node() == null ? "" : " on " + pod.node()))
                    .collect(joining(", ", "", pods.size() > MAX_LISTED_PODS ? " and more" : ""));
            String terminationDetail = eventKey.reason() == ActionReason.TASK_TERMINATED
                    ? " " + pods.getFirst().getStatus().detail()
                    : "";
            String message = "has %s %s %s: %s.%s"
                    .formatted(
                            eventKey.verb(),
                            DisplayFormat.formatCount(pods.size(), "task"),
                            eventKey.reason().getDescription(),
                            podNames,
                            terminationDetail);
            emitEvent(
                    service,
                    eventKey.reason() == ActionReason.TASK_TERMINATED,
                    eventKey.eventReason(),
                    "(service " + service.name() + ") " + message);
        });
    }

    /** Compares with the stored {@code oldStatus}, so that an operator restart does not repeat events. */
    void recordStatusChange(WorkloadId service, @Nullable ServiceStatus oldStatus, ServiceStatus newStatus) {
        String prefix = "(service " + service.name() + ") ";
        Set<String> oldNoticeReasons = new HashSet<>();
        if (oldStatus != null) oldStatus.notices().forEach(notice -> oldNoticeReasons.add(notice.reason()));
        for (ServiceStatus.Notice notice : newStatus.notices()) {
            if (!oldNoticeReasons.contains(notice.reason())) {
                emitEvent(service, true, notice.reason(), prefix + notice.message());
            }
        }
        for (Condition condition : newStatus.conditions()) {
            boolean isNew = condition.status().equals("True")
                    && (oldStatus == null
                            || oldStatus.conditions().stream()
                                    .noneMatch(
                                            oldCondition -> oldCondition.type().equals(condition.type())
                                                    && oldCondition.reason().equals(condition.reason())));
            if (isNew
                    && Set.of(ConditionFactory.STALLED, ConditionFactory.RECONCILE_ERROR)
                            .contains(condition.type())) {
                emitEvent(service, true, condition.reason(), prefix + condition.message());
            }
            if (isNew && condition.type().equals(ConditionFactory.READY)) {
                emitEvent(service, false, condition.reason(), prefix + "has reached a steady state.");
            }
        }
    }

    private static @Nullable EventKey findEventKey(Action action) {
        boolean hasNode = action.pod().node() != null;
        return switch (action) {
            case Action.CreatePod createPod when !hasNode -> new EventKey("TasksWaiting", "queued", createPod.reason());
            case Action.CreatePod createPod -> new EventKey("TasksStarted", "started", createPod.reason());
            case Action.BindPod bindPod -> new EventKey("TasksStarted", "started", bindPod.reason());
            case Action.StopPod stopPod when hasNode -> new EventKey("TasksStopped", "stopped", stopPod.reason());
            case Action.StopPod _, Action.PatchPod _ -> null;
        };
    }

    private void emitEvent(WorkloadId service, boolean isWarning, String reason, String text) {
        String message = Ascii.truncate(text.strip(), MAX_MESSAGE_LENGTH, "...");
        LOG.infof("%s: %s", service.namespace(), CharMatcher.javaIsoControl().replaceFrom(message, ' '));
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        eventQueue.enqueueEvent(new EventBuilder()
                .withNewMetadata()
                .withNamespace(service.namespace())
                .withGenerateName(service.name() + "-")
                .endMetadata()
                .withNewInvolvedObject()
                .withApiVersion(HasMetadata.getApiVersion(EcsLikeService.class))
                .withKind(HasMetadata.getKind(EcsLikeService.class))
                .withNamespace(service.namespace())
                .withName(service.name())
                .withUid(service.uid())
                .endInvolvedObject()
                .withType(isWarning ? "Warning" : "Normal")
                .withReason(reason)
                .withMessage(message)
                .withNewSource()
                .withComponent(MetadataKeys.SCHEDULER_NAME)
                .endSource()
                .withFirstTimestamp(now)
                .withLastTimestamp(now)
                .withCount(1)
                .build());
    }
}
