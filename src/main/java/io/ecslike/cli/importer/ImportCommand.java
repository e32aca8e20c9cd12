package io.ecslike.cli.importer;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.manifest.ManifestValidator;
import io.ecslike.cli.manifest.ValidationResult;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.Diagnostic;
import io.ecslike.documents.InputException;
import io.ecslike.documents.InputFormat;
import io.ecslike.documents.OutputFormat;
import io.ecslike.importer.ImportNote;
import io.ecslike.importer.ImportedService;
import io.ecslike.importer.Importer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        description = "Convert ECS documents to resources, and report every setting that could not be converted.",
        footer =
                "%nIt reads the AWS CLI's inputs and outputs for services, task definitions and target groups, CloudFormation and CDK templates, Terraform's container list, and 'terraform show -json'.")
public final class ImportCommand extends Subcommand {
    @Parameters(paramLabel = "FILE", description = "The same as -f.")
    private List<Path> positionalPaths = new ArrayList<>();

    @Mixin
    private FileOptions files = new FileOptions();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "Write this namespace into the resources.")
    private @Nullable String namespace;

    @Option(names = "--autoscaled", description = "Omit desiredCount, so that a HorizontalPodAutoscaler can set it.")
    private boolean autoscaled;

    @Option(
            names = {"-p", "--parameter"},
            paramLabel = "NAME=VALUE",
            description = "A value for a CloudFormation parameter, export, resource or resource attribute.")
    private Map<String, String> parameters = new LinkedHashMap<>();

    @Override
    protected int runCommand(Terminal terminal) {
        var importer = new Importer(namespace, autoscaled, parameters);
        files.resolveInputFiles(terminal, positionalPaths).forEachDocument(InputFormat.ECS, importer::addDocument);
        Importer.Result result = importer.convertAll();
        List<Diagnostic> warnings = validateServices(result.services(), terminal);

        result.notes()
                .forEach(note ->
                        terminal.printToStderr(formatLabel(note.kind()), note.location(), ": ", note.message()));
        warnings.forEach(terminal::printWarning);
        if (result.services().isEmpty()) {
            throw new InputException("the files contain no ECS service or task definition");
        }
        for (ImportedService service : result.services()) {
            if (!service.prerequisites().isEmpty()) {
                terminal.printToStderr();
                terminal.printToStderr(Terminal.Style.BOLD.of("For " + service.name() + " to run, you must create:"));
                service.prerequisites().forEach(prerequisite -> terminal.printToStderr("  - ", prerequisite));
            }
        }
        terminal.printRaw(serializeResources(result.services()));
        return ExitCode.OK;
    }

    /** Runs the checks of {@code validate} on the result, so that no invalid resource is written. */
    private static List<Diagnostic> validateServices(List<ImportedService> services, Terminal terminal) {
        List<Diagnostic> errors = new ArrayList<>();
        List<Diagnostic> warnings = new ArrayList<>();
        for (ImportedService service : services) {
            terminal.showProgress("Checking " + service.name());
            ValidationResult validation = ManifestValidator.validateManifest(service.resource());
            errors.addAll(validation.errors());
            warnings.addAll(validation.warnings());
        }
        if (!errors.isEmpty()) {
            throw new InputException(errors);
        }
        return warnings;
    }

    private String serializeResources(List<ImportedService> services) {
        List<JsonNode> resources = services.stream()
                .flatMap(service ->
                        Stream.concat(Stream.of(service.resource().getJson()), service.additionalResources().stream()))
                .toList();
        if (output.getFormat().orElse(OutputFormat.YAML) == OutputFormat.JSON) {
            return OutputFormat.JSON.serialize(ImmutableMap.of("apiVersion", "v1", "kind", "List", "items", resources));
        }
        return resources.stream().map(OutputFormat.YAML::serialize).collect(joining("---\n"));
    }

    private static Terminal.StyledText formatLabel(ImportNote.Kind kind) {
        return switch (kind) {
            case DROPPED -> Terminal.Style.YELLOW.of("dropped: ");
            case CHANGED -> Terminal.Style.FAINT.of("changed: ");
            case PLACEHOLDER -> Terminal.Style.RED.of("placeholder: ");
        };
    }
}
