package io.ecslike.install;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.lib.jse.JsePlatform;

class ArgoHealthTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            steady state                | 2 | 3 | Ready       | Healthy     | message Ready
            scaled to zero              | 2 | 0 | Ready       | Healthy     | message Ready
            scaling out                 | 2 | 3 |             | Healthy     | message Ready
            no running tasks            | 2 | 0 |             | Progressing | message Ready
            rolling out                 | 2 | 3 | Reconciling | Progressing | message Reconciling
            rolled back                 | 2 | 3 | Stalled     | Degraded    | message Stalled
            stale observedGeneration    | 1 | 3 | Ready       | Progressing | Waiting for the operator
            """)
    void healthIsDerivedFromConditions(
            String caseName,
            int observedGeneration,
            int runningCount,
            String trueConditionType,
            String expectedHealth,
            String expectedMessage)
            throws IOException {
        String conditions = Stream.of("Ready", "Reconciling", "Stalled")
                .map(type -> "{type = '%s', status = '%s', message = 'message %1$s'}"
                        .formatted(type, type.equals(trueConditionType) ? "True" : "False"))
                .collect(joining(", "));

        LuaValue result = runHealthCheck("{observedGeneration = %d, runningCount = %d, conditions = {%s}}"
                .formatted(observedGeneration, runningCount, conditions));

        assertThat(result.get("status").tojstring()).isEqualTo(expectedHealth);
        assertThat(result.get("message").tojstring()).isEqualTo(expectedMessage);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nil", "{observedGeneration = -1}"})
    void newServiceIsProgressing(String status) throws IOException {
        assertThat(runHealthCheck(status).get("status").tojstring()).isEqualTo("Progressing");
    }

    private static LuaValue runHealthCheck(String status) throws IOException {
        String script = new YAMLMapper()
                .readTree(Path.of("examples/gitops/argocd/argocd-cm.yaml").toFile())
                .at("/data/resource.customizations.health.ecslike.io_EcsLikeService")
                .asText();
        return JsePlatform.standardGlobals()
                .load("obj = {metadata = {generation = 2}, status = " + status + "}\n" + script)
                .call();
    }
}
