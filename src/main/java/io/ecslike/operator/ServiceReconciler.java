package io.ecslike.operator;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.PodFactory;
import io.ecslike.model.WorkloadId;
import io.ecslike.reconcile.ApiException;
import io.ecslike.reconcile.ReconcileError;
import io.ecslike.reconcile.ServiceSyncer;
import io.ecslike.reconcile.StatusReport;
import io.ecslike.reconcile.SyncResult;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.ErrorStatusUpdateControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jboss.logging.Logger;

/** Runs {@link ServiceSyncer} under the Java Operator SDK, and turns its results into events, metrics and requeues. */
@ControllerConfiguration(
        triggerReconcilerOnAllEvents = true,
        maxReconciliationInterval = @MaxReconciliationInterval(interval = 5, timeUnit = TimeUnit.MINUTES))
final class ServiceReconciler implements Reconciler<EcsLikeService> {
    private static final Logger LOG = Logger.getLogger(ServiceReconciler.class);
    private static final Duration MAX_REQUEUE_DELAY = Duration.ofHours(1);

    private final InstantSource clock;
    private final ServiceSyncer syncer;
    private final ThrottledReconcileQueue queue;
    private final EventRecorder eventRecorder;
    private final OperatorMetrics metrics;
    private final BooleanSupplier isLeader;

    ServiceReconciler(
            InstantSource clock,
            ServiceSyncer syncer,
            ThrottledReconcileQueue queue,
            EventRecorder eventRecorder,
            OperatorMetrics metrics,
            BooleanSupplier isLeader) {
        this.clock = clock;
        this.syncer = syncer;
        this.queue = queue;
        this.eventRecorder = eventRecorder;
        this.metrics = metrics;
        this.isLeader = isLeader;
    }

    /** Ignores the operator's own status writes, and changes to labels and annotations. */
    static boolean needsReconcile(EcsLikeService updated, EcsLikeService old) {
        return !Objects.equals(
                        updated.getMetadata().getGeneration(), old.getMetadata().getGeneration())
                || !Objects.equals(
                        updated.getMetadata().getUid(), old.getMetadata().getUid())
                || updated.isMarkedForDeletion()
                || ServiceStatus.isCleared(old.getStatus(), updated.getStatus());
    }

    @Override
    public List<EventSource<?, EcsLikeService>> prepareEventSources(EventSourceContext<EcsLikeService> context) {
        return List.of(queue.getEventSource());
    }

    @Override
    public UpdateControl<EcsLikeService> reconcile(EcsLikeService resource, Context<EcsLikeService> context) {
        WorkloadId id = PodFactory.getWorkloadId(resource);
        if (context.isPrimaryResourceDeleted() || resource.isMarkedForDeletion() || resource.getSpec() == null) {
            queue.unregisterKey(id.key());
            metrics.removeServiceGauges(id.key());
            syncer.forgetService(id.key());
            return UpdateControl.noUpdate();
        }
        if (!isLeader.getAsBoolean()) return UpdateControl.noUpdate();
        queue.registerKey(id.key());

        SyncResult result = syncService(resource);
        if (result instanceof SyncResult.Completed completed) {
            SyncResult.StatusUpdate update = completed.statusUpdate();
            publishResult(id, completed.report(), update);
            // The SDK retries a failed reconcile with back-off.
            if (update.error() != null) throw update.error();
        }
        Instant requeueAt = result.requeueAt();
        if (requeueAt == null) return UpdateControl.noUpdate();
        Duration delay = Comparators.min(Duration.between(clock.instant(), requeueAt), MAX_REQUEUE_DELAY);
        return UpdateControl.<EcsLikeService>noUpdate().rescheduleAfter(Math.max(1, delay.toMillis() + 1));
    }

    /** Replaces the SDK's stack trace for a failed status write with one line. The SDK retries in either case. */
    @Override
    public ErrorStatusUpdateControl<EcsLikeService> updateErrorStatus(
            EcsLikeService resource, Context<EcsLikeService> context, Exception error) {
        if (!(error instanceof ApiException)) {
            metrics.recordReconcileError(ReconcileError.UNEXPECTED_ERROR);
            return ErrorStatusUpdateControl.defaultErrorProcessing();
        }
        metrics.recordReconcileError(ReconcileError.STATUS_WRITE_FAILED);
        LOG.warnf(
                "Reconcile of %s failed and will be retried: %s",
                Cache.metaNamespaceKeyFunc(resource), error.getMessage());
        return ErrorStatusUpdateControl.noStatusUpdate();
    }

    private SyncResult syncService(EcsLikeService resource) {
        Stopwatch stopwatch = Stopwatch.createStarted();
        try {
            return syncer.syncService(resource);
        } finally {
            metrics.recordReconcileTime(stopwatch.elapsed());
        }
    }

    private void publishResult(WorkloadId id, StatusReport report, SyncResult.StatusUpdate update) {
        ReconcileError error = switch (report) {
            case StatusReport.Planned planned -> planned.error();
            case StatusReport.Failed failed -> failed.error();
            case StatusReport.Suspended _ -> null;
        };
        if (error != null) metrics.recordReconcileError(error.reason());
        metrics.updateServiceGauges(id, report, update.current());
        if (report instanceof StatusReport.Planned planned) {
            metrics.recordWrites(planned.execution().accepted());
            eventRecorder.recordActions(id, planned.execution().listAcceptedActions());
        }
        if (update.written()) eventRecorder.recordStatusChange(id, update.previous(), update.current());
    }
}
