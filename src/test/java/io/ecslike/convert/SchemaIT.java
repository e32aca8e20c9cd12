package io.ecslike.convert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.ecslike.api.EcsLikeService;
import io.ecslike.podtemplate.Revision;
import io.ecslike.sandbox.Kubectl;
import io.ecslike.sandbox.Sandbox;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Validates the CRDs, and the pods rendered from task definitions, against a real API server. */
class SchemaIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Sandbox.Option.NO_KUBELETS, Sandbox.Option.CRDS);

    /** Sends a generic resource, because the typed API classes would omit empty lists. */
    private static GenericKubernetesResource dryRunManifest(String yaml) {
        var resource = SpecFixtures.YAML.convertValue(
                ObjectFixtures.parseYaml(yaml, Map.class), GenericKubernetesResource.class);
        return cluster.getClient()
                .genericKubernetesResources(resource.getApiVersion(), resource.getKind())
                .inNamespace(cluster.getNamespace())
                .resource(resource)
                .dryRun()
                .create();
    }

    private static void assertRejected(String yaml, String field) {
        assertThatThrownBy(() -> dryRunManifest(yaml), yaml)
                .isInstanceOfSatisfying(
                        KubernetesClientException.class,
                        e -> assertThat(e.getStatus().getDetails().getCauses())
                                .as(yaml)
                                .extracting(cause -> cause.getField())
                                .contains(field));
    }

    @Test
    void crdsShowNoDiffAfterServerSideAndClientSideApply() {
        Kubectl kubectl = cluster.getKubectl();
        String crds = Path.of("crds").toAbsolutePath().toString();

        kubectl.run("apply", "--server-side", "-f", crds);
        assertThat(kubectl.run("diff", "--server-side", "-f", crds)).isEmpty();
        kubectl.run("apply", "-f", crds);
        assertThat(kubectl.run("diff", "-f", crds)).isEmpty();
    }

    @Test
    void schemaRejectsInvalidServiceWithFieldPath() {
        assertAll(SpecFixtures.loadSchemaRejectionCases()
                .map(invalidCase ->
                        () -> assertRejected(SpecFixtures.formatServiceYaml(invalidCase.spec()), invalidCase.field())));
    }

    @Test
    void operatorRejectsInvalidSpecsThatPassSchema() {
        assertAll(SpecFixtures.loadOperatorRejectionCases().map(invalidCase -> () -> {
            var stored = SpecFixtures.YAML.convertValue(
                    dryRunManifest(SpecFixtures.formatServiceYaml(invalidCase.spec())), EcsLikeService.class);
            assertThatThrownBy(() -> ServiceRulesResolver.of(stored, List.of(), Map.of()), invalidCase.spec())
                    .hasMessageStartingWith(invalidCase.field() + ":");
        }));
    }

    @Test
    void schemaRejectsInvalidMarketAndPolicy() {
        String price = "{instanceType: a, zone: z, price: 1}";
        Map.of(
                        "",
                        "spec",
                        "ec2: {region: r}, prices: [" + price + "]",
                        "spec",
                        "prices: []",
                        "spec.prices",
                        "prices: [" + price + ", " + price + "]",
                        "spec.prices[1]",
                        "prices: [{instanceType: a, zone: z, price: 0}]",
                        "spec.prices[0].price",
                        "ec2: {region: a.test/}",
                        "spec.ec2.region")
                .forEach((spec, field) -> assertRejected(SpecFixtures.formatManifest("SpotMarket", "m", spec), field));
        Map.of(
                        "requiredConstraints: [{type: memberOf}]",
                        "spec.requiredConstraints[0].expression",
                        "defaults: {spot: {instanceTypes: []}}",
                        "spec.defaults.spot.instanceTypes",
                        "priority: 3000000000",
                        "spec.priority",
                        "namespaceSelector: {matchExpressions: [{key: a, operator: In}]}",
                        "spec.namespaceSelector.matchExpressions[0].values")
                .forEach((spec, field) ->
                        assertRejected(SpecFixtures.formatManifest("PlacementPolicy", "p", spec), field));
    }

    @Test
    void rejectsUnknownFieldExcessiveScaleAndSchedulingStrategyChange() {
        Kubectl kubectl = cluster.getKubectl();
        kubectl.apply(SpecFixtures.formatServiceYaml(""));

        assertThat(kubectl.tryApply(SpecFixtures.formatServiceYaml("desiredcount: 2"))
                        .stderr())
                .contains("spec.desiredcount");
        assertThat(kubectl.tryRun("scale", "ecs/web", "--replicas=10001").stderr())
                .contains("spec.desiredCount");
        assertThat(kubectl.tryApply(SpecFixtures.formatServiceYaml("schedulingStrategy: DAEMON"))
                        .stderr())
                .contains("cannot be changed");
    }

    @Test
    void renderedPodsAreAdmittedAndStoredServiceKeepsRevision() {
        assertAll(SpecFixtures.loadRenderingCases().map(renderingCase -> () -> {
            String spec = renderingCase.spec().toString();
            String yaml = SpecFixtures.formatServiceYaml(spec.substring(1, spec.length() - 1));
            var stored = SpecFixtures.YAML.convertValue(dryRunManifest(yaml), EcsLikeService.class);
            Revision revision = Revision.of(stored.getSpec());
            Pod pod = new PodFactory(stored, revision, ServiceRulesResolver.of(stored, List.of(), Map.of()))
                    .createDryRunPod();

            assertThat(revision)
                    .as(renderingCase.name())
                    .isEqualTo(Revision.of(
                            ObjectFixtures.parseYaml(yaml, EcsLikeService.class).getSpec()));
            assertThat(cluster.getClient()
                            .resource(pod)
                            .dryRun()
                            .create()
                            .getStatus()
                            .getPhase())
                    .isEqualTo("Pending");
        }));
    }
}
