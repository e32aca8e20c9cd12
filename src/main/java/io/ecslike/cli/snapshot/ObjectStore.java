package io.ecslike.cli.snapshot;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.ecslike.api.EcsLikeService;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.model.PodInfo;
import io.ecslike.model.WorkloadKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores objects other than nodes and pods by type and key, in insertion order. */
public final class ObjectStore implements VolumeLookup {
    private final Table<Class<?>, String, HasMetadata> objects = HashBasedTable.create();

    /** Returns {@code namespace/name}, or only the name for a cluster-scoped object. */
    public static String getKey(HasMetadata object) {
        ObjectMeta metadata = object.getMetadata();
        return object instanceof Namespaced
                ? PodInfo.buildKey(metadata.getNamespace(), metadata.getName())
                : metadata.getName();
    }

    public <T> List<T> listObjects(Class<T> type) {
        return objects.row(type).values().stream().map(type::cast).toList();
    }

    public <T> @Nullable T findObject(Class<T> type, String key) {
        return type.cast(objects.get(type, key));
    }

    public @Nullable EcsLikeService findService(WorkloadKey key) {
        return findObject(EcsLikeService.class, PodInfo.buildKey(key.namespace(), key.name()));
    }

    @Override
    public @Nullable PersistentVolumeClaim findClaim(String namespace, String name) {
        return findObject(PersistentVolumeClaim.class, PodInfo.buildKey(namespace, name));
    }

    @Override
    public @Nullable PersistentVolume findVolume(String name) {
        return findObject(PersistentVolume.class, name);
    }

    /** Includes the namespaces that only a service names. */
    void forEachNamespace(BiConsumer<String, Map<String, String>> labelsConsumer) {
        Stream.concat(
                        listObjects(Namespace.class).stream().map(ObjectStore::getKey),
                        listObjects(EcsLikeService.class).stream()
                                .map(service -> service.getMetadata().getNamespace()))
                .distinct()
                .forEach(name -> labelsConsumer.accept(name, getNamespaceLabels(name)));
    }

    private Map<String, String> getNamespaceLabels(String namespace) {
        Namespace namespaceObject = findObject(Namespace.class, namespace);
        Map<String, String> labels = new HashMap<>();
        if (namespaceObject != null && namespaceObject.getMetadata().getLabels() != null) {
            labels.putAll(namespaceObject.getMetadata().getLabels());
        }
        labels.put("kubernetes.io/metadata.name", namespace);
        return labels;
    }

    void putObject(HasMetadata object) {
        objects.put(object.getClass(), getKey(object), object);
    }

    ObjectStore copy() {
        ObjectStore copy = new ObjectStore();
        copy.objects.putAll(objects);
        return copy;
    }
}
