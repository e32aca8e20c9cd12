package io.ecslike.sandbox;

import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackgroundProcessTest {
    @TempDir
    Path directory;

    /** Runs in a child JVM: starts a background process, prints its PID, and blocks. */
    public static void main(String[] arguments) throws InterruptedException {
        System.out.println(new BackgroundProcess(new ProcessBuilder("sleep", "600"), Path.of(arguments[0])).getPid());
        Thread.currentThread().join();
    }

    @Test
    void processExitsWhenParentJvmIsKilled() {
        String javaExecutable = ProcessHandle.current().info().command().orElseThrow();
        var jvm = startProcess(
                javaExecutable,
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName(),
                directory.resolve("sleep.log").toString());
        jvm.waitUntil(() -> !jvm.readLog().isEmpty());
        ProcessHandle sleepProcess =
                ProcessHandle.of(Long.parseLong(jvm.readLog().getFirst())).orElseThrow();
        await("the shell has executed sleep")
                .until(() -> sleepProcess.info().commandLine().orElse("").endsWith("/sleep 600"));

        jvm.kill();

        // A zombie process has no command.
        await("the sleep process exits")
                .until(() -> sleepProcess.info().command().isEmpty());
    }

    @Test
    void terminateAllowsGracefulShutdown() {
        var process = startProcess("sh", "-c", "trap 'sleep 0.2; exit 7' TERM; echo up; while :; do sleep 0.05; done");
        process.waitUntil(() -> process.readLog().contains("up"));

        assertThat(process.terminate()).isEqualTo(7);
    }

    @Test
    void startupFailureIncludesLog() {
        var process = startProcess("no-such-program");

        assertThatThrownBy(() -> process.waitUntil(() -> false))
                .hasMessageContainingAll("no-such-program", "not found");
    }

    private BackgroundProcess startProcess(String... command) {
        return new BackgroundProcess(new ProcessBuilder(command), directory.resolve("server.log"));
    }
}
