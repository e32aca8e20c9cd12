package io.ecslike.convert;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import org.jspecify.annotations.Nullable;

/** Looks up the claims and volumes that a pod references. If one is not found, kube-scheduler binds the pod. */
public interface VolumeLookup {
    VolumeLookup NONE = new VolumeLookup() {
        @Override
        public @Nullable PersistentVolumeClaim findClaim(String namespace, String name) {
            return null;
        }

        @Override
        public @Nullable PersistentVolume findVolume(String name) {
            return null;
        }
    };

    @Nullable
    PersistentVolumeClaim findClaim(String namespace, String name);

    @Nullable
    PersistentVolume findVolume(String name);
}
