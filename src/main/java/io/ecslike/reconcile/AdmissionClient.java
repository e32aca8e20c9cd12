package io.ecslike.reconcile;

import io.ecslike.convert.PodFactory;
import io.ecslike.model.ApiResult;
import io.ecslike.plan.RevisionTemplate;

/** Finds out how admission changes a revision's pods. LimitRanges and mutating webhooks can change their requests. */
public interface AdmissionClient {
    AdmissionResult dryRunPod(PodFactory podFactory);

    sealed interface AdmissionResult {}

    record Admitted(RevisionTemplate template) implements AdmissionResult {}

    /** The pod itself is invalid or forbidden. */
    record TemplateRejected(String message) implements AdmissionResult {}

    /** The same pod may be admitted later, for example when a quota has capacity or a webhook is back. */
    record TransientError(ApiResult result) implements AdmissionResult {}
}
