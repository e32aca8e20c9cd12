package io.ecslike.documents;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import java.io.IOException;

/**
 * A JSON or YAML token. An object key is a SCALAR token.
 *
 * @param text the source text of a scalar, or the anchor name of an alias
 * @param anchor the YAML anchor defined on this value, or empty
 * @param tag a local YAML tag such as {@code !Ref}, or empty
 */
record Token(Type type, int line, String text, JsonNode value, String anchor, String tag) {
    enum Type {
        OBJECT,
        ARRAY,
        END,
        SCALAR,
        ALIAS,
        END_OF_FILE
    }

    interface Tokenizer {
        Token nextToken() throws IOException;
    }

    static Token of(Type type, int line) {
        return new Token(type, line, "", NullNode.instance, "", "");
    }
}
