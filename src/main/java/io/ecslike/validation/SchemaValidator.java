package io.ecslike.validation;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.api.UniqueBy;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Validates a resource against its schema constraints, for manifests that the API server has not validated. It reads
 * the annotations from which the CRDs are generated, so both apply the same constraints.
 */
public final class SchemaValidator {
    private static final ClassValue<List<Method>> RECORD_ACCESSORS = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            return Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getAccessor)
                    .toList();
        }
    };

    private final FieldErrors errors = new FieldErrors();

    private SchemaValidator() {}

    /**
     * Validates a SpotMarket, which has no rules beyond its schema.
     *
     * @throws InvalidSpecException listing each invalid field
     */
    public static void validateMarket(SpotMarket market) {
        SpotMarketSpec spec = requireValid("spec", market.getSpec());
        FieldErrors errors = new FieldErrors();
        errors.require((spec.prices() == null) != (spec.ec2() == null), "spec", SpotMarketSpec.ONE_SOURCE);
        errors.throwIfAny();
    }

    /** Validates and returns {@code value}. After it returns, no required field or list item is null. */
    public static <T extends Record> T requireValid(String path, @Nullable T value) {
        SchemaValidator validator = new SchemaValidator();
        validator.validateValue(path, value);
        validator.errors.throwIfAny();
        return requireNonNull(value);
    }

    private void validateValue(String path, @Nullable Object value) {
        switch (value) {
            case null -> errors.add(path, "is required");
            case List<?> list -> {
                for (int i = 0; i < list.size(); i++) validateValue(FieldErrors.formatItemPath(path, i), list.get(i));
            }
            case Map<?, ?> map -> map.forEach((key, item) -> validateValue(path + "." + key, item));
            case Record _ ->
                RECORD_ACCESSORS
                        .get(value.getClass())
                        .forEach(field -> validateField(path + "." + field.getName(), field, readField(field, value)));
            default -> {}
        }
    }

    private void validateField(String path, Method field, @Nullable Object value) {
        if (value == null && !field.isAnnotationPresent(Required.class)) return;
        if (value instanceof Number number) {
            validateRange(path, field, number.doubleValue());
        } else if (value instanceof String text) {
            if (!validateSize(path, field, text.codePointCount(0, text.length()), "characters")) return;
            Pattern pattern = field.getAnnotation(Pattern.class);
            if (pattern != null && !text.matches(pattern.value())) {
                JsonPropertyDescription description = field.getAnnotation(JsonPropertyDescription.class);
                String hint = description == null ? "It must match " + pattern.value() : description.value();
                errors.add(path, "\"" + text + "\" is not valid. " + hint);
            }
        } else if (value instanceof List<?> list) {
            if (!validateSize(path, field, list.size(), "items")) return;
            validateUniqueness(path, field, list);
        } else if (value instanceof Map<?, ?> map && !validateSize(path, field, map.size(), "entries")) {
            return;
        }
        validateValue(path, value);
    }

    private void validateRange(String path, Method field, double value) {
        Min min = field.getAnnotation(Min.class);
        Max max = field.getAnnotation(Max.class);
        if (min != null && (min.inclusive() ? value < min.value() : value <= min.value())) {
            errors.add(path, (min.inclusive() ? "must be at least " : "must be above ") + (long) min.value());
        } else if (max != null && value > max.value()) {
            errors.add(path, "must be at most " + (long) max.value());
        } else if (Double.isInfinite(value)) {
            errors.add(path, "is too large");
        }
    }

    private boolean validateSize(String path, Method field, int size, String unit) {
        Size sizeLimits = field.getAnnotation(Size.class);
        if (sizeLimits == null) return true;
        errors.require(size >= sizeLimits.min(), path, "must not be empty");
        errors.require(size <= sizeLimits.max(), path, "may have at most " + sizeLimits.max() + " " + unit);
        return size <= sizeLimits.max();
    }

    private void validateUniqueness(String path, Method field, List<?> items) {
        UniqueBy uniqueBy = field.getAnnotation(UniqueBy.class);
        if (uniqueBy == null) return;
        List<String> keyFields = List.of(uniqueBy.value());
        Set<String> seenKeys = new HashSet<>();
        for (int i = 0; i < items.size(); i++) {
            Object item = items.get(i);
            if (item == null) continue;
            String key = RECORD_ACCESSORS.get(item.getClass()).stream()
                    .filter(accessor -> keyFields.contains(accessor.getName()))
                    .map(accessor -> accessor.getName() + " " + readField(accessor, item))
                    .collect(joining(" with "));
            errors.require(seenKeys.add(key), FieldErrors.formatItemPath(path, i), key + " is listed twice");
        }
    }

    private static @Nullable Object readField(Method field, Object record) {
        try {
            return field.invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot read " + field, e);
        }
    }
}
