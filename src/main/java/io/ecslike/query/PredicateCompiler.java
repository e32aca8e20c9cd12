package io.ecslike.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Compiles the predicates of one expression. Arguments are parsed once here, not for each node. */
final class PredicateCompiler {
    private static final Pattern NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+)?");
    private static final Pattern VERSION = Pattern.compile("v?(\\d{1,9})(?:\\.(\\d{1,9}))?(?:\\.(\\d{1,9}))?");

    private final RegexCompiler regexCompiler = new RegexCompiler();

    /** Thrown if an argument is invalid for its subject or operator. The parser adds the position. */
    static final class InvalidArgumentException extends Exception {
        private static final long serialVersionUID = 1L;

        InvalidArgumentException(String message) {
            super(message);
        }

        String getDetail() {
            return requireNonNull(getMessage());
        }
    }

    ExpressionNode compilePredicate(Subject subject, String attribute, Operator operator, List<String> arguments)
            throws InvalidArgumentException {
        return switch (subject) {
            case ATTRIBUTE -> {
                List<String> literals = AttributeResolver.expandEquivalentValues(attribute, arguments);
                yield new ExpressionNode.AttributePredicate(
                        attribute, operator, literals, compileStringPredicate(operator, literals));
            }
            case TASK_GROUP, EC2_INSTANCE_ID, AGENT_CONNECTED -> {
                Predicate<ContainerInstance> predicate =
                        bindToSubject(subject, compileStringPredicate(operator, arguments));
                yield new ExpressionNode.InstancePredicate(
                        subject, operator.isNegated() ? predicate.negate() : predicate);
            }
            case AGENT_VERSION, REGISTERED_AT, RUNNING_TASKS_COUNT -> {
                ToIntFunction<ContainerInstance> comparison = compileComparison(subject, arguments.getFirst());
                yield new ExpressionNode.InstancePredicate(
                        subject, instance -> operator.matchesComparison(comparison.applyAsInt(instance)));
            }
        };
    }

    private Predicate<String> compileStringPredicate(Operator operator, List<String> arguments)
            throws InvalidArgumentException {
        return switch (operator.getKind()) {
            case EXISTENCE -> value -> true;
            case EQUALITY, LIST -> new HashSet<>(arguments)::contains;
            case PATTERN -> regexCompiler.compilePattern(arguments.getFirst());
            case ORDERING -> {
                String bound = arguments.getFirst();
                BigDecimal number = NUMBER.matcher(bound).matches() ? new BigDecimal(bound) : null;
                yield value -> operator.matchesComparison(
                        number != null && NUMBER.matcher(value).matches()
                                ? new BigDecimal(value).compareTo(number)
                                : value.compareTo(bound));
            }
        };
    }

    private static Predicate<ContainerInstance> bindToSubject(Subject subject, Predicate<String> predicate) {
        return switch (subject) {
            case TASK_GROUP -> instance -> Iterables.any(instance.groups(), predicate::test);
            case EC2_INSTANCE_ID -> instance -> predicate.test(instance.node().instanceId());
            default -> instance -> predicate.test(String.valueOf(instance.node().isReady()));
        };
    }

    private static ToIntFunction<ContainerInstance> compileComparison(Subject subject, String argument)
            throws InvalidArgumentException {
        if (subject == Subject.REGISTERED_AT) {
            Instant bound = parseInstant(argument);
            return instance -> instance.node().createdAt().compareTo(bound);
        }
        if (subject == Subject.AGENT_VERSION) {
            if (!VERSION.matcher(argument).matches()) {
                throw new InvalidArgumentException("expected a version, such as 1.34.2");
            }
            int[] bound = parseVersion(argument);
            return instance -> Arrays.compare(parseVersion(instance.node().kubeletVersion()), bound);
        }
        Integer bound = Ints.tryParse(argument);
        if (bound == null) throw new InvalidArgumentException("expected an integer, such as 3");
        return instance -> Integer.compare(instance.runningTasksCount(), bound);
    }

    /** Missing components default to 0; a vendor suffix, as in {@code v1.34.2-eks-1a2b}, is ignored. */
    private static int[] parseVersion(String text) {
        int[] components = new int[3];
        Matcher matcher = VERSION.matcher(text);
        if (!matcher.lookingAt()) return components;
        Arrays.setAll(components, i -> Integer.parseInt(requireNonNullElse(matcher.group(i + 1), "0")));
        return components;
    }

    private static Instant parseInstant(String text) throws InvalidArgumentException {
        try {
            return text.contains("T")
                    ? Instant.from(DateTimeFormatter.ISO_DATE_TIME
                            .withZone(ZoneOffset.UTC)
                            .parse(text))
                    : LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
        } catch (DateTimeException _) {
            throw new InvalidArgumentException("expected a date, such as 2026-06-18 or 2026-06-18T22:28:28Z");
        }
    }
}
