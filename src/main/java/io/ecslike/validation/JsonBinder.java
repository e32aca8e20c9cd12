package io.ecslike.validation;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.google.common.base.Suppliers;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Binds user-supplied JSON to objects, and reports the path of a field that fails to bind. */
public final class JsonBinder {
    /** As strict as the API server: rejects unknown fields, quoted numbers, and numbers in string fields. */
    public static final JsonBinder STRICT = new JsonBinder(MapperFactory::createStrictMapper);

    /** Coerces scalars. Rejects unknown fields, except in Fabric8's model classes, which retain them. */
    public static final JsonBinder COERCING = new JsonBinder(MapperFactory::createCoercingMapper);

    /** Coerces scalars. Also rejects unknown fields in Fabric8's model classes, such as a misspelled {@code nodeSelector}. */
    public static final JsonBinder REJECTING_UNKNOWN_FIELDS = new JsonBinder(MapperFactory::createKnownFieldsMapper);

    /** Coerces scalars and ignores unknown fields. */
    public static final JsonBinder IGNORING_UNKNOWN_FIELDS = new JsonBinder(MapperFactory::createLenientMapper);

    /** Created lazily, so that a command initializes only the mappers that it uses. */
    private final Supplier<ObjectMapper> mapper;

    private JsonBinder(Supplier<ObjectMapper> mapperFactory) {
        mapper = Suppliers.memoize(mapperFactory::get);
    }

    /**
     * Binds {@code json}, which is the value of the field at {@code path}.
     *
     * @throws InvalidSpecException with the first field that fails to bind
     */
    public <T> T bind(@Nullable JsonNode json, Class<T> type, String path) {
        if (json == null || json.isNull()) throw new InvalidSpecException(path, "is required");
        try {
            return mapper.get().treeToValue(json, type);
        } catch (JsonMappingException e) {
            throw new InvalidSpecException(formatFieldPath(path, e), formatBindingError(e));
        } catch (JsonProcessingException e) {
            throw new InvalidSpecException(path, e.getOriginalMessage());
        }
    }

    private static String formatFieldPath(String rootPath, JsonMappingException e) {
        String path = rootPath;
        for (JsonMappingException.Reference reference : e.getPath()) {
            path = reference.getFieldName() == null
                    ? FieldErrors.formatItemPath(path, reference.getIndex())
                    : FieldErrors.formatChildPath(path, reference.getFieldName());
        }
        return path;
    }

    private String formatBindingError(JsonMappingException e) {
        return switch (e) {
            case UnrecognizedPropertyException unknownField -> "unknown field" + formatSuggestion(unknownField);
            case MismatchedInputException mismatch
            when mismatch.getTargetType() != null -> "must be " + describeExpectedType(mismatch.getTargetType());
            default -> e.getCause() instanceof InputCoercionException ? "is out of range" : e.getOriginalMessage();
        };
    }

    private static String formatSuggestion(UnrecognizedPropertyException unknownField) {
        Collection<Object> knownFields = requireNonNullElse(unknownField.getKnownPropertyIds(), List.of());
        return SpellingSuggester.formatSuggestion(
                unknownField.getPropertyName(),
                knownFields.stream().map(Object::toString).toList());
    }

    private String describeExpectedType(Class<?> type) {
        if (type.isEnum()) {
            return "one of " + String.join(", ", mapper.get().convertValue(type.getEnumConstants(), String[].class));
        }
        return switch (type.getSimpleName()) {
            case "int", "Integer", "long", "Long" -> "an integer";
            case "BigDecimal", "double", "Double" -> "a number";
            case "boolean", "Boolean" -> "true or false";
            case "String" -> "a string";
            case "IntOrString" -> "an integer or a string";
            default -> Collection.class.isAssignableFrom(type) ? "a list" : "an object";
        };
    }
}
