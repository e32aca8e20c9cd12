package io.ecslike.cli.manifest;

import io.ecslike.documents.Diagnostic;
import java.util.List;

/**
 * The result of validating a resource.
 *
 * @param errors problems for which the API server or the operator would reject the resource, and labels that cannot exist
 * @param warnings settings that are valid but probably unintended
 */
public record ValidationResult(List<Diagnostic> errors, List<Diagnostic> warnings) {}
