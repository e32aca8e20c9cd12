package io.ecslike.documents;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.base.Strings;
import java.io.IOException;
import java.io.Reader;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;

/** Tokenizes one or more YAML documents. */
final class YamlTokenizer implements Token.Tokenizer {
    private final ParserImpl parser;
    private final String file;
    private int line = 1;

    YamlTokenizer(Reader text, String file) {
        // SnakeYAML's limit applies per document, and a cluster-wide list would exceed it. InputLimits apply per item
        // instead.
        var options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        this.parser = new ParserImpl(new StreamReader(text), options);
        this.file = file;
    }

    @Override
    public Token nextToken() throws IOException {
        try {
            return readToken();
        } catch (MarkedYAMLException e) {
            int problemLine = Optional.ofNullable(e.getProblemMark())
                    .map(YamlTokenizer::getLineNumber)
                    .orElse(line);
            String context = Optional.ofNullable(e.getContextMark())
                    .map(YamlTokenizer::getLineNumber)
                    .filter(contextLine -> contextLine != problemLine)
                    .map(contextLine -> " (" + e.getContext() + " from line " + contextLine + ")")
                    .orElse("");
            throw new InputException(
                    SourceLocation.of(file, problemLine), "not valid YAML: " + e.getProblem() + context);
        } catch (ReaderException e) {
            throw new InputException(
                    SourceLocation.of(file, 0),
                    String.format("not valid YAML: it contains the character U+%04X", e.getCodePoint()));
        } catch (YAMLException | NumberFormatException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw new InputException(SourceLocation.of(file, line), "not valid YAML: " + e.getMessage());
        }
    }

    private Token readToken() {
        while (parser.peekEvent() != null) {
            Event event = parser.getEvent();
            line = getLineNumber(event.getStartMark());
            Token token = switch (event.getEventId()) {
                case MappingStart -> createCollectionToken(Token.Type.OBJECT, (CollectionStartEvent) event);
                case SequenceStart -> createCollectionToken(Token.Type.ARRAY, (CollectionStartEvent) event);
                case MappingEnd, SequenceEnd -> Token.of(Token.Type.END, line);
                case Scalar -> createScalarToken((ScalarEvent) event);
                case Alias ->
                    new Token(Token.Type.ALIAS, line, getAnchor((NodeEvent) event), NullNode.instance, "", "");
                default -> null;
            };
            if (token != null) {
                return token;
            }
        }
        return Token.of(Token.Type.END_OF_FILE, line);
    }

    private Token createCollectionToken(Token.Type type, CollectionStartEvent event) {
        return new Token(
                type, line, "", NullNode.instance, getAnchor(event), getLocalTag(Optional.ofNullable(event.getTag())));
    }

    private Token createScalarToken(ScalarEvent event) {
        String text = event.getValue();
        boolean isString = Optional.ofNullable(event.getTag())
                .map(tag -> tag.startsWith("!") || tag.endsWith(":str"))
                .orElse(!event.isPlain());
        JsonNode value = isString ? TextNode.valueOf(text) : ScalarResolver.resolveScalar(text);
        return new Token(
                Token.Type.SCALAR,
                line,
                text,
                value,
                getAnchor(event),
                getLocalTag(Optional.ofNullable(event.getTag())));
    }

    private static String getAnchor(NodeEvent event) {
        return Strings.nullToEmpty(event.getAnchor());
    }

    private static String getLocalTag(Optional<String> tag) {
        return tag.filter(name -> name.startsWith("!") && name.length() > 1).orElse("");
    }

    private static int getLineNumber(Mark mark) {
        return mark.getLine() + 1;
    }
}
