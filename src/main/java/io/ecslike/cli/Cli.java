package io.ecslike.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.ecslike.cli.backtest.BacktestCommand;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.explain.ExplainCommand;
import io.ecslike.cli.importer.ImportCommand;
import io.ecslike.cli.manifest.ValidateCommand;
import io.ecslike.cli.map.MapCommand;
import io.ecslike.cli.plan.PlanCommand;
import io.ecslike.cli.rollout.RolloutCommand;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import io.ecslike.reconcile.ApiException;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.io.UncheckedIOException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The root command. Declares the subcommands and maps their exceptions to messages and exit codes. */
@Command(
        name = "ecslike",
        description = "Amazon ECS's task placement for Kubernetes.",
        mixinStandardHelpOptions = true,
        versionProvider = Cli.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100,
        subcommands = {
            ImportCommand.class,
            ValidateCommand.class,
            BacktestCommand.class,
            PlanCommand.class,
            ExplainCommand.class,
            MapCommand.class,
            RolloutCommand.class,
            OperatorCommand.class,
            CompletionCommand.class,
        })
public final class Cli implements Subcommand.Root {
    public static final String INTERNAL_ERROR_PREFIX = "internal error in ecslike: ";

    private final Terminal terminal;

    private Cli(Terminal terminal) {
        this.terminal = terminal;
    }

    /** Runs one command in this process and returns its {@link ExitCode}. */
    public static int runCommand(Terminal terminal, String... arguments) {
        var cli = new Cli(terminal);
        try {
            return new CommandLine(cli)
                    .setOut(terminal.getOutputWriter())
                    .setColorScheme(Help.defaultColorScheme(terminal.isOutputTerminal() ? Help.Ansi.ON : Help.Ansi.OFF))
                    .setExpandAtFiles(false)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .setParameterExceptionHandler((e, rawArguments) -> cli.handleUsageError(e))
                    .setExecutionExceptionHandler((e, command, parseResult) -> cli.handleExecutionError(e))
                    .execute(arguments.length == 0 ? new String[] {"--help"} : arguments);
        } catch (OutOfMemoryError _) {
            terminal.printError("out of memory; increase the heap size with JAVA_OPTS=-Xmx2g");
            return ExitCode.INVALID_INPUT;
        } catch (StackOverflowError _) {
            terminal.printError("the input is nested too deeply");
            return ExitCode.INVALID_INPUT;
        }
    }

    @Override
    public Terminal getTerminal() {
        return terminal;
    }

    private int handleUsageError(ParameterException e) {
        terminal.printError(requireNonNullElse(e.getMessage(), "invalid arguments"));
        if (e instanceof UnmatchedArgumentException unmatched
                && !unmatched.getSuggestions().isEmpty()) {
            terminal.printToStderr("Did you mean ", unmatched.getSuggestions().getFirst(), "?");
        }
        terminal.printToStderr("See '", e.getCommandLine().getCommandSpec().qualifiedName(), " --help'.");
        return ExitCode.INVALID_INPUT;
    }

    private int handleExecutionError(Exception e) {
        switch (e) {
            case InputException inputError -> inputError.getMessages().forEach(terminal::printError);
            case ApiException apiError -> terminal.printError(apiError.getMessage());
            case KubernetesClientException apiError
            when apiError.getStatus() != null ->
                terminal.printError("the API server returned an error: "
                        + apiError.getStatus().getMessage());
            case KubernetesClientException apiError
            when apiError.getCode() > 0 -> terminal.printError(String.valueOf(apiError.getMessage()));
            case KubernetesClientException _ ->
                terminal.printError("cannot reach the cluster: "
                        + Throwables.getRootCause(e).getMessage());
            case IOException _, UncheckedIOException _ -> terminal.printError(Throwables.getRootCause(e));
            default -> terminal.printError(INTERNAL_ERROR_PREFIX + e);
        }
        return ExitCode.INVALID_INPUT;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "ecslike " + requireNonNullElse(Cli.class.getPackage().getImplementationVersion(), "(not packaged)")
            };
        }
    }
}
