package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.policy.EffectiveRules;
import io.ecslike.query.Expression;
import io.ecslike.query.QueryException;
import java.util.function.BiConsumer;

/** Finds settings that are valid but probably unintended. Each warning is reported as a field path and a message. */
record SpecLinter(BiConsumer<String, String> warningHandler) {
    /** Lints the spec of a service or policy. The spec may be invalid. */
    void lintSpec(JsonNode spec) {
        lintExpressions(spec.path("placementConstraints"), "spec.placementConstraints");
        lintExpressions(spec.at("/taskDefinition/placementConstraints"), "spec.taskDefinition.placementConstraints");
        lintExpressions(spec.path("requiredConstraints"), "spec.requiredConstraints");
        lintExpressions(spec.path("capacityProviders"), "spec.capacityProviders");
        lintStrategyChain(spec.path("placementStrategy"), "spec.placementStrategy");
        lintStrategyChain(spec.at("/defaults/placementStrategy"), "spec.defaults.placementStrategy");
    }

    void lintDeploymentLimits(int desiredCount, EffectiveRules.DeploymentLimits limits) {
        if (desiredCount > 0
                && limits.getMinimumHealthyCount(desiredCount) >= desiredCount
                && limits.getMaximumRunningCount(desiredCount) <= desiredCount) {
            warningHandler.accept(
                    "spec.deploymentConfiguration",
                    "with desiredCount=" + desiredCount
                            + ", minimumHealthyPercent and maximumPercent allow a deployment to neither start nor stop a task");
        }
    }

    private void lintExpressions(JsonNode entries, String path) {
        for (int i = 0; i < entries.size(); i++) {
            lintExpression(entries.path(i).path("expression").asText(""), path + "[" + i + "].expression");
        }
    }

    private void lintStrategyChain(JsonNode steps, String path) {
        for (int i = 0; i < steps.size(); i++) {
            String field = steps.path(i).path("field").asText("");
            if (field.startsWith("attribute:")) lintExpression(field + " exists", path + "[" + i + "].field");
            if (steps.path(i - 1).path("type").asText().equalsIgnoreCase("random")) {
                warningHandler.accept(path + "[" + i + "]", "a strategy after type=random has no effect");
            }
        }
    }

    private void lintExpression(String text, String field) {
        try {
            Expression.parse(text).getWarnings().forEach(warning -> warningHandler.accept(field, warning));
        } catch (QueryException _) {
            // The expression is absent or invalid. Spec validation reports an invalid one.
        }
    }
}
