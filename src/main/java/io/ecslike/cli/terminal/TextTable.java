package io.ecslike.cli.terminal;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Rows of text in aligned columns. */
public final class TextTable {
    private final List<List<Terminal.StyledText>> rows = new ArrayList<>();
    private final ListMultimap<Integer, Object[]> linesBeforeRow = ArrayListMultimap.create();
    private final String alignments;

    /** {@code alignments} has one character per column: {@code <} for left, {@code >} for right. */
    public TextTable(String alignments) {
        this.alignments = alignments;
    }

    public TextTable addHeader(String... titles) {
        return addRow(Stream.of(titles).map(Terminal.Style.FAINT::of).toArray());
    }

    /** Cells other than {@link Terminal.StyledText} are converted with {@code toString()}. */
    public TextTable addRow(Object... cells) {
        rows.add(Stream.of(cells)
                .map(cell -> cell instanceof Terminal.StyledText styled
                        ? styled
                        : new Terminal.StyledText("", cell.toString()))
                .toList());
        return this;
    }

    /** Adds a line between rows that is neither aligned nor indented. */
    public TextTable addLine(Object... parts) {
        linesBeforeRow.put(rows.size(), parts);
        return this;
    }

    public void printTable(Terminal terminal, String indent) {
        int[] widths = new int[alignments.length()];
        for (List<Terminal.StyledText> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                widths[column] = Math.max(widths[column], measureWidth(row.get(column)));
            }
        }
        for (int rowIndex = 0; rowIndex < rows.size(); rowIndex++) {
            linesBeforeRow.get(rowIndex).forEach(terminal::printLine);
            List<Terminal.StyledText> row = rows.get(rowIndex);
            List<Object> parts = new ArrayList<>();
            String pendingSpaces = indent;
            for (int column = 0; column < row.size(); column++) {
                Terminal.StyledText cell = row.get(column);
                String padding = " ".repeat(widths[column] - measureWidth(cell));
                boolean rightAligned = alignments.charAt(column) == '>';
                if (rightAligned) pendingSpaces += padding;
                if (!cell.text().isEmpty()) {
                    parts.addAll(List.of(pendingSpaces, cell.sgr().isEmpty() ? cell.text() : cell));
                    pendingSpaces = "";
                }
                pendingSpaces += (rightAligned ? "" : padding) + "  ";
            }
            terminal.printLine(parts.toArray());
        }
    }

    private static int measureWidth(Terminal.StyledText cell) {
        return Terminal.escapeControlCharacters(cell.text()).length();
    }
}
