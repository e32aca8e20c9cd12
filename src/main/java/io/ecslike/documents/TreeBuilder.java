package io.ecslike.documents;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Builds documents from a file's tokens, and passes each to the sink before reading the next. */
final class TreeBuilder {
    private static final String MERGE_KEY = "<<";

    /** {@code size} and {@code height} include expanded aliases, so that a small file cannot expand to a huge tree. */
    private record ParsedNode(JsonNode json, List<LineIndex> children, int size, int height) {}

    private final Token.Tokenizer tokenizer;
    private final LimitedReader reader;
    private final String file;
    private final InputFormat format;
    private final Consumer<Document> sink;
    private final Map<String, ParsedNode> anchors = new HashMap<>();
    private int valueCount;
    private int anchoredValueCount;
    private boolean documentIsList;

    TreeBuilder(
            Token.Tokenizer tokenizer, LimitedReader reader, String file, InputFormat format, Consumer<Document> sink) {
        this.format = format;
        this.tokenizer = tokenizer;
        this.reader = reader;
        this.file = file;
        this.sink = sink;
    }

    void readAll() throws IOException {
        for (Token token = tokenizer.nextToken();
                token.type() != Token.Type.END_OF_FILE;
                token = tokenizer.nextToken()) {
            anchors.clear();
            anchoredValueCount = 0;
            documentIsList = false;
            if (token.type() == Token.Type.ARRAY && format == InputFormat.SPOT_PRICES) {
                emitListItems(JsonNodeFactory.instance.objectNode());
                continue;
            }
            ParsedNode root = parseValue(token, 0);
            if (!documentIsList) {
                emitDocument(root, token.line());
            }
        }
    }

    private void emitDocument(ParsedNode value, int line) {
        if (!value.json().isNull()) {
            var lineIndex = new LineIndex("", line, value.children());
            sink.accept(
                    new Document(value.json(), field -> new SourceLocation(file, lineIndex.findLine(field), field)));
        }
        valueCount = 0;
        reader.startDocument();
    }

    private ParsedNode parseValue(Token token, int depth) throws IOException {
        if (depth > InputLimits.MAX_DEPTH) {
            throw createDepthError(token);
        }
        ParsedNode value = switch (token.type()) {
            case OBJECT -> parseObject(depth);
            case ARRAY -> parseArray(depth);
            case ALIAS -> resolveAlias(token, depth);
            case SCALAR -> new ParsedNode(token.value(), List.of(), 1, 0);
            case END, END_OF_FILE -> throw createError(token, "a value is missing");
        };
        valueCount += token.type() == Token.Type.ALIAS ? value.size() : 1;
        if (!token.tag().isEmpty()) {
            JsonNode tagged = JsonNodeFactory.instance.objectNode().set(token.tag(), value.json());
            value = new ParsedNode(tagged, List.of(), value.size() + 1, value.height() + 1);
        }
        if (!token.anchor().isEmpty()) {
            anchors.put(token.anchor(), value);
            anchoredValueCount += value.size();
        }
        if (Math.max(valueCount, anchoredValueCount) > InputLimits.MAX_VALUES) {
            throw createError(token, "a document exceeds the limit of " + InputLimits.MAX_VALUES + " values");
        }
        return value;
    }

    private ParsedNode resolveAlias(Token token, int depth) {
        ParsedNode anchoredNode = anchors.get(token.text());
        if (anchoredNode == null) {
            throw createError(
                    token,
                    "no anchor &" + token.text() + " is defined before this alias; quote a string that starts with *");
        }
        if (depth + anchoredNode.height() > InputLimits.MAX_DEPTH) {
            throw createDepthError(token);
        }
        return new ParsedNode(
                anchoredNode.json().deepCopy(), anchoredNode.children(), anchoredNode.size(), anchoredNode.height());
    }

    private ParsedNode parseArray(int depth) throws IOException {
        ArrayNode array = JsonNodeFactory.instance.arrayNode();
        var children = new ChildAccumulator();
        for (Token token = tokenizer.nextToken(); token.type() != Token.Type.END; token = tokenizer.nextToken()) {
            ParsedNode item = parseValue(token, depth + 1);
            children.add(Integer.toString(array.size()), token.line(), item);
            array.add(item.json());
        }
        return children.buildNode(array);
    }

    private ParsedNode parseObject(int depth) throws IOException {
        ObjectNode object = JsonNodeFactory.instance.objectNode();
        var children = new ChildAccumulator();
        List<JsonNode> mergeSources = new ArrayList<>();
        for (Token key = tokenizer.nextToken(); key.type() != Token.Type.END; key = tokenizer.nextToken()) {
            if (key.type() != Token.Type.SCALAR) {
                throw createError(key, "a key must be a string; check for an unresolved {{ }} template placeholder");
            }
            if (object.has(key.text())) {
                throw createError(key, "the key \"" + key.text() + "\" is duplicated");
            }
            Token valueToken = tokenizer.nextToken();
            if (depth == 0 && key.text().equals(format.listKey) && valueToken.type() == Token.Type.ARRAY) {
                emitListItems(object);
                object.putNull(key.text());
                continue;
            }
            ParsedNode value = parseValue(valueToken, depth + 1);
            children.add(key.text(), key.line(), value);
            if (key.text().equals(MERGE_KEY) && value.json().isContainerNode()) {
                (value.json().isArray() ? value.json() : List.of(value.json())).forEach(mergeSources::add);
            } else {
                object.set(key.text(), value.json());
            }
        }
        mergeSources.forEach(mergeSource ->
                mergeSource.properties().forEach(entry -> object.putIfAbsent(entry.getKey(), entry.getValue())));
        return children.buildNode(object);
    }

    /** A list is detected by its items key, because kubectl prints the items before {@code kind: List}. */
    private void emitListItems(ObjectNode list) throws IOException {
        documentIsList = true;
        String itemKind = list.path("kind").asText().replaceFirst("List$", "");
        for (Token token = tokenizer.nextToken(); token.type() != Token.Type.END; token = tokenizer.nextToken()) {
            ParsedNode item = parseValue(token, 1);
            // Typed lists from the API server, such as NodeList, omit kind and apiVersion from their items.
            if (item.json() instanceof ObjectNode object && !object.has("kind") && !itemKind.isEmpty()) {
                object.put("kind", itemKind)
                        .put("apiVersion", list.path("apiVersion").asText());
            }
            emitDocument(item, token.line());
        }
    }

    private InputException createDepthError(Token token) {
        return createError(token, "nesting exceeds the limit of " + InputLimits.MAX_DEPTH + " levels");
    }

    private InputException createError(Token token, String message) {
        return new InputException(SourceLocation.of(file, token.line()), message);
    }

    private static final class ChildAccumulator {
        private final List<LineIndex> lineIndexes = new ArrayList<>();
        private int size = 1;
        private int height;

        void add(String name, int line, ParsedNode child) {
            lineIndexes.add(new LineIndex(name, line, child.children()));
            size += child.size();
            height = Math.max(height, child.height() + 1);
        }

        ParsedNode buildNode(JsonNode json) {
            return new ParsedNode(json, List.copyOf(lineIndexes), size, height);
        }
    }
}
