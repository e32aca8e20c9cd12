package io.ecslike.documents;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.common.collect.Iterables;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentReaderTest {
    record Shape(String name, List<Integer> sides) {}

    @ParameterizedTest
    @ValueSource(strings = {"name: café\nsides: [1, 2]\n", "{\n\t\"name\": \"café\",\n\t\"sides\": [1, 2]\n}\n"})
    void resultIsIndependentOfEncodingAndLineEndings(String text) {
        var expected = new Shape("café", List.of(1, 2));
        for (byte[] encoded : List.of(
                text.getBytes(UTF_8),
                ("\uFEFF" + text).getBytes(UTF_8),
                ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(UTF_16LE),
                text.replace("2", "\"2\"").getBytes(UTF_8))) {
            assertThat(readDocuments(encoded))
                    .singleElement()
                    .extracting(document -> document.bindTo(Shape.class))
                    .isEqualTo(expected);
        }
        assertThatThrownBy(() -> readDocuments(text.getBytes(ISO_8859_1)))
                .hasMessage("in: cannot be read: it is not UTF-8 text; save it as UTF-8");
    }

    @Test
    void streamsListItemsAndDocumentsIndividually() {
        List<Document> documents = DocumentReader.parseDocuments("in", """
                ---
                # nothing here
                ---
                apiVersion: v1
                items:
                - kind: Node
                - kind: Pod
                kind: List
                ---
                kind: NodeList
                apiVersion: v1
                items: [{metadata: {name: a}}]
                ---
                kind: Service
                """);
        assertThat(documents)
                .map(document ->
                        document.getKind() + "@" + document.locateField("").line())
                .containsExactly("Node@6", "Pod@7", "Node@12", "Service@14");
    }

    @Test
    void sizeLimitsApplyPerListItem() {
        String item = "- {kind: Pod, note: " + "x".repeat(200) + ", ports: [1, 2, 3, 4]}\n";
        var documentCount = new AtomicInteger();
        DocumentReader.readDocuments(
                "in",
                new ByteArrayInputStream(("items:\n" + item.repeat(40_000)).getBytes(UTF_8)),
                InputFormat.KUBERNETES,
                document -> documentCount.incrementAndGet());
        assertThat(documentCount).hasValue(40_000);
    }

    @Test
    void readsSurrogatePairAcrossBufferBoundary() {
        for (String padding : List.of("", "x")) {
            String text = padding + "😀".repeat(20_000);
            assertThat(parseSingleDocument("a: " + text).getJson().path("a").asText())
                    .isEqualTo(text);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "spec.list[1].b,6",
        "spec.list[1].missing,5",
        "spec.labels.a.b/c,9",
        "spec.labels[a.b/c],9",
        "spec.labels.a,8",
        "other,1"
    })
    void resolvesFieldPathToLineNumber(String path, int expectedLine) {
        Document document = parseSingleDocument("""
                kind: X
                spec:
                  list:
                    - a: 1
                    - a: 2
                      b: 3
                  labels:
                    a: x
                    a.b/c: z
                """);
        assertThat(document.locateField(path)).isEqualTo(new SourceLocation("in", expectedLine, path));
    }

    @Test
    void resolvesScalarsLikeKubectl() {
        assertThat(parseSingleDocument("[0.10, 0644, yes, 'yes', ~, 1.2.3, 12345678901234567890, !!str 5, !Ref x]")
                        .getJson())
                .hasToString("[0.10,420,true,\"yes\",null,\"1.2.3\",12345678901234567890,\"5\",{\"!Ref\":\"x\"}]");
    }

    @Test
    void explicitKeyOverridesMergedKey() {
        assertThat(parseSingleDocument("a: &base {p: 1, q: 2}\nb: {q: 3, <<: *base}")
                        .getJson()
                        .path("b"))
                .isEqualTo(parseSingleDocument("{p: 1, q: 3}").getJson());
    }

    static Stream<Arguments> createMalformedInputs() {
        String exponentialAliases = "a0: &a0 [x, x]\n"
                + IntStream.range(1, 30)
                        .mapToObj(i -> "a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1))
                        .collect(joining());
        return Stream.of(
                arguments("a: 1\nb: 2\na: 3", "in:3: the key \"a\" is duplicated"),
                arguments("{\"a\": 1,\n\"a\": 2}", "in:2: the key \"a\" is duplicated"),
                arguments("{\"a\": 1,\n}", "in:2: not valid JSON"),
                arguments("{\"a\": [1,\n2", "in:2: not valid JSON"),
                arguments("a: 1\n b: 2", "in:2: not valid YAML"),
                arguments("a: {{ value }}", "in:1: a key must be a string"),
                arguments("a: &a [*a]", "in:1: no anchor &a"),
                arguments("[".repeat(100_000), "limit of 100 levels"),
                arguments("{\"a\":".repeat(100_000), "limit of 100 levels"),
                arguments("{\"a\":[" + "0,".repeat(300_000), "limit of 250000 values"),
                arguments("{\"a\":\"" + "x".repeat(9 << 20), "limit of 8 MiB"),
                arguments("a: " + "x".repeat(3 << 20), "limit of 1 MiB"),
                arguments(exponentialAliases, "limit of 250000 values"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("createMalformedInputs")
    void rejectsMalformedInputWithLineNumber(String text, String expectedMessage) {
        assertThatThrownBy(() -> DocumentReader.parseDocuments("in", text))
                .isInstanceOf(InputException.class)
                .hasMessageContaining(expectedMessage)
                .hasMessageNotContaining("REDACTED");
    }

    @Test
    void bindingErrorReportsFieldPath() {
        assertThatThrownBy(
                        () -> parseSingleDocument("name: a\nsides:\n- 1\n- 1.5").bindTo(Shape.class))
                .hasMessage("in:4: sides[1]: must be an integer");
        assertThatThrownBy(() -> parseSingleDocument("name: a\nside: []").bindTo(Shape.class))
                .hasMessage("in:2: side: unknown field; did you mean sides?");
    }

    @ParameterizedTest
    @EnumSource(OutputFormat.class)
    void serializedStringsRoundTrip(OutputFormat format) {
        List<String> fragments = List.of(
                "yes", "n", "null", "010", "1e3", "1:30", "a", ": ", " #", "\n", "\r", " ", "\t", "\"", "\\", "*", "<<",
                "---", "\u001b", "\u0085", "\u2028", "\uFEFF", "é", "😀");
        var random = new Random(1);
        for (int i = 0; i < 3000; i++) {
            String text = random.ints(random.nextInt(5), 0, fragments.size())
                    .mapToObj(fragments::get)
                    .collect(joining());
            String serialized = format.serialize(Map.of("value", text));
            assertThat(parseSingleDocument(serialized).getJson().path("value").textValue())
                    .as(serialized)
                    .isEqualTo(text);
            assertThat(serialized).doesNotContain("\u001b");
        }
    }

    private static Document parseSingleDocument(String text) {
        return Iterables.getOnlyElement(DocumentReader.parseDocuments("in", text));
    }

    private static List<Document> readDocuments(byte[] bytes) {
        List<Document> documents = new ArrayList<>();
        DocumentReader.readDocuments("in", new ByteArrayInputStream(bytes), InputFormat.KUBERNETES, documents::add);
        return documents;
    }
}
