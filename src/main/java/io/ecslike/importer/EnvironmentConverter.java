package io.ecslike.importer;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts a container's environment variables. Values that ECS fetches from AWS become Secret and ConfigMap
 * references.
 */
final class EnvironmentConverter {
    private EnvironmentConverter() {}

    static void convertEnvironment(ImportedContainer container, ManifestBuilder manifest) {
        String objectName = manifest.getName() + "-" + container.name();
        Map<String, TrackedField> secrets = deduplicateByName(container.source().getField("secrets"));
        deduplicateByName(container.source().getField("environment")).forEach((name, variable) -> {
            if (secrets.containsKey(name)) {
                variable.markDropped("a secret has the same name");
            } else {
                container
                        .definition()
                        .withArrayProperty("environment")
                        .addObject()
                        .put("name", name)
                        .put("value", variable.getField("value").readString().orElse(""));
            }
        });
        secrets.forEach((name, secret) -> {
            String key = name.replaceAll("[^\\w-]", "_");
            manifest.getPodContainer(container.name())
                    .withArrayProperty("env")
                    .addObject()
                    .put("name", name)
                    .withObject("/valueFrom/secretKeyRef")
                    .put("name", objectName)
                    .put("key", key);
            secret.markChanged("read from the Secret " + objectName + ", key " + key);
            manifest.addPrerequisite("the Secret " + objectName + " with the key " + key + ", from "
                    + secret.getField("valueFrom").readRequiredString());
        });
        convertEnvironmentFiles(container, objectName, manifest);
        convertRegistryCredentials(
                container.source().getField("repositoryCredentials").getField("credentialsParameter"),
                objectName + "-registry",
                manifest);
    }

    private static Map<String, TrackedField> deduplicateByName(TrackedField list) {
        Map<String, TrackedField> byName = new LinkedHashMap<>();
        for (TrackedField variable : list.readObjects()) {
            TrackedField previous = byName.put(variable.getField("name").readRequiredString(), variable);
            if (previous != null) {
                previous.markDropped("a later entry has the same name");
            }
        }
        return byName;
    }

    private static void convertEnvironmentFiles(
            ImportedContainer container, String objectName, ManifestBuilder manifest) {
        TrackedField files = container.source().getField("environmentFiles");
        List<String> fileArns = new ArrayList<>();
        for (TrackedField file : files.readObjects()) {
            file.getField("type").inspectString();
            fileArns.add(file.getField("value").readRequiredString());
        }
        if (!fileArns.isEmpty()) {
            manifest.getPodContainer(container.name())
                    .withArrayProperty("envFrom")
                    .addObject()
                    .putObject("configMapRef")
                    .put("name", objectName);
            files.markChanged("read from the ConfigMap " + objectName);
            manifest.addPrerequisite(
                    "the ConfigMap " + objectName + " with the variables of " + String.join(" and ", fileArns));
        }
    }

    private static void convertRegistryCredentials(
            TrackedField credentials, String secretName, ManifestBuilder manifest) {
        credentials.readString().ifPresent(arn -> {
            manifest.getPodSpec()
                    .withArrayProperty("imagePullSecrets")
                    .addObject()
                    .put("name", secretName);
            credentials.markChanged("became the image pull secret " + secretName);
            manifest.addPrerequisite(
                    "the Secret " + secretName + " of type kubernetes.io/dockerconfigjson, from " + arn);
        });
    }
}
