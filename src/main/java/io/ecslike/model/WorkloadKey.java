package io.ecslike.model;

import static java.util.Comparator.comparing;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** The key of the reconcile queue and of all per-workload state. A recreated workload has the same key. */
public record WorkloadKey(WorkloadKind kind, String namespace, String name) implements Comparable<WorkloadKey> {
    private static final Comparator<WorkloadKey> ORDER =
            comparing(WorkloadKey::toString).thenComparing(WorkloadKey::kind);

    public static WorkloadKey ofService(String namespace, String name) {
        return new WorkloadKey(WorkloadKind.SERVICE, namespace, name);
    }

    @Override
    public int compareTo(WorkloadKey other) {
        return ORDER.compare(this, other);
    }

    /** Enum hash codes differ between JVM runs, which would make the iteration order of maps, and so plans, differ. */
    @Override
    public int hashCode() {
        return 31 * namespace.hashCode() + name.hashCode();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WorkloadKey key
                && kind == key.kind
                && namespace.equals(key.namespace)
                && name.equals(key.name);
    }

    /** Returns {@code namespace/name}. */
    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
