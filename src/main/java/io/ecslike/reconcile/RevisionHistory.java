package io.ecslike.reconcile;

import static java.util.Objects.requireNonNull;

import io.ecslike.model.WorkloadId;
import io.ecslike.podtemplate.Revision;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One service's revisions that are in use: loaded from the store when needed, and saved to it until that succeeds. */
final class RevisionHistory {
    private final RevisionStore store;
    private final WorkloadId serviceId;
    private final Map<String, Revision> revisionsByHash = new HashMap<>();
    private final Set<String> missingHashes = new HashSet<>();
    private final Set<String> savedHashes = new HashSet<>();

    /** The revision that the stored status named at startup. It is read before it is written, since it usually exists. */
    private final @Nullable String inheritedHash;

    /** The generation at which each revision that is still to be saved was deployed. */
    private final Map<String, Long> unsavedGenerations = new TreeMap<>();

    private boolean needsPruning;

    RevisionHistory(RevisionStore store, WorkloadId serviceId, @Nullable String inheritedHash) {
        this.inheritedHash = inheritedHash;
        this.store = store;
        this.serviceId = serviceId;
    }

    /** Returns {@code specRevision} and those of {@code hashesInUse} that can be found. Forgets all others. */
    Collection<Revision> retainRevisions(Revision specRevision, Set<String> hashesInUse) {
        revisionsByHash.put(specRevision.getHash(), specRevision);
        revisionsByHash.keySet().retainAll(hashesInUse);
        missingHashes.retainAll(hashesInUse);
        savedHashes.retainAll(hashesInUse);
        unsavedGenerations.keySet().retainAll(hashesInUse);
        for (String hash : hashesInUse) {
            if (revisionsByHash.containsKey(hash) || missingHashes.contains(hash)) continue;
            Revision revision = store.loadRevision(serviceId, hash);
            if (revision == null) missingHashes.add(hash);
            else revisionsByHash.put(hash, revision);
        }
        return revisionsByHash.values();
    }

    /** Returns null if the revision is neither cached nor stored. */
    @Nullable
    Revision findRevision(String hash) {
        Revision cached = revisionsByHash.get(hash);
        return cached != null ? cached : store.loadRevision(serviceId, hash);
    }

    void markDeployed(String hash, long generation) {
        if (!savedHashes.contains(hash)) unsavedGenerations.putIfAbsent(hash, generation);
    }

    /** Saves the deployed revisions that are not stored yet. After an {@link ApiException} the next call tries again. */
    void saveRevisions() {
        for (String hash : List.copyOf(unsavedGenerations.keySet())) {
            long generation = requireNonNull(unsavedGenerations.get(hash));
            if (!hash.equals(inheritedHash) || store.loadRevision(serviceId, hash) == null) {
                store.saveRevision(serviceId, requireNonNull(revisionsByHash.get(hash)), generation);
                needsPruning |= generation > 1;
            }
            unsavedGenerations.remove(hash);
            savedHashes.add(hash);
        }
    }

    /** Prunes the store if a revision has been added to it. After an {@link ApiException} the next call tries again. */
    void pruneRevisions() {
        if (needsPruning) store.pruneRevisions(serviceId, Set.copyOf(revisionsByHash.keySet()));
        needsPruning = false;
    }
}
