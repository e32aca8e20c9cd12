package io.ecslike.podtemplate;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ecslike.api.ServiceSpec;
import io.ecslike.convert.PodRequirementsConverter;
import io.ecslike.convert.SpecFixtures;
import io.ecslike.convert.VolumeLookup;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PodTemplateRendererTest {
    @ParameterizedTest
    @MethodSource("io.ecslike.convert.SpecFixtures#loadRenderingCases")
    void rendersExpectedPodSpec(SpecFixtures.RenderingCase renderingCase) {
        ServiceSpec spec = SpecFixtures.YAML.convertValue(renderingCase.spec(), ServiceSpec.class);

        PodSpec pod = PodTemplateRenderer.renderTemplate(Revision.of(spec), spec.gracePeriod())
                .getSpec();

        assertThat(pod).isEqualTo(SpecFixtures.YAML.convertValue(renderingCase.pod(), PodSpec.class));
    }

    @ParameterizedTest
    @MethodSource({
        "io.ecslike.convert.SpecFixtures#loadSchemaRejectionCases",
        "io.ecslike.convert.SpecFixtures#loadOperatorRejectionCases"
    })
    void rejectsInvalidSpecWithFieldPath(SpecFixtures.InvalidSpecCase invalidCase) {
        assertThat(listInvalidFields(invalidCase.spec())).containsExactly(invalidCase.field());
    }

    @Test
    void rejectsUnknownTemplateField() {
        assertThat(listInvalidFields("podTemplate: {spec: {nodeSelecter: {a: b}}}"))
                .containsExactly("spec.podTemplate.spec.nodeSelecter");
    }

    @Test
    void reportsMultipleErrorsInOneException() {
        assertThat(listInvalidFields("placementStrategy: [{type: pack}], podTemplate: {spec: {nodeName: n1}}"))
                .containsExactly("spec.placementStrategy[0].type", "spec.podTemplate.spec.nodeName");
    }

    @Test
    void errorMessageIsTruncatedToFitCondition() {
        String labels = IntStream.range(0, 500)
                .mapToObj(i -> "ecslike.io/" + "x".repeat(900) + i + ": a")
                .collect(joining(", "));

        assertThatThrownBy(() -> SpecFixtures.resolveRules("podTemplate: {metadata: {labels: {" + labels + "}}}"))
                .isInstanceOf(InvalidSpecException.class)
                .message()
                .hasSizeLessThan(32_768);
    }

    @Test
    void preservesTemplateLabelsAndAnnotations() {
        ServiceSpec spec = SpecFixtures.createService(
                        "podTemplate: {metadata: {name: x, labels: {a: b}, annotations: {ecslike.io/restarted-at: now}}}")
                .getSpec();

        var metadata = PodTemplateRenderer.renderTemplate(Revision.of(spec), Duration.ZERO)
                .getMetadata();

        assertThat(metadata.getName()).isNull();
        assertThat(metadata.getLabels()).isEqualTo(Map.of("a", "b"));
        assertThat(metadata.getAnnotations()).isEqualTo(Map.of("ecslike.io/restarted-at", "now"));
    }

    @Test
    void containerRequestsSumToTaskCpuAndMemory() {
        Random random = new Random(1);
        for (int iteration = 0; iteration < 100; iteration++) {
            int cpuUnits = 1024 + random.nextInt(4096);
            int memoryMiB = 1024 + random.nextInt(4096);
            String containers = IntStream.rangeClosed(0, random.nextInt(5))
                    .mapToObj(i -> "{name: c%d, image: i, cpu: %d, memoryReservation: %d}"
                            .formatted(i, random.nextInt(3) * random.nextInt(100), 1 + random.nextInt(200)))
                    .collect(joining(", "));
            String task = "taskDefinition: {cpu: %d, memory: %d, containerDefinitions: [%s]}"
                    .formatted(cpuUnits, memoryMiB, containers);

            PodSpec pod = PodTemplateRenderer.renderTemplate(
                            Revision.of(SpecFixtures.createService(task).getSpec()), Duration.ZERO)
                    .getSpec();

            var requests = PodRequirementsConverter.of("default", Map.of(), pod, VolumeLookup.NONE)
                    .requests();
            assertThat(requests.milliCpu()).as(task).isEqualTo(cpuUnits * 1000L / 1024);
            assertThat(requests.memoryBytes()).as(task).isEqualTo((long) memoryMiB << 20);
        }
    }

    private static List<String> listInvalidFields(String spec) {
        return assertThrows(InvalidSpecException.class, () -> SpecFixtures.resolveRules(spec)).getErrors().stream()
                .map(InvalidSpecException.FieldError::field)
                .toList();
    }
}
