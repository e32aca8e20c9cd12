package io.ecslike.reconcile;

import io.ecslike.model.WorkloadId;
import io.ecslike.podtemplate.Revision;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Stores a service's revisions, so that tasks can be created at a revision that is no longer in the spec. */
public interface RevisionStore {
    /** Returns null if the revision is not stored, or if its content does not match {@code hash}. */
    @Nullable
    Revision loadRevision(WorkloadId service, String hash);

    /** Succeeds if the revision is already stored. Pruning deletes the lowest {@code generation} first. */
    void saveRevision(WorkloadId service, Revision revision, long generation);

    /** Deletes the oldest revisions beyond the history limit, except those in {@code hashesInUse}. */
    void pruneRevisions(WorkloadId service, Set<String> hashesInUse);
}
