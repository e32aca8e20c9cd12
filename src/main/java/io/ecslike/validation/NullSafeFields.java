package io.ecslike.validation;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Null-safe accessors for fields of Kubernetes objects, with interning of equal values to save memory. */
public final class NullSafeFields {
    private static final Interner<Object> INTERNER = Interners.newWeakInterner();

    // Timestamps have one-second precision, so pods created together have few distinct values.
    private static final LoadingCache<String, Optional<Instant>> TIMESTAMP_CACHE =
            CacheBuilder.newBuilder().maximumSize(1024).build(CacheLoader.from(NullSafeFields::parseTimestampUncached));

    private NullSafeFields() {}

    /** Returns the canonical instance of the immutable {@code value}. */
    @SuppressWarnings("unchecked")
    public static <T> T intern(T value) {
        return (T) INTERNER.intern(value);
    }

    public static String emptyIfNull(@Nullable String text) {
        return text == null ? "" : text;
    }

    public static String internString(@Nullable String text) {
        return intern(emptyIfNull(text));
    }

    public static <T> List<T> listNonNull(@Nullable List<T> list) {
        if (list == null) return List.of();
        for (T item : list) {
            if (item == null) return list.stream().filter(Objects::nonNull).toList();
        }
        return list;
    }

    public static <V> Map<String, V> emptyMapIfNull(@Nullable Map<String, V> map) {
        return map == null ? Map.of() : map;
    }

    public static Map<String, String> internLabels(@Nullable Map<String, String> labels) {
        Map<String, String> copy = new HashMap<>();
        emptyMapIfNull(labels).forEach((key, value) -> copy.put(intern(key), internString(value)));
        return intern(Map.copyOf(copy));
    }

    /** Returns null if {@code text} is null or is not an RFC 3339 timestamp. */
    public static @Nullable Instant parseTimestamp(@Nullable String text) {
        return text == null ? null : TIMESTAMP_CACHE.getUnchecked(text).orElse(null);
    }

    public static Instant parseTimestamp(@Nullable String text, Instant defaultValue) {
        return requireNonNullElse(parseTimestamp(text), defaultValue);
    }

    private static Optional<Instant> parseTimestampUncached(String text) {
        try {
            return Optional.of(OffsetDateTime.parse(text.strip()).toInstant());
        } catch (DateTimeParseException _) {
            return Optional.empty();
        }
    }
}
