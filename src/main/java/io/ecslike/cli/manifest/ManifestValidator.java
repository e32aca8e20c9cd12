package io.ecslike.cli.manifest;

import com.google.common.collect.ImmutableMap;
import io.ecslike.api.ApiConstants;
import io.ecslike.api.EcsLikeService;
import io.ecslike.api.PlacementPolicy;
import io.ecslike.api.SpotMarket;
import io.ecslike.convert.PolicyParser;
import io.ecslike.convert.ServiceRulesResolver;
import io.ecslike.documents.Diagnostic;
import io.ecslike.documents.Document;
import io.ecslike.validation.InvalidSpecException;
import io.ecslike.validation.InvalidSpecException.FieldError;
import io.ecslike.validation.SchemaValidator;
import io.ecslike.validation.SpellingSuggester;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Validates one resource against its schema and then against the operator's rules. */
public final class ManifestValidator {
    private static final String API_VERSION = ApiConstants.GROUP + "/" + ApiConstants.VERSION;
    private static final ImmutableMap<String, Class<? extends HasMetadata>> TYPES_BY_KIND = ImmutableMap.of(
            "EcsLikeService",
            EcsLikeService.class,
            "PlacementPolicy",
            PlacementPolicy.class,
            "SpotMarket",
            SpotMarket.class);
    private static final List<String> KINDS = TYPES_BY_KIND.keySet().asList();

    private ManifestValidator() {}

    /**
     * Returns whether the document is an ecslike resource, even with a mistyped kind or apiVersion. Other API groups
     * also define a PlacementPolicy kind.
     */
    public static boolean isEcslikeResource(Document document) {
        return document.getApiVersion().startsWith(ApiConstants.GROUP)
                || document.getKind().equalsIgnoreCase("EcsLikeService")
                || (KINDS.contains(document.getKind())
                        && !document.getApiVersion().matches(".*\\..*\\..*/.*"));
    }

    public static ValidationResult validateManifest(Document document) {
        var binder = new ErrorRecoveringBinder(document.getJson());
        List<Diagnostic> warnings = new ArrayList<>();
        BiConsumer<String, String> errorHandler =
                (field, message) -> binder.reportError(new FieldError(field, message));
        BiConsumer<String, String> warningHandler =
                (field, message) -> warnings.add(new Diagnostic(document.locateField(field), message));
        var linter = new SpecLinter(warningHandler);
        if (!document.getApiVersion().equals(API_VERSION)) {
            binder.reportError(new FieldError("apiVersion", "must be " + API_VERSION));
        }
        try {
            validateSpec(document.getKind(), binder, linter);
        } catch (InvalidSpecException e) {
            e.getErrors().forEach(binder::reportError);
        }
        MetadataValidator.validate(document.getJson().path("metadata"), errorHandler);
        // The operator applies a stored policy whose labels cannot exist, so its cluster must remain readable.
        new LabelValidator(document.isFromCluster() ? warningHandler : errorHandler)
                .validateSpec(document.getJson().path("spec"));
        linter.lintSpec(document.getJson().path("spec"));
        List<Diagnostic> errors = binder.getErrors().stream()
                .map(document::locateError)
                .sorted(Comparator.comparingInt(error -> error.location().line()))
                .toList();
        return new ValidationResult(errors, warnings);
    }

    /** Returns null if the document has an unknown kind or apiVersion. */
    static @Nullable Class<? extends HasMetadata> findResourceType(Document document) {
        return document.getApiVersion().equals(API_VERSION) ? TYPES_BY_KIND.get(document.getKind()) : null;
    }

    private static void validateSpec(String kind, ErrorRecoveringBinder binder, SpecLinter linter) {
        switch (kind) {
            case "EcsLikeService" ->
                binder.bind(EcsLikeService.class)
                        .ifPresent(service -> linter.lintDeploymentLimits(
                                service.getSpec().desiredCountOrDefault(),
                                ServiceRulesResolver.of(service, List.of(), Map.of())
                                        .deploymentLimits()));
            case "PlacementPolicy" -> binder.bind(PlacementPolicy.class).ifPresent(PolicyParser::parsePolicy);
            case "SpotMarket" -> binder.bind(SpotMarket.class).ifPresent(SchemaValidator::validateMarket);
            default ->
                throw new InvalidSpecException(
                        "kind",
                        "must be one of " + String.join(", ", KINDS) + SpellingSuggester.formatSuggestion(kind, KINDS));
        }
    }
}
