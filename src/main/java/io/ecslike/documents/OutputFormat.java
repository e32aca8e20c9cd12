package io.ecslike.documents;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactoryBuilder;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.util.StringQuotingChecker;
import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;

/** Machine-readable output formats. */
public enum OutputFormat {
    JSON,
    YAML;

    /** Serializes a record, map, list or tree as one document that ends in a newline. */
    public String serialize(Object value) {
        try {
            return this == JSON ? Json.WRITER.writeValueAsString(value) + "\n" : Yaml.WRITER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static ObjectWriter createWriter(JsonFactory factory) {
        return new ObjectMapper(factory).writer().with(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);
    }

    private static final class Json {
        static final ObjectWriter WRITER = createWriter(new JsonFactory())
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .with(new DefaultPrettyPrinter(Separators.createDefaultInstance()
                                .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                                .withObjectEmptySeparator("")
                                .withArrayEmptySeparator(""))
                        .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
    }

    /** Quotes every string except plain words, so that all YAML versions parse it as a string. */
    private static final class Yaml extends StringQuotingChecker {
        private static final long serialVersionUID = 1L;
        private static final Pattern PLAIN_SCALAR = Pattern.compile("[A-Za-z/][\\w./:@-]*(?<!:)");

        static final ObjectWriter WRITER = createWriter(new LineBreakQuotingYamlFactory(YAMLFactory.builder()
                .stringQuotingChecker(new Yaml())
                .enable(YAMLGenerator.Feature.MINIMIZE_QUOTES, YAMLGenerator.Feature.INDENT_ARRAYS_WITH_INDICATOR)
                .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER, YAMLGenerator.Feature.SPLIT_LINES)));

        @Override
        public boolean needToQuoteName(String name) {
            return needToQuoteValue(name);
        }

        @Override
        public boolean needToQuoteValue(String value) {
            return !PLAIN_SCALAR.matcher(value).matches()
                    || !ScalarResolver.resolveScalar(value).isTextual();
        }
    }

    /**
     * Double-quotes strings that contain UNICODE_LINE_BREAKS. The block style used for multi-line strings would lose
     * them.
     */
    private static final class LineBreakQuotingYamlFactory extends YAMLFactory {
        private static final long serialVersionUID = 1L;
        private static final CharMatcher UNICODE_LINE_BREAKS = CharMatcher.anyOf("\u0085\u2028\u2029");

        LineBreakQuotingYamlFactory(YAMLFactoryBuilder builder) {
            super(builder);
        }

        @Override
        protected YAMLGenerator _createGenerator(Writer out, IOContext context) throws IOException {
            return new YAMLGenerator(
                    context, _generatorFeatures, _yamlGeneratorFeatures, _quotingChecker, _objectCodec, out, _version) {
                @Override
                protected void _writeScalar(String value, String type, ScalarStyle style) throws IOException {
                    super._writeScalar(
                            value, type, UNICODE_LINE_BREAKS.matchesAnyOf(value) ? ScalarStyle.DOUBLE_QUOTED : style);
                }
            };
        }
    }
}
