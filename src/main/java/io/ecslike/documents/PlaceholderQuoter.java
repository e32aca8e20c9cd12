package io.ecslike.documents;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.io.CharStreams;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.nio.CharBuffer;
import java.util.Optional;

/** Converts a template to valid JSON by quoting each placeholder that is used as a value: {@code "cpu": ${cpu}}. */
final class PlaceholderQuoter extends Reader {
    private static final int LOOKAHEAD_CHARACTERS = 256;

    private final BufferedReader source;
    private CharBuffer quotedPlaceholder = CharBuffer.allocate(0);
    private boolean inString;
    private boolean escaped;
    private boolean expectsValue;

    PlaceholderQuoter(Reader source) {
        this.source = new BufferedReader(source);
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        for (int i = 0; i < length; i++) {
            int c = readCharacter();
            if (c < 0) return i == 0 ? -1 : i;
            buffer[offset + i] = (char) c;
        }
        return length;
    }

    private int readCharacter() throws IOException {
        if (quotedPlaceholder.hasRemaining()) return quotedPlaceholder.get();
        int c = source.read();
        if (inString) {
            inString = escaped || c != '"';
            escaped = !escaped && c == '\\';
        } else if (c > ' ') {
            if (expectsValue && "${#<".indexOf(c) >= 0) quotePlaceholder((char) c);
            inString = c == '"';
            expectsValue = ":[,".indexOf(c) >= 0;
        }
        return quotedPlaceholder.hasRemaining() ? quotedPlaceholder.get() : c;
    }

    private void quotePlaceholder(char firstCharacter) throws IOException {
        char[] lookahead = new char[LOOKAHEAD_CHARACTERS];
        lookahead[0] = firstCharacter;
        source.mark(LOOKAHEAD_CHARACTERS);
        int length = 1 + Math.max(0, source.read(lookahead, 1, LOOKAHEAD_CHARACTERS - 1));
        source.reset();
        Optional<String> placeholder = Placeholders.findAtStart(CharBuffer.wrap(lookahead, 0, length));
        if (placeholder.isPresent()) {
            CharStreams.skipFully(source, placeholder.get().length() - 1L);
            quotedPlaceholder =
                    CharBuffer.wrap(TextNode.valueOf(placeholder.get()).toString());
        }
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
