package io.ecslike.cli.command;

import io.ecslike.documents.InputException;
import io.ecslike.model.KubernetesNames;
import picocli.CommandLine.Parameters;

/** The positional service name, optionally prefixed with its kind as kubectl prints it. */
public final class ServiceNameParameter {
    @Parameters(paramLabel = "SERVICE", description = "The service's name, or ecs/NAME.")
    private String argument = "";

    public String getName() {
        String name = argument.replaceFirst("(?i)^(ecs|ecslikeservices?)(\\.ecslike\\.io)?/", "");
        if (!KubernetesNames.isDnsSubdomain(name)) {
            throw new InputException("\"" + argument + "\" is not a valid service name; specify the namespace with -n");
        }
        return name;
    }
}
