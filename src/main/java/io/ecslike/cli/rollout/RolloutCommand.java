package io.ecslike.cli.rollout;

import io.ecslike.documents.InputException;
import picocli.CommandLine.Command;

@Command(
        name = "rollout",
        description = "Wait for a service's deployment, or force a new one.",
        subcommands = {RolloutStatusCommand.class, RolloutRestartCommand.class})
public final class RolloutCommand {
    static InputException createNotFoundException(String namespace, String name) {
        return new InputException("namespace " + namespace + " has no service named " + name);
    }
}
