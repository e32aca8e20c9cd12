package io.ecslike.cli.importer;

import static io.ecslike.cli.EcsFixtures.runImport;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.CliResult;
import io.ecslike.cli.EcsFixtures;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.documents.DocumentReader;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportCommandTest {
    private static final String TASK_DEFINITION =
            "{family: app, containerDefinitions: [{name: app, image: 'app:1', memory: 64}]}\n---\n";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "create-service.json register-task-definition.json describe-target-groups.json",
                "describe-target-groups.json describe-task-definition.json -f describe-services.json",
                "cloudformation.yaml -p Targets=arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/shop/0a1b2c",
                "terraform-state.json",
                "terraform-state.json -o json"
            })
    void allInputFormatsProduceSameResources(String commandLine) {
        CliResult result = runImport(commandLine);
        assertThat(result.parseDocuments()).as(result.err()).isEqualTo(EcsFixtures.readDocuments("shop.expected.yaml"));
        assertThat(result.err())
                .contains(
                        "the Secret shop-web with the key DB_PASSWORD, from /shop/db-password",
                        "trust policy of arn:aws:iam::111122223333:role/shop");
        assertThat(CliResult.withInput(result.out(), "validate", "--strict", "-f", "-")
                        .exitCode())
                .isZero();
    }

    @Test
    void taskDefinitionWithoutServiceHasDesiredCountOne() {
        JsonNode service =
                runImport("terraform-containers.json -n team").parseDocuments().getFirst();
        assertJsonAt(service, "/metadata", "{name: web, namespace: team}");
        assertJsonAt(service, "/spec/desiredCount", "1");
    }

    @Test
    void autoscaledServiceOmitsDesiredCount() {
        CliResult result = runImport("terraform-state.json --autoscaled");
        assertThat(result.parseDocuments().getFirst().path("spec").has("desiredCount"))
                .isFalse();
        assertThat(result.err()).contains("HorizontalPodAutoscaler", "ECS had 3");
    }

    @Test
    void resolvesReferencesInTerraformPlan() {
        CliResult result = runImport("terraform-plan.json");
        JsonNode shopService = result.parseDocuments().getFirst();
        assertJsonAt(shopService, "/spec/taskDefinition/containerDefinitions/0/image", "'worker:1'");
        assertJsonAt(shopService, "/spec/taskDefinition/volumes", "[{name: logs, host: {sourcePath: /var/log}}]");
        assertJsonAt(shopService, "/spec/podTemplate/spec/containers/0/readinessProbe/httpGet/path", "/up");
        assertThat(listResourceNames(result))
                .containsExactly("EcsLikeService/shop", "ServiceAccount/shop", "Service/shop", "EcsLikeService/api");
        assertThat(result.err())
                .contains("${aws_iam_role.worker.arn} is unresolved", "to replace ${aws_lb_target_group.shop.arn}");
    }

    @Test
    void reportsUnresolvedStackValuesAndAcceptsParameters() {
        CliResult result = runImport("cdk.json -p AWS::Region=eu-west-1");
        JsonNode service = result.parseDocuments().getFirst();
        assertJsonAt(service, "/metadata/name", "orders-service");
        assertJsonAt(
                service,
                "/spec/taskDefinition/containerDefinitions/0/image",
                "'${AWS::AccountId}.dkr.ecr.eu-west-1.${AWS::URLSuffix}/assets:9f2c'");
        assertJsonAt(service, "/spec/podTemplate/metadata/annotations", "{Team_Name: Orders}");
        assertThat(result.err())
                .contains(
                        "Image: ${AWS::AccountId} is unresolved", "${AWS::URLSuffix} is unresolved", "AWS::IAM::Role");
        assertThat(runImport("cdk.json -p Regoin=x").err()).contains("uses the parameter Regoin");
    }

    @Test
    void evaluatesConditionsFromParameters() {
        assertThat(runImport("cloudformation.yaml").err())
                .contains("Resources.Debugger: its condition IsTest is false", "Parameters.Stage: its default is used");
        CliResult result = runImport("cloudformation.yaml -p Stage=test");
        assertThat(listResourceNames(result)).contains("EcsLikeService/shop", "EcsLikeService/debugger");
        assertJsonAt(result.parseDocuments().getFirst(), "/spec/desiredCount", "1");
        assertJsonAt(
                result.parseDocuments().getFirst(),
                "/spec/taskDefinition/containerDefinitions/0/environment/1/name",
                "DEBUG");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            /metadata/name | billing-api
            /spec/desiredCount | 4
            /spec/spot | {enabled: true, onDemandBase: 2, onDemandPercentage: 25}
            /spec/taskDefinition/cpu | 1 vCPU
            /spec/taskDefinition/volumes/0 | {name: host-logs, host: {sourcePath: /var/log}}
            /spec/taskDefinition/containerDefinitions/0/user | '1000:0'
            /spec/taskDefinition/containerDefinitions/0/stopTimeout | 130
            /spec/taskDefinition/containerDefinitions/0/dependsOn/0 | {containerName: migrate-db, condition: SUCCESS}
            /spec/taskDefinition/containerDefinitions/0/environment | [{name: PORT, value: '8080'}, {name: EMPTY, value: ''}]
            /spec/taskDefinition/containerDefinitions/0/portMappings | [{containerPort: 8080, hostPort: 80, name: app-8080-tcp-ht}, {containerPort: 8125, protocol: udp}]
            /spec/taskDefinition/containerDefinitions/1/mountPoints/0 | {sourceVolume: host-logs, containerPath: /logs, readOnly: true}
            /spec/podTemplate/spec/hostAliases | [{ip: 127.0.0.1, hostnames: [redis]}, {ip: 10.0.0.9, hostnames: [ledger.internal]}]
            /spec/podTemplate/spec/dnsConfig | {nameservers: [10.0.0.2], searches: [internal]}
            /spec/podTemplate/spec/volumes/0 | {name: uploads, persistentVolumeClaim: {claimName: billing-api-uploads}}
            /spec/podTemplate/spec/volumes/1/ephemeral/volumeClaimTemplate/spec/resources/requests | {storage: 10Gi}
            /spec/podTemplate/spec/volumes/2 | {name: app-dev-shm, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
            /spec/podTemplate/spec/containers/0/securityContext | {runAsNonRoot: true}
            /spec/podTemplate/spec/containers/1/securityContext | {capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}, allowPrivilegeEscalation: false}
            """)
    void convertsEachField(String pointer, String expected) {
        CliResult result = runImport("every-field.yaml");
        assertThat(result.exitCode()).as(result.err()).isZero();
        assertJsonAt(result.parseDocuments().getFirst(), pointer, expected);
    }

    @Test
    void reportsEveryDroppedField() {
        assertThat(runImport("every-field.yaml")
                        .err()
                        .lines()
                        .filter(line -> line.startsWith("dropped: "))
                        .map(line -> line.split(": ")[2]))
                .containsExactlyInAnyOrder(
                        "serviceConnectConfiguration.services[0].clientAliases[0].dnsName",
                        "volumes[3].dockerVolumeConfiguration.driver",
                        "containerDefinitions[0].portMappings[2]",
                        "containerDefinitions[0].environment[2]",
                        "containerDefinitions[0].dockerLabels.bad key!",
                        "containerDefinitions[0].ulimits",
                        "containerDefinitions[0].linuxParameters.tmpfs[0].mountOptions",
                        "containerDefinitions[0].linuxParameters.swappiness",
                        "containerDefinitions[1].user",
                        "containerDefinitions[2].fieldOfTheFuture");
    }

    @Test
    void daemonServiceDropsReplicaOnlyFields() {
        CliResult result = importFromStdin(
                TASK_DEFINITION
                        + "{serviceName: agent, schedulingStrategy: DAEMON, desiredCount: 9, deploymentConfiguration: {maximumPercent: 200, minimumHealthyPercent: 50}}");
        assertThat(result.parseDocuments().getFirst().path("spec").fieldNames())
                .toIterable()
                .containsExactly("schedulingStrategy", "taskDefinition", "deploymentConfiguration");
        assertJsonAt(
                result.parseDocuments().getFirst(), "/spec/deploymentConfiguration", "{minimumHealthyPercent: 50}");
    }

    @Test
    void instanceTargetGroupUsesNodePortService() {
        List<JsonNode> resources = importFromStdin(
                        TASK_DEFINITION
                                + "{serviceName: a, loadBalancers: [{targetGroupArn: 'arn:x', containerName: app, containerPort: 80}]}")
                .parseDocuments();
        assertJsonAt(
                resources.getFirst(), "/spec/podTemplate/spec/containers/0/readinessProbe", "{tcpSocket: {port: 80}}");
        assertJsonAt(resources.get(1), "/spec/type", "NodePort");
        assertJsonAt(resources.get(2), "/spec/targetType", "instance");
    }

    @Test
    void serviceUsesReferencedRevision() {
        String revisionTemplate =
                "{family: app, revision: %d, containerDefinitions: [{name: app, image: v%<d, memory: 64}]}\n---\n";
        CliResult result = importFromStdin(
                revisionTemplate.formatted(1) + revisionTemplate.formatted(2) + revisionTemplate.formatted(3)
                        + "{serviceName: a_b, taskDefinition: 'app:2'}\n---\n{serviceName: A-B, taskDefinition: app}");
        assertThat(listResourceNames(result)).containsExactly("EcsLikeService/a-b", "EcsLikeService/a-b-2");
        assertThat(result.parseDocuments())
                .map(resource -> resource.findValue("image").asText())
                .containsExactly("v2", "v3");
    }

    @Test
    void numericPlaceholderIsReportedAndOmitted() {
        CliResult result = importFromStdin("[{name: app, image: '<IMAGE>', memory: 64, cpu: '{{ cpu }}'}]");
        assertJsonAt(
                result.parseDocuments().getFirst(),
                "/spec/taskDefinition/containerDefinitions",
                "[{name: app, image: <IMAGE>, memory: 64}]");
        assertThat(result.err()).contains("<IMAGE> is unresolved", "cpu: its value is unknown (unresolved: {{ cpu }})");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {serviceName: a, taskDefinition: 'other:3'} | <stdin>:3: taskDefinition: other:3 is not in the input
            {serviceName: a, desiredCount: many} | <stdin>:3: desiredCount: must be an integer, not many
            {serviceName: a, desiredCount: 20000} | <stdin>:3: desiredCount: must be at most 10000
            {serviceName: a, placementConstraints: [{type: memberOf, expression: 'a = b'}]} | <stdin>:3: placementConstraints[0].expression:
            {serviceName: a, loadBalancers: [{containerName: b, containerPort: 1}]} | has no container named b
            {family: b, containerDefinitions: [{name: b}]} | <stdin>:3: containerDefinitions[0].image: is required
            {family: b, containerDefinitions: {name: b}} | containerDefinitions: must be a list
            """)
    void invalidInputReportsErrorAndWritesNoOutput(String secondDocument, String expectedMessage) {
        CliResult result = importFromStdin(TASK_DEFINITION + secondDocument);
        assertThat(result.err()).contains(expectedMessage);
        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.out()).isEmpty();
    }

    @Test
    void acceptsUnquotedPlaceholdersInTerraformTemplate() {
        CliResult result = importFromStdin("""
        [{"name": "app", "image": ${jsonencode("a")}, "cpu": ${cpu}, "memory": 64, "environment": {{ env }},
          "command": ["echo \\"${HOME}\\""], "portMappings": [{"containerPort": ${port}}]}]
        """);
        assertJsonAt(
                result.parseDocuments().getFirst(),
                "/spec/taskDefinition/containerDefinitions",
                "[{name: app, image: '${jsonencode(\"a\")}', memory: 64, command: ['echo \"${HOME}\"']}]");
        assertThat(result.err())
                .contains(
                        "1: [0].cpu: its value is unknown (unresolved: ${cpu})",
                        "{{ env }}",
                        "<stdin>:2: [0].portMappings[0]",
                        "${port}");
        assertThat(CliResult.withInput("{\"a\": ${b}}", "validate", "-").err()).contains("not valid JSON");
    }

    @Test
    void limitsIntrinsicFunctionOutputSize() {
        String nested = "x";
        for (int i = 0; i < 20; i++) {
            nested = "!Sub ['" + "${a}".repeat(10) + "', {a: " + nested + "}]";
        }
        assertThat(importFromStdin("Resources: {T: {Type: 'AWS::ECS::TaskDefinition', Properties: {Family: " + nested
                                + "}}}")
                        .err())
                .contains("exceeds the limit of 4 MiB");
    }

    private static CliResult importFromStdin(String input) {
        return CliResult.withInput(input, "import", "-");
    }

    private static List<String> listResourceNames(CliResult result) {
        return result.parseDocuments().stream()
                .map(resource -> resource.path("kind").asText() + "/"
                        + resource.at("/metadata/name").asText())
                .toList();
    }

    private static void assertJsonAt(JsonNode resource, String pointer, String expected) {
        assertThat(resource.at(pointer))
                .isEqualTo(DocumentReader.parseDocuments("expected", expected)
                        .getFirst()
                        .getJson());
    }
}
