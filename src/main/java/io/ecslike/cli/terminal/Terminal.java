package io.ecslike.cli.terminal;

import java.io.BufferedWriter;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;

/**
 * A command's streams: results go to standard output and diagnostics to standard error. Line output is escaped, because
 * names and messages contain user input.
 */
public final class Terminal {
    /** A line fragment with an ANSI style, which is applied only if the stream is a terminal. */
    public record StyledText(String sgr, String text) {}

    /** Common styles. For others, create a {@link StyledText} with SGR parameters such as {@code 38;5;208}. */
    public enum Style {
        BOLD("1"),
        FAINT("2"),
        RED("31"),
        GREEN("32"),
        YELLOW("33");

        private final String sgr;

        Style(String sgr) {
            this.sgr = sgr;
        }

        public StyledText of(String text) {
            return new StyledText(sgr, text);
        }
    }

    private static final String ESCAPE = "\u001b[";

    private final InputStream in;
    private final PrintWriter out;
    private final PrintWriter err;
    private final boolean outIsTerminal;
    private final boolean errIsTerminal;
    private boolean progressVisible;

    /** Creates an instance for files or pipes, with color and progress output disabled. */
    public Terminal(InputStream in, OutputStream out, OutputStream err) {
        this(in, out, err, false, false);
    }

    public Terminal(InputStream in, OutputStream out, OutputStream err, boolean outIsTerminal, boolean errIsTerminal) {
        this.in = in;
        this.out = createWriter(out);
        this.err = createWriter(err);
        this.outIsTerminal = outIsTerminal;
        this.errIsTerminal = errIsTerminal;
    }

    /**
     * Uses the process's standard streams. Java cannot detect which of them are terminals, so the launcher sets system
     * properties.
     */
    public static Terminal fromSystemStreams() {
        return new Terminal(
                System.in,
                System.out,
                System.err,
                Boolean.getBoolean("ecslike.terminal.out"),
                Boolean.getBoolean("ecslike.terminal.err"));
    }

    private static PrintWriter createWriter(OutputStream stream) {
        return new PrintWriter(new BufferedWriter(new OutputStreamWriter(stream, StandardCharsets.UTF_8)), true);
    }

    /** Writes a line to standard output. Parts other than {@link StyledText} are converted with {@code toString()}. */
    public void printLine(Object... parts) {
        writeLine(out, outIsTerminal, parts);
    }

    /** Writes a line to standard error. */
    public void printToStderr(Object... parts) {
        writeLine(err, errIsTerminal, parts);
    }

    public void printWarning(Object message) {
        printToStderr(Style.YELLOW.of("warning: "), message);
    }

    public void printError(Object message) {
        printToStderr(Style.RED.of("error: "), message);
    }

    /**
     * Shows a progress message until the next output overwrites it. Does nothing unless standard error is a terminal.
     */
    public void showProgress(String text) {
        if (errIsTerminal) {
            clearProgress();
            err.print(escapeControlCharacters(text));
            err.flush();
            progressVisible = true;
        }
    }

    /** Writes already escaped text, such as JSON, to standard output unchanged. */
    public void printRaw(String text) {
        clearProgress();
        out.print(text);
        out.flush();
    }

    /** Escapes control characters, line breaks and bidirectional formatting characters, which could spoof output. */
    public static String escapeControlCharacters(String text) {
        var escaped = new StringBuilder(text.length());
        text.codePoints().forEach(codePoint -> {
            switch (Character.getType(codePoint)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    escaped.append(codePoint == '\n' ? "\\n" : String.format("\\u%04x", codePoint));
                default -> escaped.appendCodePoint(codePoint);
            }
        });
        return escaped.toString();
    }

    private void writeLine(PrintWriter writer, boolean useColor, Object... parts) {
        clearProgress();
        for (Object part : parts) {
            if (part instanceof StyledText styled) {
                String text = escapeControlCharacters(styled.text());
                writer.print(useColor ? ESCAPE + styled.sgr() + "m" + text + ESCAPE + "0m" : text);
            } else {
                writer.print(escapeControlCharacters(part.toString()));
            }
        }
        writer.println();
    }

    public void clearProgress() {
        if (progressVisible) {
            err.print("\r" + ESCAPE + "K");
            err.flush();
            progressVisible = false;
        }
    }

    public InputStream getInputStream() {
        return in;
    }

    public PrintWriter getOutputWriter() {
        return out;
    }

    public boolean isOutputTerminal() {
        return outIsTerminal;
    }
}
