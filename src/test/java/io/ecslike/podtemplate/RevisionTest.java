package io.ecslike.podtemplate;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.ecslike.convert.SpecFixtures;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Running tasks are labelled with these hashes. If a hash changes, an operator upgrade restarts every task, so fix the
 * code rather than the expected value.
 */
class RevisionTest {
    private static final String SPEC_WITH_ALL_FIELDS = """
            taskDefinition: {
              cpu: 1 vCPU, memory: 2048, networkMode: bridge, pidMode: task, ipcMode: host,
              volumes: [{name: v, host: {sourcePath: /v}}],
              runtimePlatform: {cpuArchitecture: ARM64, operatingSystemFamily: LINUX},
              containerDefinitions: [
                {APP, cpu: 0, memory: 512, memoryReservation: 256, resourceRequirements: [{type: GPU, value: 1}],
                 portMappings: [{containerPort: 53, hostPort: 53, protocol: udp, name: dns}], essential: true,
                 dependsOn: [{containerName: b, condition: START}], entryPoint: [sh], command: [-c, "é <&>"],
                 workingDirectory: /w, environment: [{name: A, value: ""}], stopTimeout: 0,
                 healthCheck: {command: [CMD, ok], interval: 5, timeout: 2, retries: 1, startPeriod: 0},
                 mountPoints: [{sourceVolume: v, containerPath: /v, readOnly: false}],
                 user: 0, privileged: false, readonlyRootFilesystem: true},
                {name: b, image: i}]},
            podTemplate: {metadata: {labels: {a: b}}, spec: {volumes: [{name: e, emptyDir: {}}]}}
            """;

    private static final String STORED_JSON = """
            {"podTemplate":{"metadata":{"labels":{"a":"b"}},"spec":{"volumes":[{"emptyDir":{},"name":"e"}]}},\
            "taskDefinition":{"containerDefinitions":[{"command":["-c","é <&>"],"cpu":0,\
            "dependsOn":[{"condition":"START","containerName":"b"}],"entryPoint":["sh"],\
            "environment":[{"name":"A","value":""}],"essential":true,\
            "healthCheck":{"command":["CMD","ok"],"interval":5,"retries":1,"startPeriod":0,"timeout":2},\
            "image":"i","memory":512,"memoryReservation":256,\
            "mountPoints":[{"containerPath":"/v","readOnly":false,"sourceVolume":"v"}],"name":"app",\
            "portMappings":[{"containerPort":53,"hostPort":53,"name":"dns","protocol":"udp"}],"privileged":false,\
            "readonlyRootFilesystem":true,"resourceRequirements":[{"type":"GPU","value":"1"}],"stopTimeout":0,\
            "user":"0","workingDirectory":"/w"},{"image":"i","name":"b"}],"cpu":"1 vCPU","ipcMode":"host",\
            "memory":"2048","networkMode":"bridge","pidMode":"task",\
            "runtimePlatform":{"cpuArchitecture":"ARM64","operatingSystemFamily":"LINUX"},\
            "volumes":[{"host":{"sourcePath":"/v"},"name":"v"}]}}""";

    private static Revision createRevision(String spec) {
        return Revision.of(SpecFixtures.createService(spec).getSpec());
    }

    @Test
    void hashesAreStable() {
        assertThat(createRevision("").getHash()).isEqualTo("gpb1urim55");
        assertThat(createRevision(SPEC_WITH_ALL_FIELDS).getHash()).isEqualTo("ijr19qs37h");
    }

    @Test
    void storedJsonIsStableAndRendersSamePod() throws IOException {
        Revision fromSpec = createRevision(SPEC_WITH_ALL_FIELDS);
        Revision stored = Revision.fromJson(new ObjectMapper().readTree(STORED_JSON));

        assertThat(fromSpec.toJson()).hasToString(STORED_JSON);
        assertThat(stored).isEqualTo(fromSpec);
        assertThat(PodTemplateRenderer.renderTemplate(stored, Duration.ZERO))
                .isEqualTo(PodTemplateRenderer.renderTemplate(fromSpec, Duration.ZERO));
    }

    @Test
    void revisionFromNewerReleaseKeepsUnknownFieldsAndRenders() throws IOException {
        Revision newerRevision =
                Revision.fromJson(new ObjectMapper().readTree(STORED_JSON.replace("\"pidMode\"", "\"newer\"")));

        assertThat(newerRevision.toJson().at("/taskDefinition/newer").asText()).isEqualTo("task");
        assertThat(PodTemplateRenderer.renderTemplate(newerRevision, Duration.ZERO)
                        .getSpec()
                        .getContainers())
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "desiredCount: 9, healthCheckGracePeriodSeconds: 5, minReadySeconds: 5, spot: {}",
                "placementStrategy: [{type: random}], placementConstraints: [{type: distinctInstance}]",
                "taskDefinition: {containerDefinitions: [{APP}], placementConstraints: [{type: memberOf, expression: a}]}",
                "taskDefinition: {volumes: [], containerDefinitions: [{image: i, name: app, environment: [], cpu: null}]}",
                "podTemplate: {metadata: {creationTimestamp: null, labels: {}}, spec: {containers: [], affinity: {}}}"
            })
    void nonTaskFieldsAndEmptyValuesDoNotChangeRevision(String spec) {
        assertThat(createRevision(spec)).isEqualTo(createRevision(""));
    }

    @Test
    void taskDefinitionAndTemplateChangesCreateNewRevision() {
        String antiAffinity = "podTemplate: {spec: {affinity: {podAntiAffinity: "
                + "{requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k, %s}]}}}}";

        assertThat(Stream.of(
                                "",
                                "taskDefinition: {containerDefinitions: [{name: app, image: j}]}",
                                "taskDefinition: {containerDefinitions: [{APP, command: [a, b]}]}",
                                "taskDefinition: {containerDefinitions: [{APP, command: [b, a]}]}",
                                "podTemplate: {metadata: {annotations: {ecslike.io/restarted-at: now}}}",
                                antiAffinity.formatted(""),
                                antiAffinity.formatted("labelSelector: {}"))
                        .map(RevisionTest::createRevision))
                .doesNotHaveDuplicates();
    }
}
