package io.ecslike.cli.plan;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.ecslike.api.EcsLikeService;
import io.ecslike.cli.command.ClusterOptions;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.snapshot.ClusterSnapshot;
import io.ecslike.cli.snapshot.SnapshotLoader;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.InputException;
import io.ecslike.model.NodeProperties;
import io.ecslike.validation.SpellingSuggester;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        description =
                "Show what applying the files would start and stop, and where. Works offline if the files contain Nodes. Does not modify the cluster.")
public final class PlanCommand extends Subcommand {
    /** The final state, as serialized by {@code -o}. */
    record PlanOutput(List<ServiceOutput> services) {}

    record ServiceOutput(String namespace, String name, Map<String, Integer> tasksByNode, int unplaced) {
        static ServiceOutput of(ServiceResult result) {
            return new ServiceOutput(
                    result.service().namespace(),
                    result.service().name(),
                    result.finalTasksByNode(),
                    result.unplacedCount());
        }
    }

    @Mixin
    private FileOptions files = new FileOptions();

    @Option(
            names = "--without-zone",
            paramLabel = "ZONE",
            split = ",",
            description = "Plan as if this zone's nodes were lost.")
    private List<String> lostZones = new ArrayList<>();

    @Option(names = "--without-node", paramLabel = "NODE", split = ",", description = "Plan as if this node were lost.")
    private List<String> lostNodes = new ArrayList<>();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Override
    protected int runCommand(Terminal terminal) {
        if (!files.hasPaths() && lostZones.isEmpty() && lostNodes.isEmpty()) {
            throw new InputException("specify what to plan with -f FILE, --without-zone ZONE or --without-node NODE");
        }
        ClusterSnapshot snapshot =
                SnapshotLoader.loadSnapshot(files, cluster, terminal).snapshot();
        SimulationResult simulationResult = SimulationResult.of(
                snapshot,
                resolveLostNodes(snapshot.getNodes()),
                changeCount -> terminal.showProgress("Planned " + changeCount + " starts and stops"));
        if (snapshot.isOffline()
                && snapshot.getObjectStore().listObjects(EcsLikeService.class).isEmpty()) {
            throw new InputException(
                    "the files contain no EcsLikeService; add yours, or the output of 'kubectl get ecs -A -o yaml'");
        }

        PlanPrinter printer = new PlanPrinter(simulationResult, terminal);
        output.printResult(
                terminal,
                new PlanOutput(simulationResult.serviceResults().stream()
                        .map(ServiceOutput::of)
                        .toList()),
                printer::printPlan);
        if (output.getFormat().isPresent()) printer.printNotesToStderr();
        return simulationResult.serviceResults().stream().anyMatch(ServiceResult::isUnsatisfied)
                ? ExitCode.UNSATISFIED
                : ExitCode.OK;
    }

    /** Rejects unknown zone and node names, because a misspelled name would produce a plan with no failures. */
    private Set<String> resolveLostNodes(Collection<NodeProperties> nodes) {
        requireKnownNames(
                "zone", lostZones, nodes.stream().map(NodeProperties::getZone).collect(toSet()));
        requireKnownNames(
                "node", lostNodes, nodes.stream().map(NodeProperties::name).collect(toSet()));
        return nodes.stream()
                .filter(node -> lostNodes.contains(node.name()) || lostZones.contains(node.getZone()))
                .map(NodeProperties::name)
                .collect(toCollection(TreeSet::new));
    }

    private static void requireKnownNames(String kind, List<String> names, Set<String> knownNames) {
        for (String name : names) {
            if (!knownNames.contains(name)) {
                throw new InputException("the cluster has no " + kind + " named " + name
                        + SpellingSuggester.formatSuggestion(name, new TreeSet<>(knownNames)));
            }
        }
    }
}
