package io.ecslike.convert;

import static io.ecslike.convert.SpecFixtures.createPolicy;
import static io.ecslike.convert.SpecFixtures.resolveRules;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.api.EcsLikeService;
import io.ecslike.model.NodeSelector;
import io.ecslike.model.Requirement;
import io.ecslike.placement.Constraints;
import io.ecslike.placement.Strategy;
import io.ecslike.podtemplate.PodTemplateRenderer;
import io.ecslike.podtemplate.Revision;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.AttributeResolver;
import io.ecslike.query.Expression;
import io.ecslike.spot.SpotRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the resolution of a service's effective rules from its spec and policies. */
class PolicyParserTest {
    private static final String BINPACK = "placementStrategy: [{type: binpack, field: cpu}]";
    private static final String RANDOM = "placementStrategy: [{type: random}]";
    private static final String REQUIRE_PROD_STACK =
            "requiredConstraints: [{type: memberOf, expression: 'attribute:stack == prod'}]";
    private static final String PROD_NAMESPACE_SELECTOR = "namespaceSelector: {matchLabels: {tier: prod}}";

    private static List<String> listStrategyLabels(EffectiveRules rules) {
        return rules.strategies().stream().map(Strategy::getLabel).toList();
    }

    @Test
    void usesEcsDefaultsWithoutPolicy() {
        assertThat(resolveRules(""))
                .isEqualTo(new EffectiveRules(
                        Strategy.DEFAULT,
                        Constraints.NONE,
                        new AttributeResolver(Map.of()),
                        new EffectiveRules.DeploymentLimits(100, 200, false, false),
                        true,
                        false,
                        null,
                        List.of(),
                        new EffectiveRules.MoveBudget("", 5, Duration.ofSeconds(300)),
                        Map.of()));
    }

    @Test
    void keywordsAreCaseInsensitive() {
        assertThat(listStrategyLabels(resolveRules(
                        "placementStrategy: [{type: Spread, field: HOST}, {type: BINPACK, field: MEMORY}]")))
                .containsExactly("spread(instanceId)", "binpack(memory)");
    }

    @Test
    void defaultsResolveByPriorityThenPolicyName() {
        var lowPriority = createPolicy(
                "a", "defaults: {" + RANDOM + ", strategyRebalancing: ENABLED}, moves: {maxConcurrent: 0}");
        var highPriority = createPolicy("b", "priority: 1, defaults: {" + BINPACK + "}");
        var laterName = createPolicy("c", "priority: 1, defaults: {" + RANDOM + "}");

        EffectiveRules rules = resolveRules("", laterName, lowPriority, highPriority);

        assertThat(listStrategyLabels(rules)).containsExactly("binpack(cpu)");
        assertThat(rules.strategyRebalancing()).isTrue();
        assertThat(rules.moveBudget()).isEqualTo(new EffectiveRules.MoveBudget("a", 0, Duration.ofSeconds(300)));
        assertThat(rules.sources())
                .isEqualTo(Map.of("placementStrategy", "b", "strategyRebalancing", "a", "moves", "a"));
        assertThat(resolveRules("", highPriority, lowPriority, laterName)).isEqualTo(rules);
    }

