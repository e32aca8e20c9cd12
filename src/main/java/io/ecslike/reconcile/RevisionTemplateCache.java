package io.ecslike.reconcile;

import com.google.common.collect.Maps;
import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodFactory;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.ApiResult;
import io.ecslike.model.PodInfo;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.podtemplate.Revision;
import io.ecslike.validation.InvalidSpecException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One service's pod factories by revision hash, each with the result of its last dry run. */
final class RevisionTemplateCache {
    /** A LimitRange, a webhook or a volume can change at any time, so no pod is created from an older dry run. */
    private static final Duration DRY_RUN_TTL = Duration.ofSeconds(10);

    private final AdmissionClient admissionClient;
    private final Map<String, CachedTemplate> entries = new HashMap<>();
    private PodFactory.@Nullable Inputs factoryInputs;

    private static final class CachedTemplate {
        final PodFactory podFactory;
        RevisionTemplate template;
        Instant dryRunExpiry = Instant.MIN;
        boolean admitted;

        @Nullable
        StallCause rejection;

        /** Starts with the unadmitted pod's requirements, so that a service in steady state needs no dry run. */
        CachedTemplate(PodFactory podFactory) {
            this.podFactory = podFactory;
            template = podFactory.buildRevisionTemplate(podFactory.createDryRunPod(), VolumeLookup.NONE);
        }
    }

    RevisionTemplateCache(AdmissionClient admissionClient) {
        this.admissionClient = admissionClient;
    }

    /** Caches exactly those {@code revisions} that render to a pod. Returns the error if the spec's own does not. */
    @Nullable
    InvalidSpecException retainTemplates(EcsLikeService resource, ResolvedSpec spec, Collection<Revision> revisions) {
        PodFactory.Inputs inputs = PodFactory.Inputs.of(resource.getSpec(), spec.rules());
        if (!inputs.equals(factoryInputs)) entries.clear();
        factoryInputs = inputs;
        entries.keySet()
                .removeIf(hash -> revisions.stream()
                        .noneMatch(revision -> revision.getHash().equals(hash)));
        InvalidSpecException specError = null;
        for (Revision revision : revisions) {
            try {
                entries.computeIfAbsent(
                        revision.getHash(), _ -> new CachedTemplate(new PodFactory(resource, revision, spec.rules())));
            } catch (InvalidSpecException e) {
                if (revision.equals(spec.revision())) specError = e;
            }
        }
        return specError;
    }

    /** Whether pods of the revision may be created only after a new dry run. */
    boolean needsDryRun(String hash, Instant now) {
        CachedTemplate entry = entries.get(hash);
        return entry != null && !(entry.admitted && entry.dryRunExpiry.isAfter(now));
    }

    /** Runs a dry run unless a result within {@link #DRY_RUN_TTL} is cached. Returns a transient error, or null. */
    @Nullable
    ApiResult refreshDryRun(String hash, Instant now) {
        CachedTemplate entry = entries.get(hash);
        if (entry == null || ((entry.admitted || entry.rejection != null) && entry.dryRunExpiry.isAfter(now))) {
            return null;
        }
        AdmissionClient.AdmissionResult result;
        try {
            result = admissionClient.dryRunPod(entry.podFactory);
        } catch (InvalidSpecException e) {
            // Admission has added a field that placement cannot interpret.
            entry.dryRunExpiry = now.plus(DRY_RUN_TTL);
            entry.admitted = false;
            entry.rejection = StallCause.ofInvalidSpec(e);
            return null;
        }
        entry.dryRunExpiry = now.plus(DRY_RUN_TTL);
        entry.admitted = result instanceof AdmissionClient.Admitted;
        switch (result) {
            case AdmissionClient.Admitted(var template) -> {
                entry.template = template;
                entry.rejection = null;
            }
            case AdmissionClient.TemplateRejected(String message) ->
                entry.rejection = StallCause.ofRejectedTemplate(message);
            case AdmissionClient.TransientError(ApiResult error) -> {
                return error;
            }
        }
        return null;
    }

    /** Takes the requests of {@code admittedPod} for its revision's template, until the next successful dry run. */
    void adoptRequests(PodInfo admittedPod) {
        CachedTemplate entry = entries.get(admittedPod.asTask().revision());
        if (entry == null) return;
        RevisionTemplate old = entry.template;
        entry.template = new RevisionTemplate(
                old.revision(),
                old.requirements().withRequests(admittedPod.reservation().requests()),
                old.minReady(),
                old.startupTime());
    }

    /** Returns null unless the API server is known to reject the revision's pods. */
    @Nullable
    StallCause findRejection(String hash) {
        CachedTemplate entry = entries.get(hash);
        return entry == null ? null : entry.rejection;
    }

    Map<String, PodFactory> getPodFactories() {
        return Map.copyOf(Maps.transformValues(entries, entry -> entry.podFactory));
    }

    /** The templates from which pods can be created. */
    Map<String, RevisionTemplate> getUsableTemplates() {
        Map<String, RevisionTemplate> templates = new HashMap<>();
        entries.forEach((hash, entry) -> {
            if (entry.rejection == null) templates.put(hash, entry.template);
        });
        return templates;
    }
}
