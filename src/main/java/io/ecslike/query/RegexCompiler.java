package io.ecslike.query;

import com.google.common.base.CharMatcher;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.ecslike.query.PredicateCompiler.InvalidArgumentException;
import java.util.function.Predicate;

/**
 * Compiles the patterns of one expression, with a limit on their total size. Each pattern matches the entire value, in
 * linear time.
 */
final class RegexCompiler {
    /** In RE2 instructions: about one per character after repetitions are expanded. */
    static final int MAX_PROGRAM_SIZE = 1000;

    private static final int MAX_ESTIMATED_SIZE = 100 * MAX_PROGRAM_SIZE;
    private static final int MATCH_CACHE_SIZE = 1024;
    private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(?:\\d*,)?(\\d+),?\\}");
    private static final Pattern JAVA_ONLY_SYNTAX = Pattern.compile("\\(\\?(?:[=!>]|<[=!])|\\\\[1-9k]");

    private int totalProgramSize;

    Predicate<String> compilePattern(String source) throws InvalidArgumentException {
        // RE2J does not terminate when it case-folds some non-ASCII letters.
        if (!CharMatcher.inRange(' ', '~').matchesAllOf(source) || source.contains("\\x{")) {
            throw new InvalidArgumentException(
                    "a pattern may contain only printable ASCII, like label values; remove the other characters");
        }
        // RE2J would parse Java's intersection operator as two literal characters, and match too many values.
        if (source.contains("&&")) {
            throw new InvalidArgumentException("'&&' is not supported in a pattern; list the characters");
        }
        if (estimateProgramSize(source) > MAX_ESTIMATED_SIZE) throw createSizeLimitError();
        Pattern pattern = parsePattern(source);
        totalProgramSize += pattern.programSize();
        if (totalProgramSize > MAX_PROGRAM_SIZE) throw createSizeLimitError();

        // Thousands of nodes share a few values, and a cache lookup is much cheaper than a match.
        LoadingCache<String, Boolean> matchCache = CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumSize(MATCH_CACHE_SIZE)
                .build(CacheLoader.from((String value) -> pattern.matches(value)));
        return matchCache::getUnchecked;
    }

    private static Pattern parsePattern(String source) throws InvalidArgumentException {
        try {
            return Pattern.compile(source);
        } catch (PatternSyntaxException e) {
            String hint = JAVA_ONLY_SYNTAX.matcher(source).find()
                    ? "look-around and back-references are not supported; use !~ or join two predicates with 'and'"
                    : QueryDiagnostics.suggestRegexForGlob(source)
                            .map(suggestion -> "it is a regular expression, not a glob; write " + suggestion)
                            .orElse("put a backslash before a special character to match it literally");
            throw new InvalidArgumentException("invalid pattern (" + e.getDescription() + "); " + hint);
        }
    }

    /** Returns an upper bound, needed before compiling: nested repetitions multiply, and RE2J expands them all. */
    private static double estimateProgramSize(String source) {
        double size = source.length();
        double factor = 1;
        Matcher repeat = REPEAT.matcher(source);
        while (repeat.find()) {
            double repeatCount = Math.max(1, Double.parseDouble(repeat.group(2)));
            if (repeat.group(1) == null) size += repeatCount;
            else factor *= repeatCount;
        }
        return size * factor;
    }

    private static InvalidArgumentException createSizeLimitError() {
        return new InvalidArgumentException("the patterns of an expression are limited to about " + MAX_PROGRAM_SIZE
                + " characters with repetitions expanded; use * or + for large counts, or 'in' for a long list");
    }
}
