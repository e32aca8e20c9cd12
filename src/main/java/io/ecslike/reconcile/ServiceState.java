package io.ecslike.reconcile;

import io.ecslike.api.EcsLikeService;
import io.ecslike.api.RulesStatus;
import io.ecslike.api.ServiceStatus;
import io.ecslike.convert.PersistedStateConverter;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.RulesStatusConverter;
import io.ecslike.model.WorkloadId;
import io.ecslike.plan.DeploymentState;
import io.ecslike.plan.PersistedState;
import io.ecslike.policy.EffectiveRules;
import org.jspecify.annotations.Nullable;

/** What the loop keeps of one service between reconciles. A restart rebuilds it from the stored status and revisions. */
final class ServiceState {
    final WorkloadId id;
    final RevisionHistory revisions;
    final RevisionTemplateCache templates;
    final StatusWriter statusWriter;

    PersistedState persistedState;

    @Nullable
    ResolvedSpec resolvedSpec;

    ServiceState(
            EcsLikeService resource,
            AdmissionClient admissionClient,
            RevisionStore revisionStore,
            StatusSink statusSink) {
        id = PodFactory.getWorkloadId(resource);
        ServiceStatus status = resource.getStatus();

        templates = new RevisionTemplateCache(admissionClient);
        statusWriter = new StatusWriter(statusSink, id, status);
        persistedState = PersistedStateConverter.of(status);
        revisions = new RevisionHistory(revisionStore, id, findDeployedRevision());
    }

    /**
     * The end of a deployment, such as a rollback, takes effect only once it is {@code stored} in the status, so that a restart
     * cannot reverse it. Counters and timers always advance, since they describe pod writes that have been made.
     */
    void advancePersistedState(PersistedState next, boolean stored) {
        DeploymentState deployment = next.deployment();
        boolean inProgress = deployment != null && deployment.state() == DeploymentState.RolloutState.IN_PROGRESS;
        persistedState =
                stored || inProgress ? next : new PersistedState(persistedState.deployment(), next.spotFallback());
    }

    /** Returns the rules that were last resolved, by this process or an earlier one. Null if there are none. */
    @Nullable
    EffectiveRules findLastValidRules() {
        if (resolvedSpec != null) return resolvedSpec.rules();
        RulesStatus stored = statusWriter.findLastRules();
        return stored == null ? null : RulesStatusConverter.toRules(stored);
    }

    /** Returns the revision of the current or last deployment, or null if none has begun. */
    @Nullable
    String findDeployedRevision() {
        DeploymentState deployment = persistedState.deployment();
        return deployment == null ? null : deployment.revision();
    }
}
