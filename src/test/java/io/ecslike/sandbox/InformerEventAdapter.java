package io.ecslike.sandbox;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import java.util.function.Consumer;

/** Maps informer events to two callbacks: upsert and delete. An update with a new UID calls both. */
public record InformerEventAdapter<T extends HasMetadata>(Consumer<T> upsertHandler, Consumer<T> deleteHandler)
        implements ResourceEventHandler<T> {
    @Override
    public void onAdd(T object) {
        upsertHandler.accept(object);
    }

    @Override
    public void onUpdate(T oldObject, T newObject) {
        if (!oldObject.getMetadata().getUid().equals(newObject.getMetadata().getUid())) deleteHandler.accept(oldObject);
        upsertHandler.accept(newObject);
    }

    @Override
    public void onDelete(T object, boolean finalStateUnknown) {
        deleteHandler.accept(object);
    }
}
