package io.ecslike.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class CliTest {
    private static final String MARKET =
            "{apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: %s}, spec: {ec2: {region: eu-west-1}}}";

    @TempDir
    Path tempDirectory;

    @Test
    void helpAndCompletionListCommands() {
        assertThat(CliResult.of().out())
                .contains("import", "validate", "operator")
                .doesNotContain("\u001b");
        assertThat(CliResult.of("import", "--help").out()).contains("--autoscaled");
        assertThat(CliResult.of("completion", "zsh").out()).contains("_picocli_ecslike_validate", "--strict");
    }

    @ParameterizedTest
    @CsvSource({
        "improt,Did you mean import?",
        "validate,specify the input with -f",
        "validate -f none.yaml,none.yaml: cannot be read: no such file",
        "import -o xml,'xml'"
    })
    void usageErrorsAreReported(String commandLine, String expectedMessage) {
        CliResult result = CliResult.of(commandLine.split(" "));
        assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(result.err()).contains(expectedMessage).doesNotContain("Exception");
    }

    @Test
    void directoryInputSkipsHiddenAndDuplicateFiles() throws IOException {
        for (String name : List.of("a.yaml", "b.txt", ".c.yaml", "inner/d.yml", ".git/e.yaml")) {
            Files.createDirectories(tempDirectory.resolve(name).getParent());
            Files.writeString(tempDirectory.resolve(name), MARKET.formatted(name.replaceAll("\\W", "")));
        }
        assertThat(CliResult.of(
                                "validate",
                                "-f",
                                tempDirectory.toString(),
                                "-f",
                                tempDirectory.resolve("a.yaml").toString())
                        .out())
                .startsWith("1 resource checked");
        assertThat(CliResult.of("validate", "-R", "-f", tempDirectory.toString())
                        .out())
                .startsWith("2 resources checked");
    }

    @Test
    void terminalEscapesControlCharacters() {
        var out = new ByteArrayOutputStream();
        new Terminal(InputStream.nullInputStream(), out, out, true, true)
                .printLine(Terminal.Style.RED.of("a\u001b[2J"), "b\nc\u202e");
        assertThat(out.toString(StandardCharsets.UTF_8)).isEqualTo("\u001b[31ma\\u001b[2J\u001b[0mb\\nc\\u202e\n");
    }

    @Test
    void unknownContextDoesNotFallBackToCurrentContext() throws IOException {
        String kubeconfig =
                Files.writeString(tempDirectory.resolve("config"), """
                clusters: [{name: a, cluster: {server: "http://127.0.0.1:1"}}, {name: b, cluster: {server: "http://127.0.0.1:2"}}]
                contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b, namespace: team}}]
                current-context: a
                """).toString();
        ClusterOptions knownContextOptions =
                CommandLine.populateCommand(new ClusterOptions(), "--kubeconfig", kubeconfig, "--context", "b");
        assertThat(knownContextOptions.getNamespace()).isEqualTo("team");
        assertThat(knownContextOptions.getClient().getMasterUrl()).hasPort(2);
        knownContextOptions.closeClient();

        ClusterOptions unknownContextOptions =
                CommandLine.populateCommand(new ClusterOptions(), "--kubeconfig", kubeconfig, "--context", "c");
        assertThatThrownBy(unknownContextOptions::getClient).hasMessage("the kubeconfig has no context named c");
    }
}
