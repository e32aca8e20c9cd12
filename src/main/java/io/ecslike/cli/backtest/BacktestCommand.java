package io.ecslike.cli.backtest;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.InputFiles;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.manifest.ManifestBinder;
import io.ecslike.cli.manifest.ManifestValidator;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.convert.InvalidPolicyException;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.documents.InputFormat;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.spot.SpotRules;
import io.ecslike.validation.InvalidSpecException;
import io.fabric8.kubernetes.api.model.Namespace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "backtest",
        description = "Replay a spot price history against a service's spot block, and each of its types alone.")
public final class BacktestCommand extends Subcommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "SERVICE",
            description = "The service name; required if the files contain several services.")
    private @Nullable String serviceName;

    @Mixin
    private FileOptions files = new FileOptions();

    @Option(
            names = "--history",
            required = true,
            arity = "1..*",
            paramLabel = "FILE",
            description = "Output of 'aws ec2 describe-spot-price-history': files, directories, or -.")
    private List<Path> historyPaths = new ArrayList<>();

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "The service's namespace, which determines the policies that apply.")
    private @Nullable String namespace;

    @Option(
            names = "--zone",
            split = ",",
            paramLabel = "ZONE",
            description = "The zones to use; by default all in the history.")
    private Set<String> zones = new HashSet<>();

    @Option(
            names = "--product",
            paramLabel = "NAME",
            description = "The rows' ProductDescription; by default Linux/UNIX.")
    private String product = "Linux/UNIX";

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Override
    protected int runCommand(Terminal terminal) {
        Collection<Document> documents = readDocuments(terminal);
        Document service = selectService(documents);
        EffectiveRules rules = resolveRules(service, documents, terminal);
        SpotRules spot = rules.findEnabledSpotRules();
        if (spot == null || spot.types().isEmpty()) {
            throw new InputException(
                    service.locateField("spec.spot.instanceTypes"),
                    "no instance types to replay: enable spot and set instanceTypes in the service or in a policy");
        }
        Set<String> instanceTypes =
                spot.types().stream().map(SpotRules.InstanceTypeRule::name).collect(toSet());
        var history = new PriceHistory(
                pool -> instanceTypes.contains(pool.instanceType()) && (zones.isEmpty() || zones.contains(pool.zone())),
                product);
        InputFiles.of(historyPaths, false, terminal).forEachDocument(InputFormat.SPOT_PRICES, history::addPrices);

        BacktestReport report = Backtest.runScenarios(
                spot,
                new Backtest.MoveSettings(
                        rules.strategyRebalancing(), rules.moveBudget().minTaskAge()),
                history,
                terminal::showProgress);
        report.unpricedTypes().forEach(type -> terminal.printWarning("the history has no row for " + type));
        Sets.difference(zones, history.getZones())
                .forEach(zone -> terminal.printWarning("the history has no row for these types in " + zone));
        if (!rules.constraints().memberOf().isEmpty()) {
            terminal.printWarning(
                    "placement constraints are not replayed; remove the instance types that they exclude, and select zones with --zone");
        }
        output.printResult(
                terminal, report, () -> BacktestPrinter.renderLines(report).forEach(terminal::printLine));
        return ExitCode.OK;
    }

    /** Returns the ecslike resources and the namespaces. As with {@code kubectl apply}, an object's last definition wins. */
    private Collection<Document> readDocuments(Terminal terminal) {
        Map<List<String>, Document> documentsByKey = new LinkedHashMap<>();
        files.resolveInputFiles(terminal).forEachDocument(document -> {
            if (ManifestValidator.isEcslikeResource(document)
                    || document.getKind().equals("Namespace")) {
                documentsByKey.put(List.of(document.getKind(), getNamespace(document), getName(document)), document);
            }
        });
        return documentsByKey.values();
    }

    private Document selectService(Collection<Document> documents) {
        List<Document> services = filterByKind("EcsLikeService", documents)
                .filter(service -> serviceName == null || serviceName.equals(getName(service)))
                .filter(service -> namespace == null || namespace.equals(getNamespace(service)))
                .toList();
        if (services.size() == 1) return services.getFirst();
        throw new InputException(
                services.isEmpty()
                        ? "the files contain no EcsLikeService" + (serviceName == null ? "" : " named " + serviceName)
                                + (namespace == null ? "" : " in " + namespace)
                        : "specify one of the services: "
                                + services.stream()
                                        .map(service -> getName(service) + " -n " + getNamespace(service))
                                        .collect(joining(", ")));
    }

    private EffectiveRules resolveRules(Document document, Collection<Document> documents, Terminal terminal) {
        ManifestBinder.requireValid(document, terminal::printWarning);
        EcsLikeService service = ManifestBinder.bindManifest(document, EcsLikeService.class);
        service.getMetadata().setNamespace(getNamespace(document));
        List<PlacementPolicy> policies = new ArrayList<>();
        for (Document policy : filterByKind("PlacementPolicy", documents).toList()) {
            ManifestBinder.requireValid(policy, terminal::printWarning);
            policies.add(ManifestBinder.bindManifest(policy, PlacementPolicy.class));
        }
        Map<String, String> namespaceLabels = filterByKind("Namespace", documents)
                .filter(candidate -> getName(candidate).equals(getNamespace(document)))
                .findFirst()
                .map(candidate -> ManifestBinder.bindManifest(candidate, Namespace.class)
                        .getMetadata()
                        .getLabels())
                .orElse(Map.of());
        try {
            return ServiceRulesResolver.of(service, policies, namespaceLabels);
        } catch (InvalidSpecException e) {
            throw document.toInputException(e);
        } catch (InvalidPolicyException e) {
            throw new InputException(document.locateField(""), String.valueOf(e.getMessage()));
        }
    }

    private static Stream<Document> filterByKind(String kind, Collection<Document> documents) {
        return documents.stream().filter(document -> document.getKind().equals(kind));
    }

    private static String getName(Document document) {
        return document.getJson().at("/metadata/name").asText("");
    }

    private String getNamespace(Document document) {
        String declaredNamespace = document.getJson().at("/metadata/namespace").asText("");
        return declaredNamespace.isEmpty() ? requireNonNullElse(namespace, "default") : declaredNamespace;
    }
}
