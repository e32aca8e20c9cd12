package io.ecslike.convert;

import static io.ecslike.convert.ObjectFixtures.createNode;
import static io.ecslike.convert.ObjectFixtures.parsePodSpec;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.NodeProperties;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.model.Requirement.Operator;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorConverterTest {
    private static final List<String> VALUES = List.of("1", "2", "3");

    private static String formatAffinityYaml(String terms) {
        return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " + terms
                + "}}}";
    }

    @Test
    void nullLabelSelectorMatchesNothingAndEmptyMatchesEverything() {
        assertThat(SelectorConverter.toLabelSelector(null).matches(Map.of())).isFalse();
        assertThat(SelectorConverter.toLabelSelector(new io.fabric8.kubernetes.api.model.LabelSelector())
                        .matches(Map.of()))
                .isTrue();
    }

    @Test
    void nodeSelectorAppliesToEveryAffinityTerm() {
        NodeSelector selector = SelectorConverter.toNodeSelector(parsePodSpec("nodeSelector: {os: linux}\n"
                + formatAffinityYaml("[{matchExpressions: [{key: size, operator: Gt, values: ['4']}]},"
                        + " {matchFields: [{key: metadata.name, operator: In, values: [b]}]}]")));
        assertThat(selector.matches(createNode("a", "os: linux, size: 8"))).isTrue();
        assertThat(selector.matches(createNode("b", "os: linux"))).isTrue();
        assertThat(selector.matches(createNode("a", "os: linux, size: 4"))).isFalse();
        assertThat(selector.matches(createNode("b", "size: 8"))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"[]", "[{}]", "[{matchExpressions: [{key: a, operator: Like}]}]"})
    void emptyOrInvalidTermsMatchNoNodeAfterAddingAffinity(String terms) {
        PodSpec spec = parsePodSpec(formatAffinityYaml(terms));
        assertThat(SelectorConverter.toNodeSelector(spec).matches(createNode("a", "a: b")))
                .isFalse();
        SelectorConverter.addRequiredNodeAffinity(spec, NodeSelector.allOf(Requirement.ofValue("a", "b")));
        assertThat(SelectorConverter.toNodeSelector(spec).matches(createNode("a", "a: b")))
                .isFalse();
    }

    @Test
    void addingMatchAllSelectorLeavesSpecUnchanged() {
        PodSpec spec = new PodSpec();
        SelectorConverter.addRequiredNodeAffinity(spec, NodeSelector.ANY);
        assertThat(spec).isEqualTo(new PodSpec());
    }

    @Test
    void addingAffinityKeepsPreferencesAndDoesNotMutateSharedObject() {
        String yaml = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]},"
                + " podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}";
        PodSpec template = parsePodSpec(yaml);
        PodSpec copy = new PodSpec();
        copy.setAffinity(template.getAffinity());
        SelectorConverter.addRequiredNodeAffinity(copy, NodeSelector.allOf(Requirement.ofValue("a", "b")));
        assertThat(template).isEqualTo(parsePodSpec(yaml));
        assertThat(PodRequirementsConverter.listIgnoredPreferences(copy)).hasSize(2);
    }

    @Test
    void addingAffinityProducesValidConjunction() {
        Random random = new Random(1);
        List<NodeProperties> nodes = new ArrayList<>();
        for (String name : VALUES) {
            for (String labels : List.of("", "a: 1", "a: 2, b: 1", "a: 3, b: 3", "b: 2")) {
                nodes.add(createNode(name, labels));
            }
        }
        for (int iteration = 0; iteration < 500; iteration++) {
            NodeSelector first = createRandomSelector(random);
            NodeSelector second = createRandomSelector(random);
            PodSpec spec = new PodSpec();
            SelectorConverter.addRequiredNodeAffinity(spec, first);
            SelectorConverter.addRequiredNodeAffinity(spec, second);

            assertThat(nodes.stream()
                            .filter(SelectorConverter.toNodeSelector(spec)::matches)
                            .toList())
                    .as("%s and %s", first, second)
                    .isEqualTo(nodes.stream()
                            .filter(first::matches)
                            .filter(second::matches)
                            .toList());
            if (spec.getAffinity() == null) continue;
            var required = spec.getAffinity().getNodeAffinity().getRequiredDuringSchedulingIgnoredDuringExecution();
            assertThat(required.getNodeSelectorTerms()).isNotEmpty().allSatisfy(term -> {
                assertThat(term.getMatchFields())
                        .allMatch(field -> field.getValues().size() == 1);
                assertThat(term.getMatchExpressions())
                        .allMatch(expression -> expression.getValues().isEmpty()
                                == expression.getOperator().contains("Exist"));
            });
        }
    }

    private static NodeSelector createRandomSelector(Random random) {
        return new NodeSelector(Stream.generate(() -> Stream.generate(() -> createRandomRequirement(random))
                        .limit(random.nextInt(3))
                        .toList())
                .limit(random.nextInt(4))
                .toList());
    }

    private static Requirement createRandomRequirement(Random random) {
        String key = List.of("a", "b", Requirement.NODE_NAME).get(random.nextInt(3));
        Operator operator = Operator.values()[random.nextInt(key.equals(Requirement.NODE_NAME) ? 4 : 6)];
        return new Requirement(
                key,
                operator,
                switch (operator) {
                    case IN, NOT_IN ->
                        VALUES.stream().filter(value -> random.nextBoolean()).toList();
                    case EXISTS, DOES_NOT_EXIST -> List.of();
                    case GT, LT -> List.of("2");
                });
    }
}
