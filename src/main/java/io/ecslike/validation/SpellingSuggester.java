package io.ecslike.validation;

import java.util.Collection;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Suggests the closest valid name for a mistyped one. */
public final class SpellingSuggester {
    private static final int MAX_EDIT_DISTANCE = 3;

    private SpellingSuggester() {}

    /**
     * Returns a message suffix such as {@code ; did you mean cpu?}, or an empty string if no candidate is close enough.
     */
    public static String formatSuggestion(String input, Collection<String> candidates) {
        int maxDistance = Math.min(MAX_EDIT_DISTANCE, input.length() / 3);
        return candidates.stream()
                .filter(name -> Math.abs(name.length() - input.length()) <= maxDistance
                        && computeEditDistance(input, name) <= maxDistance)
                .min(Comparator.<String>comparingInt(name -> computeEditDistance(input, name))
                        .thenComparing(name -> name))
                .map(name -> "; did you mean " + name + "?")
                .orElse("");
    }

    /** Computes the case-insensitive Levenshtein distance. */
    private static int computeEditDistance(String source, String target) {
        int[] row = IntStream.rangeClosed(0, target.length()).toArray();
        for (int i = 0; i < source.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < target.length(); j++) {
                int substitutionCost = diagonal + (source.regionMatches(true, i, target, j, 1) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(substitutionCost, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[target.length()];
    }
}
