package io.ecslike.cli.snapshot;

import static java.util.Objects.requireNonNull;

import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.PodFactory;
import io.ecslike.documents.InputException;
import io.ecslike.plan.RevisionTemplate;
import io.ecslike.podtemplate.Revision;
import io.ecslike.reconcile.AdmissionClient;
import io.ecslike.validation.InvalidSpecException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Admits pods with a dry run on a live cluster. Offline, it admits them unchanged, with the volumes in the files. */
final class SnapshotAdmissionClient implements AdmissionClient {
    private final ClusterSnapshot snapshot;
    private final @Nullable ClusterReader clusterReader;

    /** The reconcile loop repeats a dry run every few seconds of simulated time. */
    private final Map<PodFactory, AdmissionResult> results = new HashMap<>();

    SnapshotAdmissionClient(ClusterSnapshot snapshot, @Nullable ClusterReader clusterReader) {
        this.snapshot = snapshot;
        this.clusterReader = clusterReader;
    }

    /** Throws {@link InputException} if admission rejects the spec of a service in the user's files. */
    @Override
    public AdmissionResult dryRunPod(PodFactory podFactory) {
        return results.computeIfAbsent(podFactory, this::admitPod);
    }

    private AdmissionResult admitPod(PodFactory podFactory) {
        try {
            RevisionTemplate template =
                    podFactory.buildRevisionTemplate(podFactory.createDryRunPod(), snapshot.getObjectStore());
            AdmissionResult result =
                    clusterReader == null ? new Admitted(template) : clusterReader.admitTemplate(podFactory, template);
            if (result instanceof TemplateRejected(String message)) {
                throwIfFromFiles(
                        podFactory,
                        new InvalidSpecException("spec", "the API server rejects the generated pod: " + message));
            }
            return result;
        } catch (InvalidSpecException e) {
            throwIfFromFiles(podFactory, e);
            return new TemplateRejected(String.valueOf(e.getMessage()));
        }
    }

    private void throwIfFromFiles(PodFactory podFactory, InvalidSpecException error) {
        EcsLikeService service = requireNonNull(snapshot.getObjectStore().findService(podFactory.getWorkloadKey()));
        if (snapshot.isFromFiles(service)
                && Revision.of(service.getSpec()).getHash().equals(podFactory.getRevisionHash())) {
            throw snapshot.toInputException(service, error);
        }
    }
}
