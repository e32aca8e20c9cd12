package io.ecslike.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs its seeds as an ordinary test. With {@code JAZZER_FUZZ=1} in the environment it fuzzes from them. */
class ParserFuzzTest {
    private static final ContainerInstance NODE = ContainerInstanceFixtures.of(Map.of("a", "t2.micro"), "service:web");

    static Stream<String> getSeedInputs() {
        return Stream.of(
                "attribute:a =~ (t[2,3]|m5)\\..{1,9} and not(task:group in ['service:web', b])",
                "attribute:a =~ (?i)((\\pL{9}){9}\\Qa\\E){9} || attribute:a !~ '[[:alpha:]]*?'",
                "registeredAt >= 2026-06-18T22:28:28+00:00 or agentVersion < v1.34.2",
                "!(runningTasksCount==0&&attribute:a>1.5) or attribute:ecslike.capacity-type !exists",
                "attribute:a =~ \\",
                "ec2InstanceId !in [\"\n");
    }

    /** Off by default: Jazzer's agent, once loaded, would instrument every later test in the same JVM. */
    @EnabledIfEnvironmentVariable(named = "JAZZER_FUZZ", matches = "1")
    @MethodSource("getSeedInputs")
    @FuzzTest(maxDuration = "30s")
    void fuzzParser(String text) {
        if (text != null) parseReturnsUsableExpressionOrErrorWithValidColumn(text);
    }

    @ParameterizedTest
    @MethodSource("getSeedInputs")
    void parseReturnsUsableExpressionOrErrorWithValidColumn(String text) {
        Expression expression;
        try {
            expression = Expression.parse(text);
        } catch (QueryException e) {
            int column = Integer.parseInt(e.getMessage().replaceFirst("(?s)^column (\\d+), .*", "$1"));
            assertThat(column).isBetween(1, text.length() + 1);
            assertThat(e.getMessage()).doesNotContain("\n");
            return;
        }
        AffinityTranslation translation = AffinityTranslation.of(
                expression,
                new AttributeResolver(Map.of()),
                label -> label.equals("a") ? Set.of("t2.micro") : Set.of());
        if (expression.matches(NODE, new AttributeResolver(Map.of()))) {
            assertThat(translation.selector().matches(NODE.node())).isTrue();
        }
    }
}
