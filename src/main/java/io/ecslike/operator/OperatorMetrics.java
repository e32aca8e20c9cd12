package io.ecslike.operator;

import static java.util.Objects.requireNonNullElse;

import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotMarket;
import io.ecslike.model.TaskInfo;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.placement.FitDiagnosis;
import io.ecslike.plan.Action;
import io.ecslike.plan.ActionReason;
import io.ecslike.plan.ExecutionResult;
import io.ecslike.plan.Plan;
import io.ecslike.plan.TaskCounts;
import io.ecslike.reconcile.ConditionFactory;
import io.ecslike.reconcile.ReconcileError;
import io.ecslike.reconcile.StatusReport;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The leader's Prometheus metrics. */
final class OperatorMetrics {

    private final MeterRegistry registry;
    private final Timer placementTimer;
    private final Timer reconcileTimer;
    private final MultiGauge priceAgeGauge;
    private final Map<WorkloadKey, ServiceGauges> gaugesByService = new ConcurrentHashMap<>();

    private record GaugeKey(String name, String labelName, String labelValue) {}

    /** The gauges of one service. Accessed only by that service's reconcile. */
    private final class ServiceGauges {
        private final Tags tags;
        private final Map<GaugeKey, AtomicInteger> values = new HashMap<>();
        private final List<Meter> meters = new ArrayList<>();

        ServiceGauges(WorkloadId service) {
            tags = Tags.of("namespace", service.namespace(), "service", service.name());
        }

        /** Sets every registered gauge that is missing from {@code currentValues} to 0. */
        void setValues(Map<GaugeKey, Integer> currentValues) {
            currentValues.keySet().forEach(gaugeKey -> values.computeIfAbsent(gaugeKey, this::registerGauge));
            values.forEach((gaugeKey, value) -> value.set(currentValues.getOrDefault(gaugeKey, 0)));
        }

        private AtomicInteger registerGauge(GaugeKey gaugeKey) {
            AtomicInteger value = new AtomicInteger();
            Tags allTags =
                    gaugeKey.labelName().isEmpty() ? tags : tags.and(gaugeKey.labelName(), gaugeKey.labelValue());
            meters.add(Gauge.builder(gaugeKey.name(), value, AtomicInteger::get)
                    .tags(allTags)
                    .register(registry));
            return value;
        }
    }

    OperatorMetrics(MeterRegistry registry) {
        this.registry = registry;
        placementTimer = Timer.builder("ecslike.placement")
                .description("Time from the creation of a task to its placement on a node")
                .serviceLevelObjectives(toDurations(10, 50, 250, 1000, 5000, 30_000, 120_000, 600_000))
                .register(registry);
        reconcileTimer = Timer.builder("ecslike.reconcile")
                .description("Duration of one reconcile of a service, including its requests")
                .serviceLevelObjectives(toDurations(1, 5, 25, 100, 500, 2500, 10_000, 60_000))
                .register(registry);
        // Register the counters at 0, or rate() would miss the first increment.
        Stream.of(
                        ReconcileError.WATCH_FAILED,
                        ReconcileError.READ_FAILED,
                        ReconcileError.POD_WRITE_FAILED,
                        ReconcileError.DAEMON_SET_WRITE_FAILED,
                        ReconcileError.REVISION_WRITE_FAILED,
                        ReconcileError.STATUS_WRITE_FAILED,
                        ReconcileError.UNEXPECTED_ERROR)
                .forEach(this::getErrorCounter);
        ActionReason.MOVE_REASONS.forEach(reason -> getMoveCounter(reason.serializedName()));
        priceAgeGauge = MultiGauge.builder("ecslike.price.age.seconds")
                .description("Time since the last successful price fetch of an ec2 market")
                .register(registry);
    }

    void recordReconcileTime(Duration duration) {
        reconcileTimer.record(duration);
    }

    void recordReconcileError(String reason) {
        getErrorCounter(reason).increment();
    }

    private Counter getErrorCounter(String reason) {
        return registry.counter("ecslike.reconcile.errors", "reason", reason);
    }

    private static Duration[] toDurations(long... millis) {
        return Arrays.stream(millis).mapToObj(Duration::ofMillis).toArray(Duration[]::new);
    }

    void recordWrites(List<ExecutionResult.AcceptedWrite> writes) {
        for (ExecutionResult.AcceptedWrite write : writes) {
            Action action = write.action();
            TaskInfo task = action.pod().asTask();
            boolean placed = action.placesTask();
            if (placed) placementTimer.record(Duration.between(action.pod().getCreationTime(), write.completedAt()));
            if (placed && task.moveSource() != null) {
                getMoveCounter(task.moveSource().reason()).increment();
            }
        }
    }

    private Counter getMoveCounter(String reason) {
        return registry.counter("ecslike.moves", "reason", reason.toLowerCase(Locale.ROOT));
    }

    void updateServiceGauges(WorkloadId service, StatusReport report, ServiceStatus status) {
        TaskCounts counts = report.counts();
        Map<GaugeKey, Integer> currentValues = new HashMap<>();
        Map.of(
                        "desired",
                        report.desiredCount(),
                        "running",
                        counts.running(),
                        "pending",
                        counts.pending(),
                        "healthy",
                        counts.healthy())
                .forEach((state, count) -> currentValues.put(new GaugeKey("ecslike.tasks", "state", state), count));
        Plan plan = report instanceof StatusReport.Planned planned ? planned.plan() : null;
        FitDiagnosis diagnosis = plan == null ? null : plan.diagnosis();
        if (counts.waiting() > 0) {
            currentValues.put(
                    new GaugeKey(
                            "ecslike.waiting.tasks",
                            "reason",
                            diagnosis == null ? "stalled" : diagnosis.getPrimaryReason()),
                    counts.waiting());
        }
        currentValues.put(new GaugeKey("ecslike.zone.skew", "", ""), plan == null ? 0 : plan.zoneSkew());
        currentValues.put(
                new GaugeKey("ecslike.service.stalled", "", ""),
                ConditionFactory.isConditionTrue(status.conditions(), ConditionFactory.STALLED) ? 1 : 0);
        gaugesByService
                .computeIfAbsent(service.key(), _ -> new ServiceGauges(service))
                .setValues(currentValues);
    }

    void updatePriceAgeGauges(List<SpotMarket> markets, Instant now) {
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        markets.forEach(resource -> {
            if (resource.getSpec() == null || resource.getSpec().ec2() == null) return;
            String lastFetchTime =
                    resource.getStatus() == null ? null : resource.getStatus().lastFetchTime();
            Instant updatedAt = Instant.parse(
                    requireNonNullElse(lastFetchTime, resource.getMetadata().getCreationTimestamp()));
            rows.add(MultiGauge.Row.of(
                    Tags.of("market", resource.getMetadata().getName()),
                    Duration.between(updatedAt, now).toSeconds()));
        });
        priceAgeGauge.register(rows, true);
    }

    void removeServiceGauges(WorkloadKey serviceKey) {
        ServiceGauges gauges = gaugesByService.remove(serviceKey);
        if (gauges != null) gauges.meters.forEach(registry::remove);
    }
}
