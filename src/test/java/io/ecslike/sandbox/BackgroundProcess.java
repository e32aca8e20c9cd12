package io.ecslike.sandbox;

import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A background process that logs to a file and is killed when this JVM exits. */
public final class BackgroundProcess {
    /**
     * Starts a watchdog that kills the process when its stdin pipe closes, then execs the program. The pipe closes on
     * any JVM exit, including SIGKILL, where a shutdown hook would not run.
     */
    private static final String WATCHDOG_SCRIPT =
            "exec 3<&0; (trap '' INT HUP TERM; read -r _ <&3; kill -9 $$) >/dev/null 2>&1 & exec \"$@\" </dev/null 3<&-";

    private static final int LOG_LINES_ON_FAILURE = 30;

    private final Process process;
    private final Path logFile;

    BackgroundProcess(ProcessBuilder processBuilder, Path logFile) {
        List<String> command = new ArrayList<>(List.of("sh", "-c", WATCHDOG_SCRIPT, "sandbox"));
        command.addAll(processBuilder.command());
        this.logFile = logFile;
        this.process = Unchecked.call(processBuilder
                .command(command)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(logFile.toFile()))::start);
    }

    public long getPid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public List<String> readLog() {
        return Unchecked.call(() -> Files.readAllLines(logFile));
    }

    /** Sends SIGKILL and waits for the process to exit. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, as a kubelet does to stop a pod. Returns the exit code. */
    public int terminate() {
        // Process.destroy would also close stdin, which makes the watchdog send SIGKILL.
        process.toHandle().destroy();
        AwaitilityDefaults.await("the process exits, see " + logFile).until(() -> !process.isAlive());
        return process.exitValue();
    }

    /** Sends SIGSTOP. */
    public void pause() {
        sendSignal("STOP");
    }

    public void resume() {
        sendSignal("CONT");
    }

    private void sendSignal(String signalName) {
        ProcessResult.runCommand(new ProcessBuilder("sh", "-c", "kill -" + signalName + " " + getPid()), "")
                .assertSuccess();
    }

    /** Waits until {@code condition} is true. Fails immediately, with the tail of the log, if the process exits. */
    void waitUntil(BooleanSupplier condition) {
        AwaitilityDefaults.await("the process is ready, see " + logFile).until(() -> {
            if (isAlive()) return condition.getAsBoolean();
            List<String> lines = readLog();
            throw new AssertionError("exit code %d; last lines of %s:%n%s"
                    .formatted(
                            process.exitValue(),
                            logFile,
                            String.join(
                                    "\n",
                                    lines.subList(Math.max(0, lines.size() - LOG_LINES_ON_FAILURE), lines.size()))));
        });
    }
}
