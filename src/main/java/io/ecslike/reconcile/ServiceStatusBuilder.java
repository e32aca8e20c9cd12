package io.ecslike.reconcile;

import com.google.common.base.Ascii;
import io.ecslike.api.Condition;
import io.ecslike.api.RulesStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.PersistedStateConverter;
import io.ecslike.convert.RulesStatusConverter;
import io.ecslike.model.MetadataKeys;
import io.ecslike.plan.Notice;
import io.ecslike.plan.Plan;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.plan.TaskCounts;
import io.ecslike.plan.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a service's status from a {@link StatusReport}. */
final class ServiceStatusBuilder {
    private static final int MAX_TEXT_LENGTH = 4000;

    private final String serviceName;
    private final long generation;
    private final @Nullable ServiceStatus oldStatus;
    private final ServiceConditionsBuilder conditionsBuilder;

    ServiceStatusBuilder(String serviceName, long generation, @Nullable ServiceStatus oldStatus, Instant now) {
        this.serviceName = serviceName;
        this.generation = generation;
        this.oldStatus = oldStatus;
        conditionsBuilder =
                new ServiceConditionsBuilder(oldStatus == null ? List.of() : oldStatus.conditions(), generation, now);
    }

    ServiceStatus buildStatus(StatusReport report) {
        return switch (report) {
            case StatusReport.Planned planned -> buildPlannedStatus(planned);
            case StatusReport.Suspended suspended ->
                buildUnplannedStatus(
                        suspended, generation, conditionsBuilder.buildSuspendedConditions(suspended.stallCause()));
            case StatusReport.Failed failed -> buildFailedStatus(failed);
        };
    }

    private ServiceStatus buildPlannedStatus(StatusReport.Planned report) {
        Plan plan = report.plan();
        TaskCounts counts = report.counts();
        String targetRevision = plan.getDeployment().getTargetRevision();
        List<ServiceStatus.Notice> notices = buildNotices(report);
        return new ServiceStatus(
                generation,
                report.desiredCount(),
                counts.running(),
                counts.pending(),
                counts.healthy(),
                counts.countPlaced(),
                buildScaleSelector(),
                buildTaskCounts(counts.byZone()),
                buildTaskCounts(counts.byCapacityType()),
                buildDeploymentStatuses(counts, targetRevision),
                PersistedStateConverter.toStatus(plan.getDeployment()),
                buildRulesStatus(report.service(), targetRevision),
                plan.poolRanking() == null
                        ? null
                        : PersistedStateConverter.toStatus(plan.persistedState().spotFallback(), plan.poolRanking()),
                notices,
                conditionsBuilder.buildPlannedConditions(report, notices));
    }

    /** Keeps the rollout and spot state for the next plan, and the rules for the eviction webhook. */
    private ServiceStatus buildUnplannedStatus(
            StatusReport report, long observedGeneration, List<Condition> conditions) {
        TaskCounts counts = report.counts();
        return new ServiceStatus(
                observedGeneration,
                report.desiredCount(),
                counts.running(),
                counts.pending(),
                counts.healthy(),
                counts.countPlaced(),
                buildScaleSelector(),
                buildTaskCounts(counts.byZone()),
                buildTaskCounts(counts.byCapacityType()),
                buildDeploymentStatuses(counts, ""),
                oldStatus == null ? null : oldStatus.rollout(),
                oldStatus == null ? null : oldStatus.rules(),
                oldStatus == null ? null : oldStatus.spot(),
                List.of(),
                conditions);
    }

    /** Adds only the condition. The spec was not processed, so observedGeneration does not advance. */
    private ServiceStatus buildFailedStatus(StatusReport.Failed report) {
        List<Condition> conditions = conditionsBuilder.buildFailedConditions(report.error());
        ServiceStatus old = oldStatus;
        if (old == null) return buildUnplannedStatus(report, 0, conditions);
        return new ServiceStatus(
                old.observedGeneration(),
                old.desiredCount(),
                old.runningCount(),
                old.pendingCount(),
                old.healthyCount(),
                old.replicas(),
                old.selector(),
                old.zones(),
                old.capacityTypes(),
                old.deployments(),
                old.rollout(),
                old.rules(),
                old.spot(),
                old.notices(),
                conditions);
    }

    private String buildScaleSelector() {
        return MetadataKeys.SERVICE + "=" + serviceName + ",!" + MetadataKeys.WAITING;
    }

    private static List<ServiceStatus.Notice> buildNotices(StatusReport.Planned report) {
        List<ServiceStatus.Notice> notices = new ArrayList<>();
        for (Notice notice : report.plan().notices()) {
            notices.add(new ServiceStatus.Notice(notice.kind().serializedName(), truncateText(notice.message())));
        }
        if (!report.ignoredPreferences().isEmpty()) {
            String message = "The placement strategy overrides " + String.join(", ", report.ignoredPreferences()) + ".";
            notices.add(new ServiceStatus.Notice("PreferencesOverridden", truncateText(message)));
        }
        return notices;
    }

    private static List<ServiceStatus.TaskCount> buildTaskCounts(Map<String, Integer> counts) {
        return counts.entrySet().stream()
                .limit(ServiceStatus.MAX_ENTRIES)
                .map(entry -> new ServiceStatus.TaskCount(entry.getKey(), entry.getValue()))
                .toList();
    }

    private static List<ServiceStatus.DeploymentStatus> buildDeploymentStatuses(
            TaskCounts counts, String targetRevision) {
        return Stream.concat(Stream.of(targetRevision), counts.byRevision().keySet().stream())
                .filter(revision -> !revision.isEmpty())
                .distinct()
                .limit(ServiceStatus.MAX_ENTRIES)
                .map(revision -> {
                    TaskCounts.RevisionCounts revisionCounts = counts.getRevisionCounts(revision);
                    return new ServiceStatus.DeploymentStatus(
                            revision,
                            revision.equals(targetRevision) ? "PRIMARY" : "ACTIVE",
                            revisionCounts.running(),
                            revisionCounts.pending(),
                            revisionCounts.healthy());
                })
                .toList();
    }

    private static RulesStatus buildRulesStatus(Workload service, String targetRevision) {
        RevisionTemplate template = service.templates().get(targetRevision);
        return RulesStatusConverter.toStatus(service.rules(), template == null ? Duration.ZERO : template.minReady());
    }

    private static String truncateText(String text) {
        return Ascii.truncate(text, MAX_TEXT_LENGTH, "...");
    }
}
