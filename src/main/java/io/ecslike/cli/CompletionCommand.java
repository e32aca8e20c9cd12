package io.ecslike.cli;

import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "completion", description = "Print the shell completion script: source <(ecslike completion bash)")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class CompletionCommand extends Subcommand {
    enum Shell {
        bash,
        zsh
    }

    @Spec
    private CommandSpec commandSpec;

    /** Validated but otherwise unused: the generated script detects the shell at run time. */
    @Parameters(arity = "0..1", paramLabel = "SHELL", description = "One of: ${COMPLETION-CANDIDATES}.")
    Shell shell = Shell.bash;

    @Override
    protected int runCommand(Terminal terminal) {
        terminal.printRaw(
                AutoComplete.bash(commandSpec.root().name(), commandSpec.root().commandLine()));
        return ExitCode.OK;
    }
}
