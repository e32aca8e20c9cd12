package io.ecslike.validation;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.LogicalType;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.util.function.Function;

/** Creates the mappers of {@link JsonBinder}. */
final class MapperFactory {
    private MapperFactory() {}

    static ObjectMapper createStrictMapper() {
        return JsonMapper.builder()
                .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(
                        DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS,
                        DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .withCoercionConfig(
                        LogicalType.Textual,
                        text -> text.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                                .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                                .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
                .annotationIntrospector(new StrictIntrospector())
                .build();
    }

    static ObjectMapper createCoercingMapper() {
        return new ObjectMapper()
                .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT);
    }

    static ObjectMapper createKnownFieldsMapper() {
        return new ObjectMapper().setAnnotationIntrospector(new KnownFieldsIntrospector());
    }

    static ObjectMapper createLenientMapper() {
        return new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    }

    /** Disables the setter through which Fabric8's model classes accept unknown fields. */
    private static class KnownFieldsIntrospector extends JacksonAnnotationIntrospector {
        private static final long serialVersionUID = 1L;

        @Override
        public Boolean hasAnySetter(Annotated member) {
            return false;
        }
    }

    private static final class StrictIntrospector extends KnownFieldsIntrospector {
        private static final long serialVersionUID = 1L;

        @Override
        public Object findDeserializer(Annotated member) {
            SchemaFrom schema = member.getAnnotation(SchemaFrom.class);
            if (schema != null && schema.type() == IntOrString.class) return new IntOrStringDeserializer(text -> text);
            if (member.getRawType() == Quantity.class) {
                return new IntOrStringDeserializer(text -> new Quantity(text, ""));
            }
            if (member.getRawType() == IntOrString.class) return new IntOrStringDeserializer(IntOrString::new);
            return super.findDeserializer(member);
        }
    }

    private static final class IntOrStringDeserializer extends JsonDeserializer<Object> {
        private final Function<String, Object> valueFactory;

        IntOrStringDeserializer(Function<String, Object> valueFactory) {
            this.valueFactory = valueFactory;
        }

        @Override
        public Object deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            return parser.hasToken(JsonToken.VALUE_STRING) || parser.hasToken(JsonToken.VALUE_NUMBER_INT)
                    ? valueFactory.apply(parser.getText())
                    : context.reportInputMismatch(IntOrString.class, "expected an integer or a string");
        }
    }
}
