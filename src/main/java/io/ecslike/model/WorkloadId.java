package io.ecslike.model;

import com.google.common.hash.Hashing;

/** Identifies a workload. {@code uid} distinguishes it from a deleted workload with the same key. */
public record WorkloadId(WorkloadKey key, String uid) {
    public static WorkloadId ofService(String namespace, String name, String uid) {
        return new WorkloadId(WorkloadKey.ofService(namespace, name), uid);
    }

    public String namespace() {
        return key.namespace();
    }

    public String name() {
        return key.name();
    }

    /**
     * A pod's name is this prefix plus an index. Deterministic names make a repeated create fail with a conflict
     * instead of duplicating the task.
     */
    public String getPodNamePrefix(String revision) {
        String hash = Hashing.sha256().hashUnencodedChars(uid + revision).toString();
        return name() + "-" + hash.substring(0, 8) + "-";
    }
}
