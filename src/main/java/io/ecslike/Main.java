package io.ecslike;

import io.ecslike.cli.Cli;
import io.ecslike.cli.terminal.Terminal;
import io.quarkus.runtime.annotations.QuarkusMain;

/** The entry point. CLI commands run before Quarkus starts, so only the operator incurs its startup time. */
@QuarkusMain
public final class Main {
    private Main() {}

    public static void main(String... arguments) {
        System.exit(Cli.runCommand(Terminal.fromSystemStreams(), arguments));
    }
}
