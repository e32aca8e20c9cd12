package io.ecslike.cli.terminal;

/** Process exit codes. */
public final class ExitCode {
    public static final int OK = 0;

    /** The input is valid but the result is negative: a task cannot be placed, or a rollout has stalled. */
    public static final int UNSATISFIED = 1;

    public static final int INVALID_INPUT = 2;

    private ExitCode() {}
}