    @Test
    void serviceFieldReplacesEntirePolicyDefault() {
        var policy = createPolicy("p", """
                defaults: {deploymentConfiguration: {minimumHealthyPercent: 50, deploymentCircuitBreaker: {enable: true}},
                           spot: {onDemandBase: 3}}""");

        EffectiveRules rules =
                resolveRules("deploymentConfiguration: {maximumPercent: 150}, spot: {enabled: false}", policy);

        assertThat(rules.deploymentLimits()).isEqualTo(new EffectiveRules.DeploymentLimits(100, 150, false, false));
        assertThat(rules.spot())
                .extracting(SpotRules::enabled, SpotRules::onDemandBase)
                .containsExactly(false, 0);
        assertThat(rules.sources()).isEmpty();
        assertThat(resolveRules("", policy).deploymentLimits())
                .isEqualTo(new EffectiveRules.DeploymentLimits(50, 200, true, false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                                         | true
            matchLabels: {tier: prod}                                                  | true
            matchLabels: {tier: test}                                                  | false
            matchLabels: {kubernetes.io/metadata.name: default}                        | true
            matchExpressions: [{key: tier, operator: NotIn, values: [prod]}]           | false
            matchExpressions: [{key: team, operator: DoesNotExist}]                    | true
            matchLabels: {tier: prod}, matchExpressions: [{key: a, operator: Exists}]  | false
            """)
    void policyAppliesOnlyToSelectedNamespaces(String selector, boolean expectedToApply) {
        var policy = createPolicy("p", "namespaceSelector: {" + selector + "}, " + REQUIRE_PROD_STACK);

        assertThat(resolveRules("", policy).constraints().referencesAttribute("stack"))
                .isEqualTo(expectedToApply);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "availabilityZoneRebalancing: DISABLED",
                BINPACK,
                "deploymentConfiguration: {minimumHealthyPercent: 50, maximumPercent: 100}",
                "placementConstraints: [{type: memberOf, expression: 'attribute:ecs.availability-zone != a'}]"
            })
    void zoneRebalancingIsDisabledUnlessEcsPreconditionsHold(String spec) {
        var policy = createPolicy("p", "defaults: {availabilityZoneRebalancing: ENABLED}");

        assertThat(resolveRules(spec, policy).zoneRebalancing()).isFalse();
    }

    @Test
    void daemonServiceIgnoresPolicyDefaults() {
        var policy = createPolicy(
                "p", "defaults: {spot: {}, deploymentConfiguration: {maximumPercent: 300}, " + RANDOM + "}");

        assertThat(resolveRules("schedulingStrategy: DAEMON", policy))
                .isEqualTo(resolveRules("schedulingStrategy: DAEMON"));
    }

    @Test
    void capacityProviderResolvesFromPolicyThenNodePoolName() {
        var policy = createPolicy(
                "p", "defaults: {spot: {}}, capacityProviders: [{name: gpu, expression: 'attribute:gpu exists'}]");

        EffectiveRules rules = resolveRules(
                "capacityProviderStrategy: [{capacityProvider: gpu, base: 2}, {capacityProvider: pool, weight: 3}]",
                policy);

        assertThat(rules.spot()).isNull();
        assertThat(rules.providers().getFirst())
                .isEqualTo(new EffectiveRules.ResolvedCapacityProvider(
                        "gpu", Expression.parse("attribute:gpu exists"), 2, 0));
        assertThat(rules.providers().get(1).nodeExpression().getText())
                .contains("attribute:karpenter.sh/nodepool == 'pool'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "placementConstraints: []",
                "placementConstraints: [{type: memberOf, expression: 'attribute:stack exists or attribute:stack !exists'}]",
                "schedulingStrategy: DAEMON",
                "spot: {enabled: false}",
                "capacityProviderStrategy: [{capacityProvider: other}]",
                "podTemplate: {spec: {nodeSelector: {stack: test}, tolerations: [{operator: Exists}]}}"
            })
    void requiredConstraintCannotBeOverridden(String spec) {
        Constraints constraints = resolveRules(
                        spec,
                        createPolicy("stack", REQUIRE_PROD_STACK),
                        createPolicy("apart", "requiredConstraints: [{type: distinctInstance}]"),
                        createPolicy("lax", "priority: 100, requiredConstraints: []"))
                .constraints();

        assertThat(constraints.distinctInstance()).isTrue();
        assertThat(constraints.memberOf())
                .contains(new Constraints.MemberOf(Expression.parse("attribute:stack == prod"), "stack"));
    }

    @Test
    void templateAffinityCannotWidenDaemonNodeSelector() {
        String spec = """
                schedulingStrategy: DAEMON,
                podTemplate: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
                  {nodeSelectorTerms: [{}, {matchExpressions: [{key: stack, operator: Exists}]}]}}}}}""";
        EcsLikeService service = SpecFixtures.createService(spec);

        var daemonSet = new PodFactory(service, Revision.of(service.getSpec()), resolveRules(spec))
                .createDaemonSet(NodeSelector.allOf(Requirement.ofValue("stack", "prod")));

        NodeSelector nodes = SelectorConverter.toNodeSelector(
                daemonSet.getSpec().getTemplate().getSpec());
        assertThat(nodes.matches(ObjectFixtures.createNode("a", "stack: prod"))).isTrue();
        assertThat(nodes.matches(ObjectFixtures.createNode("b", "stack: test"))).isFalse();
    }

    @Test
    void storedRevisionWithNodeNameIsRejected() {
        JsonNode stored = Revision.of(SpecFixtures.createService("").getSpec()).toJson();
        stored.withObject("/podTemplate/spec").put("nodeName", "n1");

        assertThatThrownBy(() -> PodTemplateRenderer.renderTemplate(Revision.fromJson(stored), Duration.ZERO))
                .hasMessageStartingWith("spec.podTemplate.spec.nodeName");
    }

    @Test
    void otherPolicyCannotRemapAttributeOfRequiredConstraint() {
        var policyWithMapping =
                createPolicy("platform", REQUIRE_PROD_STACK + ", attributes: {stack: example.com/stack}");
        var policyWithoutMapping = createPolicy("platform", REQUIRE_PROD_STACK);
        var teamPolicy =
                createPolicy("team", PROD_NAMESPACE_SELECTOR + ", priority: 9, attributes: {stack: team-label}");

        assertThat(resolveRules("", policyWithMapping, teamPolicy).attributes().getLabelKey("stack"))
                .isEqualTo("example.com/stack");
        assertThatThrownBy(() -> resolveRules("", policyWithoutMapping, teamPolicy))
                .isInstanceOf(InvalidPolicyException.class)
                .hasMessageStartingWith("PlacementPolicy team: spec.attributes.stack");
        assertThat(resolveRules("", policyWithoutMapping, createPolicy("names", "attributes: {stack: everywhere}"))
                        .attributes()
                        .getLabelKey("stack"))
                .isEqualTo("everywhere");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            requiredConstraints: [{type: memberOf, expression: stack = prod}] | requiredConstraints[0].expression
            capacityProviders: [{name: a, expression: (}]                     | capacityProviders[0].expression
            defaults: {placementStrategy: [{type: binpack}]}                  | defaults.placementStrategy[0].field
            attributes: {stack: not a label}                                  | attributes.stack
            attributes: {"attribute:stack": stack}                            | attributes.attribute:stack
            moves: {maxConcurrent: -1}                                        | moves.maxConcurrent
            """)
    void invalidPolicyAffectsOnlySelectedNamespaces(String spec, String field) {
        assertThatThrownBy(() -> resolveRules("", createPolicy("p", PROD_NAMESPACE_SELECTOR + ", " + spec)))
                .isInstanceOf(InvalidPolicyException.class)
                .hasMessageStartingWith("PlacementPolicy p: spec." + field + ":");
        assertThat(resolveRules("", createPolicy("p", "namespaceSelector: {matchLabels: {tier: test}}, " + spec)))
                .isEqualTo(resolveRules(""));
    }

    /** An invalid policy suspends every service that it selects, so an upgrade must not invalidate a stored one. */
    @Test
    void storedPolicyWithInvalidLabelSyntaxStillApplies() {
        var policy = createPolicy(
                "p",
                "namespaceSelector: {matchExpressions: [{key: a/b/c, operator: DoesNotExist}]}, attributes: {stack: example..com/stack}");
        assertThat(resolveRules("", policy).attributes().getLabelKey("stack")).isEqualTo("example..com/stack");
    }

    @Test
    void policyWithInvalidSelectorAffectsAllNamespaces() {
        var policy = createPolicy("p", "namespaceSelector: {matchExpressions: [{key: tier, operator: In}]}");

        assertThatThrownBy(() -> resolveRules("", policy))
                .hasMessageStartingWith("PlacementPolicy p: spec.namespaceSelector.matchExpressions[0].values");
    }
}
