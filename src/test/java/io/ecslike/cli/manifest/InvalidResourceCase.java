package io.ecslike.cli.manifest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ecslike.documents.DocumentReader;
import io.ecslike.documents.InputFormat;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A resource with one invalid field. The same cases are run against validate and against a real API server. */
record InvalidResourceCase(String field, String resource) {
    static List<InvalidResourceCase> loadAll() {
        List<InvalidResourceCase> cases = new ArrayList<>();
        DocumentReader.readDocuments(
                Path.of("src/test/resources/invalid-resources.yaml"),
                InputFormat.KUBERNETES,
                list -> list.getJson().forEach(entry -> cases.add(of((ObjectNode) entry))));
        return cases;
    }

    private static InvalidResourceCase of(ObjectNode resource) {
        String field = resource.remove("at").asText();
        resource.put("apiVersion", "ecslike.io/v1alpha1");
        if (!resource.has("metadata")) {
            resource.putObject("metadata").put("name", "a");
        }
        if (!resource.has("kind")
                && !resource.put("kind", "EcsLikeService").path("spec").has("taskDefinition")) {
            resource.withArray("/spec/taskDefinition/containerDefinitions")
                    .addObject()
                    .put("name", "a")
                    .put("image", "a")
                    .put("memory", 64);
        }
        return new InvalidResourceCase(field, resource.toString());
    }
}
