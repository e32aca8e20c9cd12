package io.ecslike.install;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.ecslike.sandbox.ProcessResult;
import io.ecslike.sandbox.Sandbox.Option;
import io.ecslike.sandbox.TestCluster;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the chart with real Helm and a real API server. Pods are simulated; {@link InstallIT} runs real ones. */
class ChartIT {
    private static final String CHART = Path.of("helm/ecslike").toAbsolutePath().toString();
    private static final String MONITORING_OPTIONS =
            "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true";

    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Option.UNTHROTTLED);

    @TempDir
    Path workingDirectory;

    @Test
    void packagedChartUpgradesCrdsAndRetainsThemOnUninstall() throws IOException {
        String namespaceFlag = "--namespace=" + cluster.getNamespace();
        String watchedNamespace = cluster.addNamespace();
        cluster.getNodeManager().addNodes(2);
        cluster.getKubectl()
                .run("label", "namespace", cluster.getNamespace(), "pod-security.kubernetes.io/enforce=restricted");
        runHelm("package", CHART).assertSuccess();
        String archive;
        try (Stream<Path> files = Files.list(workingDirectory)) {
            archive = files.findFirst().orElseThrow().toString();
        }

        runHelm("install", "ecslike", archive, namespaceFlag, "--set=watchNamespaces={" + watchedNamespace + "}")
                .assertSuccess();
        cluster.getKubectl().run("rollout", "status", "deployment/ecslike", "--timeout=60s");
        assertLeastPrivilege(watchedNamespace);
        assertUserPermissions(watchedNamespace);
        assertThat(runHelm("install", "second", archive, "--namespace=" + watchedNamespace)
                        .stderr())
                .contains("cannot be imported");

        cluster.getKubectl().run("delete", "crd", "spotmarkets.ecslike.io");
        runHelm("upgrade", "ecslike", archive, namespaceFlag).assertSuccess();
        runHelm("uninstall", "ecslike", namespaceFlag).assertSuccess();

        assertThat(cluster.getKubectl().run("get", "crds", "--output=name").lines())
                .hasSize(3);
        assertThat(cluster.getKubectl().run("get", "validatingwebhookconfigurations,clusterroles", "--output=name"))
                .doesNotContain("ecslike");
    }

    private static void assertLeastPrivilege(String watchedNamespace) {
        String operatorUser = "system:serviceaccount:" + cluster.getNamespace() + ":ecslike";
        assertThat(isAuthorized(operatorUser, "create", "pods", watchedNamespace))
                .isTrue();
        assertThat(isAuthorized(operatorUser, "list", "pods", "default")).isTrue();
        assertThat(isAuthorized(operatorUser, "get", "secrets/ecslike-webhook", cluster.getNamespace()))
                .isTrue();
        assertThat(isAuthorized(operatorUser, "create", "pods", "default")).isFalse();
        assertThat(isAuthorized(operatorUser, "get", "secrets", cluster.getNamespace()))
                .isFalse();
        assertThat(isAuthorized(operatorUser, "patch", "nodes", watchedNamespace))
                .isFalse();
        assertThat(isAuthorized(operatorUser, "patch", "ecslikeservices", watchedNamespace))
                .isFalse();
        assertThat(isAuthorized(operatorUser, "create", "validatingwebhookconfigurations", watchedNamespace))
                .isFalse();
    }

    private static void assertUserPermissions(String namespace) {
        for (String role : List.of("view", "edit", "admin")) {
            cluster.getKubectl()
                    .run("create", "rolebinding", role, "--clusterrole=" + role, "--user=" + role, "-n", namespace);
        }
        await("the roles are aggregated").until(() -> isAuthorized("admin", "create", "ecslikeservices", namespace));
        assertThat(isAuthorized("edit", "create", "ecslikeservices", namespace)).isTrue();
        assertThat(isAuthorized("view", "list", "ecslikeservices", namespace)).isTrue();
        assertThat(isAuthorized("view", "create", "ecslikeservices", namespace)).isFalse();
        assertThat(isAuthorized("admin", "create", "placementpolicies", namespace))
                .isFalse();
    }

    private static boolean isAuthorized(String user, String verb, String resource, String namespace) {
        return cluster.getKubectl()
                        .tryRun("auth", "can-i", verb, resource, "--as=" + user, "-n", namespace)
                        .exitCode()
                == 0;
    }

    @Test
    void renderingIsDeterministicWithAllOptions() {
        runHelm("lint", "--strict", CHART, MONITORING_OPTIONS).assertSuccess();
        String rendered = runHelm("template", CHART, MONITORING_OPTIONS).assertSuccess();

        assertThat(runHelm("template", CHART, MONITORING_OPTIONS).assertSuccess())
                .isEqualTo(rendered);
        assertThat(parseManifests(rendered))
                .extracting(HasMetadata::getKind)
                .contains("ServiceMonitor", "PrometheusRule", "ConfigMap");
    }

    @Test
    void valuesAreAppliedToPodTemplate() {
        String digest = "sha256:" + "0".repeat(64);
        List<HasMetadata> objects = parseManifests(runHelm(
                        "template",
                        CHART,
                        "--set=webhook.enabled=false,crds.install=false",
                        "--set=image.repository=registry.test/e,image.digest=" + digest,
                        "--set=watchNamespaces={a,b},tolerations[0].operator=Exists,podLabels.team=platform")
                .assertSuccess());

        var podTemplate = Iterables.getOnlyElement(Iterables.filter(objects, Deployment.class))
                .getSpec()
                .getTemplate();
        var container = podTemplate.getSpec().getContainers().getFirst();
        assertThat(container.getImage()).isEqualTo("registry.test/e@" + digest);
        assertThat(container.getEnv())
                .extracting(variable -> variable.getName() + "=" + variable.getValue())
                .contains("ECSLIKE_WATCH_NAMESPACES=a,b")
                .noneMatch(variable -> variable.contains("WEBHOOK"));
        assertThat(podTemplate.getSpec().getTolerations()).hasSize(1);
        assertThat(podTemplate.getMetadata().getLabels()).containsEntry("team", "platform");
        assertThat(objects)
                .extracting(HasMetadata::getKind)
                .doesNotContain("Secret", "ValidatingWebhookConfiguration", "CustomResourceDefinition");
    }

    @ParameterizedTest
    @CsvSource({"replicaCount=3, replicaCount", "watchNamespaces={Shop}, watchNamespaces", "log.format=xml, format"})
    void invalidValueIsRejectedByName(String setting, String expectedValueName) {
        ProcessResult result = runHelm("template", CHART, "--set=" + setting);

        assertThat(result.exitCode()).isOne();
        assertThat(result.stderr()).contains(expectedValueName);
    }

    private static List<HasMetadata> parseManifests(String yaml) {
        return cluster.getClient().getKubernetesSerialization().unmarshal(yaml);
    }

    private ProcessResult runHelm(String... arguments) {
        return ProcessResult.runCommand(
                cluster.getSandbox()
                        .createCommand(Lists.asList("helm", arguments))
                        .directory(workingDirectory.toFile()),
                "");
    }
}
