package io.ecslike.model;

import java.math.BigDecimal;

/** Formats counts, quantities and zones for display. */
public final class DisplayFormat {
    private DisplayFormat() {}

    public static String formatCount(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    public static String formatMebibytes(long bytes) {
        return bytes / Resources.MIB + " MiB";
    }

    public static String formatCores(long milliCpu) {
        return BigDecimal.valueOf(milliCpu, 3).stripTrailingZeros().toPlainString() + " CPU";
    }

    /** An empty {@code zoneLabel} means that the node has no zone label. */
    public static String formatZone(String zoneLabel) {
        return zoneLabel.isEmpty() ? "(no zone)" : zoneLabel;
    }
}
