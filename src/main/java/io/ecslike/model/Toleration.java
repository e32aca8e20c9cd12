package io.ecslike.model;

import org.jspecify.annotations.Nullable;

/**
 * Allows a pod on a node with a matching taint.
 *
 * @param key empty matches every key
 * @param value null matches every value, as the operator {@code Exists} does
 * @param effect empty matches every effect
 */
public record Toleration(String key, @Nullable String value, String effect) {
    public boolean tolerates(Taint taint) {
        return (key.isEmpty() || key.equals(taint.key()))
                && (value == null || value.equals(taint.value()))
                && (effect.isEmpty() || effect.equals(taint.effect()));
    }
}
