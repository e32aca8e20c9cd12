package io.ecslike.query;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AffinityTranslationTest {
    private static final Map<String, Set<String>> KNOWN_LABEL_VALUES = Map.of(
            NodeProperties.INSTANCE_TYPE_LABEL,
            Set.of("t2.micro", "t2.large", "m5.large"),
            NodeProperties.HOSTNAME_LABEL,
            Set.of("n1", "n2"),
            "kubernetes.io/arch",
            Set.of("amd64", "arm64"),
            "karpenter.sh/capacity-type",
            Set.of("spot", "on-demand"),
            "eks.amazonaws.com/capacityType",
            Set.of("SPOT", "ON_DEMAND"),
            "size",
            Set.of("2", "10", ""));

    private static AffinityTranslation translateExpression(String text) {
        return AffinityTranslation.of(
                Expression.parse(text),
                new AttributeResolver(Map.of()),
                label -> KNOWN_LABEL_VALUES.getOrDefault(label, Set.of()));
    }

    private static String formatSelector(NodeSelector selector) {
        return selector.terms().stream()
                .map(term -> term.isEmpty()
                        ? "any"
                        : term.stream()
                                .map(requirement ->
                                        requirement.key().replaceFirst(".*/", "") + " " + requirement.operator()
                                                + (requirement.values().isEmpty() ? "" : requirement.values()))
                                .collect(joining(" & ")))
                .collect(joining(" | "));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            attribute:ecs.instance-type =~ t2.*          ; instance-type IN[t2.large, t2.micro]    ; true
            attribute:ecs.cpu-architecture == x86_64     ; arch IN[amd64]                          ; true
            attribute:pool == gpu                        ; pool IN[gpu]                            ; true
            attribute:pool != gpu                        ; pool EXISTS & pool NOT_IN[gpu]          ; true
            not(attribute:pool == gpu)                   ; pool NOT_IN[gpu]                        ; true
            not(attribute:pool != gpu)                   ; pool IN[gpu] | pool DOES_NOT_EXIST      ; true
            attribute:size > 5                           ; size IN[10]                             ; true
            attribute:pool =~ gpu.*                      ; pool EXISTS                             ; false
            attribute:pool == 'no label can hold this'   ; no-such-node IN[true]                   ; true
            attribute:a/b/c !exists                      ; any                                     ; true
            attribute:kubernetes.io/hostname == n1       ; any                                     ; false
            attribute:karpenter.sh/initialized exists    ; any                                     ; false
            attribute:pool exists and !runningTasksCount > 1 ; pool EXISTS                         ; false
            attribute:pool exists or ec2InstanceId == i-1 ; any                                    ; false
            attribute:ecslike.capacity-type == spot      ; capacity-type IN[spot] | capacityType IN[SPOT] ; true
            """)
    void translatesExpressionToSelector(String text, String selector, boolean exact) {
        assertThat(formatSelector(translateExpression(text).selector())).isEqualTo(selector);
        assertThat(translateExpression(text).exact()).isEqualTo(exact);
    }

    @Test
    void termCountIsLimitedToMaxTerms() {
        AffinityTranslation translation = translateExpression(IntStream.range(0, 30)
                .mapToObj(i -> "(attribute:a" + i + " exists or attribute:b" + i + " exists)")
                .collect(joining(" and ")));
        assertThat(translation.selector().terms()).hasSize(AffinityTranslator.MAX_TERMS);
        assertThat(translation.exact()).isFalse();
    }

    @Test
    void capacityTypeSelectorUsesDetectedProviderLabels() {
        Function<String, Set<String>> gkeLabelsWithoutSpot =
                label -> label.equals("cloud.google.com/gke-nodepool") ? Set.of("default") : Set.of();
        assertThat(formatSelector(AffinityTranslation.buildCapacityTypeSelector(true, gkeLabelsWithoutSpot)))
                .isEqualTo("gke-spot IN[true]");
        assertThat(formatSelector(AffinityTranslation.buildCapacityTypeSelector(false, gkeLabelsWithoutSpot)))
                .isEqualTo("gke-spot NOT_IN[true]");
        assertThat(formatSelector(AffinityTranslation.buildCapacityTypeSelector(true, label -> Set.of())))
                .isEqualTo("capacity-type IN[spot]");
    }

    @Test
    void selectorMatchesSupersetAndIsEquivalentWhenExact() {
        var random = new Random(1);
        int exactCount = 0;
        for (int iteration = 0; iteration < 2000; iteration++) {
            Expression expression = Expression.parse(generateExpression(random, 3));
            AffinityTranslation translation = translateExpression(expression.getText());
            if (translation.exact()) exactCount++;
            for (int i = 0; i < 20; i++) {
                ContainerInstance instance = generateInstance(random);
                boolean matched = expression.matches(instance, new AttributeResolver(Map.of()));
                if (matched || translation.exact()) {
                    assertThat(translation.selector().matches(instance.node()))
                            .as("%s on %s", expression, instance)
                            .isEqualTo(matched);
                }
            }
        }
        assertThat(exactCount).as("number of exact translations out of 2000").isBetween(500, 1800);
    }

    private static ContainerInstance generateInstance(Random random) {
        Map<String, String> labels = new HashMap<>();
        for (String label : new TreeSet<>(KNOWN_LABEL_VALUES.keySet())) {
            if (random.nextInt(4) > 0) {
                labels.put(
                        label,
                        pickRandom(
                                random,
                                KNOWN_LABEL_VALUES.get(label).stream().sorted().toArray(String[]::new)));
            }
        }
        return random.nextBoolean()
                ? ContainerInstanceFixtures.of(labels)
                : ContainerInstanceFixtures.of(labels, "service:web");
    }

    private static String generateExpression(Random random, int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(5)) {
            case 1 -> "not(" + generateExpression(random, depth - 1) + ")";
            case 2, 3, 4 ->
                "(" + generateExpression(random, depth - 1) + pickRandom(random, " and ", " or ")
                        + generateExpression(random, depth - 1) + ")";
            default ->
                random.nextInt(20) == 0
                        ? pickRandom(random, "task:group == service:web", "attribute:kubernetes.io/hostname != n1")
                        : "attribute:"
                                + pickRandom(
                                        random,
                                        "ecs.instance-type",
                                        "ecs.cpu-architecture",
                                        "ecslike.capacity-type",
                                        "size",
                                        "a/b/c")
                                + " " + generateOperatorAndArgument(random);
        };
    }

    private static String generateOperatorAndArgument(Random random) {
        String[] values = {"t2.micro", "m5.large", "x86_64", "amd64", "spot", "on-demand", "10", "''", "'a b'"};
        return switch (random.nextInt(5)) {
            case 0 -> pickRandom(random, "exists", "!exists");
            case 1 ->
                pickRandom(random, "in", "!in") + " [" + pickRandom(random, values) + ", " + pickRandom(random, values)
                        + "]";
            case 2 ->
                pickRandom(random, "=~ ", "!~ ") + pickRandom(random, "t2.*", ".*64", "x86.*", "\\d+", ".*", "s.*");
            default -> pickRandom(random, "== ", "!= ", "== ", "!= ", "< ", ">= ") + pickRandom(random, values);
        };
    }

    private static String pickRandom(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
