package io.ecslike.reconcile;

import static java.util.stream.Collectors.joining;

import io.ecslike.api.Condition;
import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotMarket;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.Plan;
import io.ecslike.plan.TaskCounts;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotRules;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds the conditions of a service's status. */
final class ServiceConditionsBuilder {
    private static final String PRICES_KNOWN = "PricesKnown";
    private static final String LIST_ORDER_NOTE = " Pools are ranked in the order of spec.spot.instanceTypes.";

    private final List<Condition> oldConditions;
    private final ConditionFactory factory;

    ServiceConditionsBuilder(List<Condition> oldConditions, long generation, Instant now) {
        this.oldConditions = oldConditions;
        factory = new ConditionFactory(oldConditions, generation, now);
    }

    List<Condition> buildPlannedConditions(StatusReport.Planned report, List<ServiceStatus.Notice> notices) {
        String noticeText = notices.stream().map(ServiceStatus.Notice::message).collect(joining(" "));
        String targetRevision = report.plan().getDeployment().getTargetRevision();
        String healthSummary = report.counts().getRevisionCounts(targetRevision).healthy() + " of "
                + report.desiredCount() + " tasks are healthy at revision " + targetRevision + ". " + noticeText;
        StallCause stallCause = report.stallCause() != null
                ? report.stallCause()
                : findDeploymentStall(report.plan(), healthSummary, noticeText);
        List<Condition> conditions = new ArrayList<>(
                stallCause != null
                        ? buildSuspendedConditions(stallCause)
                        : buildProgressConditions(report, healthSummary));
        SpotRules spot = report.service().rules().spot();
        PoolRanking ranking = report.plan().poolRanking();
        if (ranking != null && spot != null) {
            conditions.add(buildPricesKnownCondition(spot.market(), report.market(), ranking));
        }
        if (report.error() != null) conditions.add(buildErrorCondition(report.error()));
        return conditions;
    }

    List<Condition> buildSuspendedConditions(StallCause cause) {
        return List.of(
                factory.createCondition(ConditionFactory.READY, false, cause.reason(), cause.message()),
                buildNoDeploymentCondition(),
                factory.createCondition(ConditionFactory.STALLED, true, cause.reason(), cause.message()));
    }

    /** Keeps the other conditions, since there is no newer task state. */
    List<Condition> buildFailedConditions(ReconcileError error) {
        List<Condition> conditions = new ArrayList<>(oldConditions);
        conditions.removeIf(condition -> condition.type().equals(ConditionFactory.RECONCILE_ERROR));
        if (conditions.isEmpty()) {
            conditions.add(factory.createCondition(ConditionFactory.READY, false, error.reason(), error.message()));
        }
        conditions.add(buildErrorCondition(error));
        return conditions;
    }

    private List<Condition> buildProgressConditions(StatusReport.Planned report, String healthSummary) {
        TaskCounts counts = report.counts();
        DeploymentState deployment = report.plan().getDeployment();
        boolean deploying = deployment.state() == DeploymentState.RolloutState.IN_PROGRESS;
        boolean ready = !deploying
                && counts.getRevisionCounts(deployment.getTargetRevision()).healthy() >= report.desiredCount()
                && Set.of(deployment.getTargetRevision())
                        .containsAll(counts.byRevision().keySet());
        String reason = ready ? "SteadyState" : getNotReadyReason(counts, deploying);
        return List.of(
                factory.createCondition(ConditionFactory.READY, ready, reason, healthSummary),
                deploying
                        ? factory.createCondition(ConditionFactory.RECONCILING, true, "Deploying", healthSummary)
                        : buildNoDeploymentCondition(),
                factory.createCondition(ConditionFactory.STALLED, false, "NotStalled", "The service is not stalled."));
    }

    private Condition buildNoDeploymentCondition() {
        return factory.createCondition(
                ConditionFactory.RECONCILING, false, "NoDeployment", "No deployment is in progress.");
    }

    private Condition buildErrorCondition(ReconcileError error) {
        return factory.createCondition(ConditionFactory.RECONCILE_ERROR, true, error.reason(), error.message());
    }

    private static String getNotReadyReason(TaskCounts counts, boolean deploying) {
        if (counts.waiting() > 0) return "TasksWaiting";
        return deploying ? "Deploying" : "TasksNotHealthy";
    }

    private static @Nullable StallCause findDeploymentStall(Plan plan, String healthSummary, String noticeText) {
        DeploymentState deployment = plan.getDeployment();
        String failureMessage = "Revision " + deployment.revision() + " failed. " + deployment.failureMessage();
        return switch (deployment.state()) {
            case ROLLED_BACK ->
                new StallCause(
                        "RolledBack",
                        failureMessage + " Revision " + deployment.lastGoodRevision()
                                + " runs until the task definition or pod template changes. " + noticeText);
            case FAILED ->
                new StallCause("CircuitBreakerTripped", failureMessage + " No more of its tasks are started.");
            case IN_PROGRESS ->
                plan.progressDeadlineExceeded()
                        ? new StallCause(
                                "ProgressDeadlineExceeded",
                                "No progress since " + deployment.lastProgressAt() + ". " + healthSummary)
                        : null;
            case COMPLETED -> null;
        };
    }

    Condition buildPricesKnownCondition(String marketName, @Nullable SpotMarket market, PoolRanking ranking) {
        if (market == null) {
            return factory.createCondition(
                    PRICES_KNOWN,
                    false,
                    "MarketNotFound",
                    "There is no SpotMarket named " + marketName + "." + LIST_ORDER_NOTE);
        }
        Condition marketReady = market.getStatus() == null
                ? null
                : ConditionFactory.findCondition(market.getStatus().conditions(), ConditionFactory.READY);
        if (marketReady != null && marketReady.status().equals("False")) {
            // The market's message already states how pools are ranked when it has no prices at all.
            boolean needsNote = ranking.isRankedByListOrder()
                    && !market.getStatus().prices().isEmpty();
            String message =
                    "SpotMarket " + marketName + ": " + marketReady.message() + (needsNote ? LIST_ORDER_NOTE : "");
            return factory.createCondition(PRICES_KNOWN, false, marketReady.reason(), message);
        }
        return ranking.isRankedByListOrder()
                ? factory.createCondition(
                        PRICES_KNOWN,
                        false,
                        "NoPrices",
                        "SpotMarket " + marketName + " has no price for these types." + LIST_ORDER_NOTE)
                : factory.createCondition(
                        PRICES_KNOWN,
                        true,
                        "Priced",
                        "Pools are ranked by the prices of SpotMarket " + marketName + ".");
    }
}
