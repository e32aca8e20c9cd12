package io.ecslike.documents;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * Reads all JSON and YAML input. Documents and list items are streamed one at a time, so a file may be much larger than
 * the heap. Every failure is an {@link InputException}.
 *
 * <p>A value with a local YAML tag becomes an object with the tag as its only key: {@code !Ref x} is {@code {"!Ref":
 * "x"}}.
 */
public final class DocumentReader {

    private static final Pattern JSON_START = Pattern.compile("[\\s\\[]*+(\\{\\s*(\"|/[/*])|/[/*])");
    private static final int LOOKAHEAD_CHARACTERS = 256;

    private DocumentReader() {}

    public static void readDocuments(Path file, InputFormat format, Consumer<Document> sink) {
        try (InputStream input = Files.newInputStream(file)) {
            readDocuments(file.toString(), input, format, sink);
        } catch (IOException e) {
            throw createReadError(file.toString(), e);
        }
    }

    public static void readDocuments(String fileName, InputStream input, InputFormat format, Consumer<Document> sink) {
        readDocuments(fileName, new YamlUnicodeReader(input), format, sink);
    }

    private static void readDocuments(String fileName, Reader source, InputFormat format, Consumer<Document> sink) {
        try {
            var buffered = new BufferedReader(source);
            boolean json = isJson(fileName, buffered);
            var text =
                    new LimitedReader(buffered, fileName, json ? Integer.MAX_VALUE : InputLimits.MAX_YAML_LINE_LENGTH);
            new TreeBuilder(
                            json
                                    ? new JsonTokenizer(
                                            format == InputFormat.ECS ? new PlaceholderQuoter(text) : text, fileName)
                                    : new YamlTokenizer(text, fileName),
                            text,
                            fileName,
                            format,
                            sink)
                    .readAll();
        } catch (IOException e) {
            throw createReadError(fileName, e);
        }
    }

    /** Parses all documents in {@code text}. */
    public static List<Document> parseDocuments(String fileName, String text) {
        List<Document> documents = new ArrayList<>();
        readDocuments(fileName, new StringReader(text), InputFormat.KUBERNETES, documents::add);
        return documents;
    }

    /** JSON needs a separate parser: the YAML parser rejects tabs and is several times slower. */
    private static boolean isJson(String fileName, BufferedReader text) throws IOException {
        if (fileName.endsWith(".yaml") || fileName.endsWith(".yml")) {
            return false;
        }
        char[] prefix = new char[LOOKAHEAD_CHARACTERS];
        text.mark(LOOKAHEAD_CHARACTERS);
        int length = Math.max(0, text.read(prefix));
        text.reset();
        return JSON_START.matcher(new String(prefix, 0, length)).lookingAt();
    }

    /** Converts a file system or decoding failure to a user-facing error. */
    public static InputException createReadError(String fileName, IOException e) {
        String cause = switch (e) {
            case NoSuchFileException _ -> "no such file";
            case AccessDeniedException _ -> "permission denied";
            case CharacterCodingException _ -> "it is not UTF-8 text; save it as UTF-8";
            default -> e.getMessage();
        };
        return new InputException(SourceLocation.of(fileName, 0), "cannot be read: " + cause);
    }
}
