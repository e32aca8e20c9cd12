package io.ecslike.documents;

import com.google.common.base.Ascii;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds template placeholders that were not substituted. */
public final class Placeholders {
    private static final Pattern DELIMITED =
            Pattern.compile("\\{\\{[^{}]{1,200}}}|[$#]\\{[^{}]{1,200}}|\\$\\$\\$\\w{1,200}\\$\\$\\$");
    private static final Pattern DELIMITED_OR_ANGLE_BRACKETED =
            Pattern.compile(DELIMITED.pattern() + "|<[A-Za-z][\\w .-]{0,80}>");

    private Placeholders() {}

    public static List<String> findAll(String text) {
        Pattern pattern = text.contains("</") ? DELIMITED : DELIMITED_OR_ANGLE_BRACKETED;
        return pattern.matcher(text)
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();
    }

    static Optional<String> findAtStart(CharSequence text) {
        Matcher matcher = DELIMITED_OR_ANGLE_BRACKETED.matcher(text);
        return matcher.lookingAt() ? Optional.of(matcher.group()) : Optional.empty();
    }

    public static String removeAll(String text) {
        return DELIMITED_OR_ANGLE_BRACKETED.matcher(text).replaceAll("");
    }

    /** Returns the placeholder for the unresolved value {@code name}. */
    public static String formatPlaceholder(String name) {
        return "${" + Ascii.truncate(name.replaceAll("\\$?\\{|}", ""), 200, "...") + "}";
    }
}
