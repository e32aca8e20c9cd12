package io.ecslike.cli.snapshot;

import io.ecslike.api.EcsLikeService;
import io.ecslike.model.WorkloadId;
import io.ecslike.podtemplate.Revision;
import io.ecslike.reconcile.RevisionStore;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads revisions from the services as they are without the files, then from the live cluster. Discards all writes. */
final class SnapshotRevisionStore implements RevisionStore {
    private final ObjectStore existingObjects;
    private final @Nullable ClusterReader clusterReader;

    SnapshotRevisionStore(ObjectStore existingObjects, @Nullable ClusterReader clusterReader) {
        this.existingObjects = existingObjects;
        this.clusterReader = clusterReader;
    }

    @Override
    public @Nullable Revision loadRevision(WorkloadId service, String hash) {
        EcsLikeService existing = existingObjects.findService(service.key());
        if (existing == null) return null;
        Revision revision = existing.getSpec() == null ? null : Revision.of(existing.getSpec());
        if (revision != null && revision.getHash().equals(hash)) return revision;
        return clusterReader == null ? null : clusterReader.findRevision(service, hash);
    }

    @Override
    public void saveRevision(WorkloadId service, Revision revision, long generation) {}

    @Override
    public void pruneRevisions(WorkloadId service, Set<String> hashesInUse) {}
}
