package io.ecslike.simulation;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.ApiResult;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.PodInfo;
import io.ecslike.model.PodRequirements;
import io.ecslike.model.WorkloadId;
import io.ecslike.model.WorkloadKey;
import io.ecslike.plan.Action;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.podtemplate.Revision;
import io.ecslike.reconcile.AdmissionClient;
import io.ecslike.reconcile.ApiException;
import io.ecslike.reconcile.DaemonSetClient;
import io.ecslike.reconcile.EvictionClient;
import io.ecslike.reconcile.PlannedService;
import io.ecslike.reconcile.PodClient;
import io.ecslike.reconcile.RevisionStore;
import io.ecslike.reconcile.StatusSink;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One operator process's in-memory implementation of every client interface of the reconcile loop. */
final class FakeApiClient
        implements PodClient, AdmissionClient, RevisionStore, DaemonSetClient, StatusSink, EvictionClient {
    static final ApiResult FORBIDDEN = new ApiResult(403, "denied by an admission policy");

    private final Simulation simulation;
    private final FakeCluster cluster;
    private final FakeResourceStore resources;
    private final FaultInjector faults;

    /** Rendering is the slowest part of a simulated request, and its result depends only on these keys. */
    private final Map<PodFactory, RevisionTemplate> admittedTemplates = new HashMap<>();

    private final Table<PodFactory, NodeSelector, PodRequirements> daemonRequirements = HashBasedTable.create();
    private boolean disconnected;

    FakeApiClient(Simulation simulation) {
        this.simulation = simulation;
        cluster = simulation.cluster;
        resources = simulation.resources;
        faults = simulation.faults;
    }

    /** Fails all further requests, as the process has been killed. */
    void disconnect() {
        disconnected = true;
    }

    @Override
    public PodWriter createWriter(PlannedService planned) {
        return action -> {
            ApiResult result = sendRequest(() -> writePod(planned, action));
            if (!result.isSuccess()) simulation.invariantChecker.recordWriteFailure();
            return CompletableFuture.completedFuture(result);
        };
    }

    @Override
    public PodInfo getPod(String namespace, String name) {
        requireSuccess("read pod " + name, () -> ApiResult.OK);
        return cluster.pods.get(name);
    }

    @Override
    public AdmissionResult dryRunPod(PodFactory podFactory) {
        RuntimeException exception =
                faults.dryRunExceptionsByImage.get(resources.getImage(podFactory.getRevisionHash()));
        if (exception != null) throw exception;
        ApiResult result = sendRequest(() -> {
            if (isRejected(podFactory.getRevisionHash())) return FORBIDDEN;
            return cluster.isQuotaExhausted() ? FakeCluster.QUOTA_EXCEEDED : ApiResult.OK;
        });
        if (result.equals(FORBIDDEN)) return new TemplateRejected(result.message());
        if (!result.isSuccess()) return new TransientError(result);
        RevisionTemplate template = admittedTemplates.computeIfAbsent(podFactory, this::admitPod);
        simulation.loopChecker.recordDryRun(template);
        return new Admitted(template);
    }

    @Override
    public Revision loadRevision(WorkloadId service, String hash) {
        requireSuccess("read revision " + hash, () -> ApiResult.OK);
        return resources.revisions.get(service, hash);
    }

    @Override
    public void saveRevision(WorkloadId service, Revision revision, long generation) {
        requireSuccess("store revision " + revision.getHash(), () -> {
            if (faults.deniesRevisionWrites) return FakeCluster.QUOTA_EXCEEDED;
            resources.revisions.put(service, revision.getHash(), revision);
            return ApiResult.OK;
        });
    }

    /** Has a history limit of 0, so that a revision which is wrongly reported as unused is lost at once. */
    @Override
    public void pruneRevisions(WorkloadId service, Set<String> hashesInUse) {
        requireSuccess("prune revisions", () -> {
            if (faults.deniesRevisionPruning) return FORBIDDEN;
            simulation.loopChecker.checkPruning(service, hashesInUse);
            resources.revisions.row(service).keySet().retainAll(hashesInUse);
            return ApiResult.OK;
        });
    }

    @Override
    public boolean applyDaemonSet(WorkloadId service, PodFactory podFactory, NodeSelector nodeSelector) {
        PodRequirements requirements = daemonRequirements
                .row(podFactory)
                .computeIfAbsent(
                        nodeSelector,
                        _ -> PodRequirementsConverter.toDaemonSetInfo(podFactory.createDaemonSet(nodeSelector))
                                .requirements());
        FakeDaemonSetController.DaemonSet existing =
                cluster.daemonSetController.daemonSetsByService.get(service.name());
        if (existing != null && !existing.owner().equals(service)) return false;
        if (existing != null && existing.info().requirements().equals(requirements)) return true;
        requireSuccess("write the DaemonSet", () -> {
            if (faults.deniesDaemonSetWrites) return FakeCluster.QUOTA_EXCEEDED;
            cluster.daemonSetController.putDaemonSet(service, podFactory.getRevisionHash(), requirements);
            return ApiResult.OK;
        });
        return true;
    }

    @Override
    public void writeStatus(WorkloadId service, ServiceStatus status) {
        requireSuccess("write the status", () -> {
            if (faults.deniesStatusWrites) return FORBIDDEN;
            simulation.loopChecker.checkStatusWrite(service, status);
            resources.services.get(service.name()).setStatus(status);
            return ApiResult.OK;
        });
    }

    @Override
    public EcsLikeService getService(WorkloadKey key) {
        return resources.services.get(key.name());
    }

    @Override
    public List<PodInfo> listTasks(WorkloadId service) {
        return cluster.listPodsOwnedBy(service.uid());
    }

    @Override
    public void recordEvictionRequest(PodInfo task, Instant requestedAt) {
        PodInfo stored = cluster.pods.get(task.name());
        if (stored == null || !stored.uid().equals(task.uid())) {
            throw new ApiException("record the eviction request", new ApiResult(409, "UID mismatch"));
        }
        cluster.annotatePod(stored, stored.asTask().protectedUntil(), requestedAt);
    }

    private ApiResult writePod(PlannedService planned, Action action) {
        if (action instanceof Action.CreatePod
                && isRejected(action.pod().asTask().revision())) {
            return FORBIDDEN;
        }
        if (action instanceof Action.StopPod stop && !stop.evict() && faults.podDeleteError != null) {
            return faults.podDeleteError;
        }
        return simulation.applyWrite(planned.service(), planned.plan(), action);
    }

    private RevisionTemplate admitPod(PodFactory podFactory) {
        var pod = podFactory.createDryRunPod();
        if (faults.injectedMebibytes > 0) {
            var sidecar = new ContainerBuilder()
                    .withName("injected")
                    .withNewResources()
                    .addToRequests("memory", new Quantity(faults.injectedMebibytes + "Mi"))
                    .endResources()
                    .build();
            pod.setSpec(
                    new PodSpecBuilder(pod.getSpec()).addToContainers(sidecar).build());
        }
        return podFactory.buildRevisionTemplate(pod, VolumeLookup.NONE);
    }

    private boolean isRejected(String revision) {
        return resources.getImage(revision).equals(faults.rejectedImage);
    }

    private void requireSuccess(String operation, Supplier<ApiResult> handler) {
        ApiResult result = sendRequest(handler);
        if (!result.isSuccess()) throw new ApiException(operation, result);
    }

    private ApiResult sendRequest(Supplier<ApiResult> handler) {
        return disconnected
                ? new ApiResult(ApiResult.NO_RESPONSE, "the operator was killed")
                : faults.sendRequest(handler);
    }
}
