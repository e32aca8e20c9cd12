package io.ecslike.documents;

import java.io.IOException;
import java.io.Reader;

/** Enforces the line and document size limits before a parser can buffer more than they allow. */
final class LimitedReader extends Reader {
    private final Reader source;
    private final String file;
    private final int maxLineLength;
    private int lineNumber = 1;
    private int lineLength;
    private int documentLength;

    LimitedReader(Reader source, String file, int maxLineLength) {
        this.source = source;
        this.file = file;
        this.maxLineLength = maxLineLength;
    }

    void startDocument() {
        documentLength = 0;
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        // Reads length - 1 characters, because the YAML scanner overruns a full buffer that ends in a high surrogate.
        int readCount = source.read(buffer, offset, length > 1 ? length - 1 : length);
        for (int i = 0; i < readCount; i++) {
            if (buffer[offset + i] == '\n') {
                lineNumber++;
                lineLength = 0;
            } else if (lineLength++ > maxLineLength) {
                throw createLimitError("a line", maxLineLength);
            }
            if (documentLength++ > InputLimits.MAX_CHARACTERS) {
                throw createLimitError("a document", InputLimits.MAX_CHARACTERS);
            }
        }
        return readCount;
    }

    private InputException createLimitError(String subject, int limit) {
        return new InputException(
                SourceLocation.of(file, lineNumber), subject + " exceeds the limit of " + (limit >> 20) + " MiB");
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
