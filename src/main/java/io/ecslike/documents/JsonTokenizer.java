package io.ecslike.documents;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.io.Reader;

/** Tokenizes one or more JSON values. */
final class JsonTokenizer implements Token.Tokenizer {
    private static final JsonFactory FACTORY = new JsonFactory();

    private final JsonParser parser;
    private final String file;

    JsonTokenizer(Reader reader, String file) throws IOException {
        this.parser = FACTORY.createParser(reader);
        this.file = file;
    }

    @Override
    public Token nextToken() throws IOException {
        try {
            JsonToken token = parser.nextToken();
            int line = parser.currentTokenLocation().getLineNr();
            if (token == null) {
                return Token.of(Token.Type.END_OF_FILE, line);
            }
            return switch (token) {
                case START_OBJECT -> Token.of(Token.Type.OBJECT, line);
                case START_ARRAY -> Token.of(Token.Type.ARRAY, line);
                case END_OBJECT, END_ARRAY -> Token.of(Token.Type.END, line);
                case FIELD_NAME, VALUE_STRING -> createScalarToken(line, TextNode.valueOf(parser.getText()));
                default -> createScalarToken(line, ScalarResolver.resolveScalar(parser.getText()));
            };
        } catch (JsonProcessingException e) {
            // Strips the suffix in which Jackson names its parser features and a redacted source.
            String cause = e.getOriginalMessage()
                    .replaceFirst("(?s) \\((start marker|for \\w+ starting|not recognized|[^()]*`).*|: enable `.*", "");
            throw new InputException(
                    SourceLocation.of(file, parser.currentLocation().getLineNr()), "not valid JSON: " + cause);
        }
    }

    private Token createScalarToken(int line, JsonNode value) throws IOException {
        return new Token(Token.Type.SCALAR, line, parser.getText(), value, "", "");
    }
}
