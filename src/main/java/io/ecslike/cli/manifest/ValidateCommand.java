package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.cli.command.FileOptions;
import io.ecslike.cli.command.InputFiles;
import io.ecslike.cli.command.OutputOptions;
import io.ecslike.cli.command.Subcommand;
import io.ecslike.cli.terminal.ExitCode;
import io.ecslike.cli.terminal.Terminal;
import io.ecslike.documents.Diagnostic;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.documents.SourceLocation;
import io.ecslike.model.DisplayFormat;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "validate",
        description = "Check services, policies and markets offline. Resources of other kinds are skipped.")
public final class ValidateCommand extends Subcommand {
    /** The result, as serialized by {@code -o}. */
    record ValidationOutput(
            int checked, int passedOver, List<DiagnosticOutput> faults, List<DiagnosticOutput> warnings) {}

    record DiagnosticOutput(String file, int line, String field, String message) {
        static DiagnosticOutput of(Diagnostic diagnostic) {
            return new DiagnosticOutput(
                    diagnostic.location().file(),
                    diagnostic.location().line(),
                    diagnostic.location().field(),
                    diagnostic.message());
        }
    }

    @Parameters(paramLabel = "FILE", description = "The same as -f.")
    private List<Path> positionalPaths = new ArrayList<>();

    @Mixin
    private FileOptions files = new FileOptions();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Option(names = "--strict", description = "Fail on warnings too.")
    private boolean strict;

    private final List<Diagnostic> errors = new ArrayList<>();
    private final List<Diagnostic> warnings = new ArrayList<>();
    private final Map<List<String>, SourceLocation> definitionLocations = new HashMap<>();
    private int checkedCount;
    private int skippedCount;

    @Override
    protected int runCommand(Terminal terminal) {
        InputFiles inputs = files.resolveInputFiles(terminal, positionalPaths);
        for (Path file : inputs.files()) {
            try {
                inputs.readFile(file, this::validateDocument);
            } catch (InputException readError) {
                errors.addAll(readError.getDiagnostics());
            }
        }
        if (checkedCount == 0 && errors.isEmpty()) {
            throw new InputException("the files contain no EcsLikeService, PlacementPolicy or SpotMarket");
        }
        var report = new ValidationOutput(
                checkedCount,
                skippedCount,
                errors.stream().map(DiagnosticOutput::of).toList(),
                warnings.stream().map(DiagnosticOutput::of).toList());
        output.printResult(terminal, report, () -> {
            errors.forEach(terminal::printError);
            warnings.forEach(terminal::printWarning);
            terminal.printLine(
                    DisplayFormat.formatCount(checkedCount, "resource"),
                    " checked",
                    skippedCount > 0 ? ", " + skippedCount + " of other kinds skipped" : "",
                    ": ",
                    DisplayFormat.formatCount(errors.size(), "error"),
                    ", ",
                    DisplayFormat.formatCount(warnings.size(), "warning"));
        });
        return errors.isEmpty() && (warnings.isEmpty() || !strict) ? ExitCode.OK : ExitCode.INVALID_INPUT;
    }

    private void validateDocument(Document document) {
        if (!ManifestValidator.isEcslikeResource(document)) {
            skippedCount++;
            return;
        }
        checkedCount++;
        ValidationResult validation = ManifestValidator.validateManifest(document);
        errors.addAll(validation.errors());
        warnings.addAll(validation.warnings());

        JsonNode metadata = document.getJson().path("metadata");
        SourceLocation nameLocation = document.locateField("metadata.name");
        SourceLocation previousLocation = definitionLocations.putIfAbsent(
                List.of(
                        document.getKind(),
                        metadata.path("namespace").asText(""),
                        metadata.path("name").asText("")),
                nameLocation);
        if (previousLocation != null && metadata.hasNonNull("name")) {
            warnings.add(new Diagnostic(
                    nameLocation,
                    "also defined at " + SourceLocation.of(previousLocation.file(), previousLocation.line())
                            + "; the one applied last wins"));
        }
    }
}
