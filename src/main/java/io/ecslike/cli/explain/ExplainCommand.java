package io.ecslike.cli.explain;

import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.ServiceNameParameter;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.SnapshotLoader;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import io.ecslike.model.PodInfo;
import io.ecslike.validation.SpellingSuggester;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "explain",
        description =
                "Show why a service's tasks wait, where its next task would go and which would be stopped first, step by step.")
public final class ExplainCommand extends Subcommand {
    @Mixin
    private ServiceNameParameter nameParameter = new ServiceNameParameter();

    @Mixin
    private FileOptions files = new FileOptions();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    protected int runCommand(Terminal terminal) {
        String serviceName = nameParameter.getName();
        SnapshotLoader loader = SnapshotLoader.loadSnapshot(files, cluster, terminal);
        ClusterSnapshot snapshot = loader.snapshot();
        String key = PodInfo.buildKey(loader.namespace(), serviceName);
        EcsLikeService resource = snapshot.getObjectStore().findObject(EcsLikeService.class, key);
        if (resource == null) throw createNotFoundException(serviceName, loader);

        ExplainReport report = ExplainReport.of(snapshot, resource);
        output.printResult(
                terminal,
                report,
                () -> new ExplainPrinter(report, terminal)
                        .printReport(resource.getSpec().isDaemon()));
        return report.unplaced() > 0 ? ExitCode.UNSATISFIED : ExitCode.OK;
    }

    private static InputException createNotFoundException(String serviceName, SnapshotLoader loader) {
        List<ObjectMeta> serviceMetadata = loader.snapshot().getObjectStore().listObjects(EcsLikeService.class).stream()
                .map(EcsLikeService::getMetadata)
                .toList();
        String hint = serviceMetadata.stream()
                .filter(metadata -> metadata.getName().equals(serviceName))
                .map(metadata -> "; did you mean -n " + metadata.getNamespace() + "?")
                .findFirst()
                .orElseGet(() -> SpellingSuggester.formatSuggestion(
                        serviceName,
                        serviceMetadata.stream().map(ObjectMeta::getName).toList()));
        return new InputException("namespace " + loader.namespace() + " has no service named " + serviceName + hint);
    }
}
