package io.ecslike.cli.rollout;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.ServiceNameParameter;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.model.MetadataKeys;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "restart",
        description = "Replace all of a service's tasks, within its minimumHealthyPercent and maximumPercent.")
final class RolloutRestartCommand extends Subcommand {
    @Mixin
    private ServiceNameParameter nameParameter = new ServiceNameParameter();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    protected int runCommand(Terminal terminal) {
        String serviceName = nameParameter.getName();
        var service = cluster.getClient()
                .resources(EcsLikeService.class)
                .inNamespace(cluster.getNamespace())
                .withName(serviceName);
        if (service.get() == null) throw RolloutCommand.createNotFoundException(cluster.getNamespace(), serviceName);
        // Uses sub-second precision, unlike kubectl, so that two restarts within one second have different values.
        ObjectNode patch = JsonNodeFactory.instance.objectNode();
        patch.withObject("/spec/podTemplate/metadata/annotations")
                .put(MetadataKeys.RESTARTED_AT, Instant.now().toString());
        service.patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString());
        terminal.printLine(cluster.getNamespace(), "/", serviceName, " restarted");
        return ExitCode.OK;
    }
}
