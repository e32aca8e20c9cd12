package io.ecslike.cli.command;

import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that writes to the terminal. It reports invalid input by throwing an {@link InputException}. */
@SuppressWarnings("NullAway.Init")
public // picocli sets the fields
abstract class Subcommand implements Callable<Integer> {
    /** The root command, which supplies the terminal to its subcommands. */
    public interface Root {
        Terminal getTerminal();
    }

    @Spec
    private CommandSpec spec;

    /** Runs the command and returns an {@link ExitCode}. */
    protected abstract int runCommand(Terminal terminal) throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        Terminal terminal = ((Root) spec.root().userObject()).getTerminal();
        try {
            return runCommand(terminal);
        } finally {
            terminal.clearProgress();
            for (CommandSpec mixin : spec.mixins().values()) {
                if (mixin.userObject() instanceof ClusterOptions cluster) {
                    cluster.closeClient();
                }
            }
        }
    }
}
