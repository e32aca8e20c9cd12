package io.ecslike.cli;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.sandbox.ProcessResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged program through its launcher. */
class LauncherIT {
    private static final Path LAUNCHER = Path.of("bin/ecslike").toAbsolutePath();

    @TempDir
    Path tempDirectory;

    @TempDir
    static Path cacheDirectory;

    @Test
    void runsAsKubectlPluginFromAnyDirectory() throws IOException {
        Path plugin = Files.createSymbolicLink(tempDirectory.resolve("kubectl-ecslike"), LAUNCHER);
        Files.copy(EcsFixtures.DIRECTORY.resolve("terraform-state.json"), tempDirectory.resolve("my state.json"));
        ProcessResult result = runProcess(plugin, "", "import", "my state.json");
        assertThat(result.assertSuccess())
                .isEqualTo(EcsFixtures.runImport("terraform-state.json").out());
        assertThat(result.stderr()).doesNotContain("\u001b", "WARN");
    }

    @Test
    void archiveRunsOutsideCheckout() throws IOException {
        List<Path> archives = new ArrayList<>();
        try (var matchingFiles = Files.newDirectoryStream(Path.of("target").toAbsolutePath(), "ecslike-*-cli.tar.gz")) {
            matchingFiles.forEach(archives::add);
        }
        assumeFalse(archives.isEmpty(), "requires -Parchive, which scripts/test sets");
        runProcess(Path.of("tar"), "", "-xzf", archives.getFirst().toString(), "--strip-components=1")
                .assertSuccess();

        ProcessResult result = runProcess(
                tempDirectory.resolve("bin/ecslike"), Files.readString(Path.of("examples/spot.yaml")), "validate", "-");

        assertThat(result.assertSuccess()).contains("0 errors");
        assertUsesOperatorArgfile(tempDirectory.resolve("bin/kubectl-ecslike"));
    }

    @Test
    void operatorUsesArgfile() {
        assertUsesOperatorArgfile(LAUNCHER);
    }

    @Test
    void checkoutIsBuiltOnlyIfStale() throws IOException {
        Path checkout = tempDirectory.resolve("my checkout");
        Path launcher = writeScript(checkout.resolve("bin/ecslike"), Files.readString(LAUNCHER));
        Path pom = Files.createFile(checkout.resolve("pom.xml"));
        Files.createDirectories(checkout.resolve("src/main"));
        Path jar =
                Files.createDirectories(checkout.resolve("target/quarkus-app")).resolve("quarkus-run.jar");
        writeScript(checkout.resolve("src/assembly/bin/ecslike"), "#!/bin/sh\necho \"$ECSLIKE_JAR\" \"$@\"\n");
        Path maven = writeScript(tempDirectory.resolve("stubs/mvn"), "#!/bin/sh\necho mvn was called\n");
        var environment = Map.of("ECSLIKE_NO_BUILD", "0", "PATH", maven.getParent() + ":" + System.getenv("PATH"));

        assertThat(runProcess(launcher, "", "map").stderr()).contains("quarkus-run.jar is missing");
        assertThat(runProcess(environment, launcher, "", "map").stderr()).contains("mvn was called");
        assertThat(runProcess(environment, launcher, "", "map"))
                .isEqualTo(new ProcessResult(0, jar.toRealPath() + " map\n", ""));

        Files.setLastModifiedTime(pom, FileTime.from(Instant.now().plusSeconds(60)));
        assertThat(runProcess(launcher, "", "map").stderr()).isEmpty();
        assertThat(runProcess(environment, launcher, "", "map").stderr()).contains("mvn was called");
    }

    @Test
    void smallHeapStreamsLongListAndRejectsOversizedDocument() {
        String pod = "- {kind: Pod, metadata: {name: a, labels: {a: b, c: d}}, spec: {containers: [{name: a, image: "
                + "i".repeat(300) + "}]}}\n";
        String market =
                "- {apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: a}, spec: {ec2: {region: a}}}\n";
        assertThat(runProcess(LAUNCHER, "items:\n" + pod.repeat(50_000) + market, "validate", "-")
                        .assertSuccess())
                .contains("50000 of other kinds");

        ProcessResult oversizedResult = runProcess(
                LAUNCHER,
                IntStream.range(0, 400_000).mapToObj(i -> "k" + i + ": v\n").collect(joining()),
                "validate",
                "-");
        assertThat(oversizedResult.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
        assertThat(oversizedResult.stderr()).contains("exceeds the limit");
    }

    @Test
    void subsequentRunUsesAotCache() throws IOException {
        ProcessResult firstResult = runProcess(LAUNCHER, "", "--version");

        await("the AOT cache is used")
                .until(() -> runProcess(Map.of("JAVA_OPTS", "-Xlog:class+load"), LAUNCHER, "", "--version")
                        .assertSuccess()
                        .contains("io.ecslike.cli.Cli source: shared objects file"));

        assertThat(runProcess(LAUNCHER, "", "--version")).isEqualTo(firstResult);
    }

    @Test
    void networkCommandPrintsNoJvmWarnings() throws IOException {
        Path kubeconfig = Files.writeString(tempDirectory.resolve("kubeconfig"), """
                clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]
                contexts: [{name: a, context: {cluster: a}}]
                current-context: a
                """);

        ProcessResult result = runProcess(Map.of("KUBECONFIG", kubeconfig.toString()), LAUNCHER, "", "map");

        assertThat(result.stderr().lines()).singleElement().asString().startsWith("error: cannot reach the cluster");
    }

    @Test
    void unsupportedJavaVersionIsReported() throws IOException {
        writeScript(tempDirectory.resolve("bin/java"), "#!/bin/sh\necho openjdk 21.0.4 2024-07-16\n");

        for (String command : List.of("operator", "--version")) {
            ProcessResult result = runProcess(Map.of("JAVA_HOME", tempDirectory.toString()), LAUNCHER, "", command);

            assertThat(result.exitCode()).isEqualTo(ExitCode.INVALID_INPUT);
            assertThat(result.stderr()).contains("Java 25 or later is required");
        }
    }

    /** {@code --version} makes the JVM exit before it starts the operator. */
    private void assertUsesOperatorArgfile(Path launcher) {
        var environment = Map.of("JAVA_OPTS", "-XX:+PrintCommandLineFlags --version");
        assertThat(runProcess(environment, launcher, "", "operator").assertSuccess())
                .contains("-XX:+UseSerialGC", "-XX:+UseCompactObjectHeaders", "-XX:MetaspaceSize=");
    }

    private static Path writeScript(Path path, String content) throws IOException {
        Files.createDirectories(path.getParent());
        return Files.setPosixFilePermissions(
                Files.writeString(path, content), PosixFilePermissions.fromString("rwx------"));
    }

    private ProcessResult runProcess(Path program, String input, String... arguments) {
        return runProcess(Map.of("JAVA_OPTS", "-Xmx64m"), program, input, arguments);
    }

    private ProcessResult runProcess(Map<String, String> environment, Path program, String input, String... arguments) {
        var command = new ProcessBuilder(Stream.concat(Stream.of(program.toString()), Stream.of(arguments))
                        .toList())
                .directory(tempDirectory.toFile());
        command.environment().putAll(Map.of("ECSLIKE_CACHE", cacheDirectory.toString(), "ECSLIKE_NO_BUILD", "1"));
        command.environment().putAll(environment);
        return ProcessResult.runCommand(command, input);
    }
}
