package io.ecslike.sandbox;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The exit code and output of a command. */
public record ProcessResult(int exitCode, String stdout, String stderr) {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    /** Runs a command to completion. Redirects to files, because a full pipe would block the process. */
    public static ProcessResult runCommand(ProcessBuilder command, String input) {
        return Unchecked.call(() -> {
            Path stdinFile = Files.writeString(Files.createTempFile("ecslike", ".in"), input);
            Path stdoutFile = Files.createTempFile("ecslike", ".out");
            Path stderrFile = Files.createTempFile("ecslike", ".err");
            Process process = null;
            try {
                process = command.redirectInput(stdinFile.toFile())
                        .redirectOutput(stdoutFile.toFile())
                        .redirectError(stderrFile.toFile())
                        .start();
                if (!process.waitFor(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                    throw new AssertionError(command.command() + " timed out after " + TIMEOUT.toSeconds() + " s:\n"
                            + Files.readString(stderrFile));
                }
                return new ProcessResult(
                        process.exitValue(), Files.readString(stdoutFile), Files.readString(stderrFile));
            } finally {
                if (process != null) process.destroyForcibly();
                for (Path file : List.of(stdinFile, stdoutFile, stderrFile)) Files.delete(file);
            }
        });
    }

    /** Skips a test that needs a program which only {@code .ci/run} installs. */
    public static void assumeInstalled(String program) {
        assumeTrue(
                runCommand(new ProcessBuilder("sh", "-c", "command -v " + program), "").exitCode == 0,
                program + " is not installed");
    }

    /** Fails unless the exit code is 0, and returns stdout. */
    public String assertSuccess() {
        if (exitCode != 0) throw new AssertionError("exit code " + exitCode + "\n" + stdout + stderr);
        return stdout;
    }
}
