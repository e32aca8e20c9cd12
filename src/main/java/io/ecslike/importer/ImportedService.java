package io.ecslike.importer;

import com.fasterxml.jackson.databind.JsonNode;
import io.ecslike.documents.Document;
import java.util.List;

/**
 * The result of converting one ECS service.
 *
 * @param resource the {@code EcsLikeService}, whose field locations refer to the ECS documents
 * @param additionalResources the Kubernetes resources that are applied with it
 * @param prerequisites the resources that the user must create
 */
public record ImportedService(
        String name, Document resource, List<JsonNode> additionalResources, List<String> prerequisites) {}
