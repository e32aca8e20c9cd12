package io.ecslike.importer;

import io.ecslike.documents.Placeholders;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Traverses a converted document and reports each field that was dropped, changed or left as a placeholder. */
final class ImportNoteCollector {
    /** Status fields and settings that apply only to ECS itself. They are reported together in one note. */
    private static final List<String> ECS_METADATA_FIELDS = List.of(
            "arn",
            "arnWithoutRevision",
            "clientToken",
            "cluster",
            "clusterArn",
            "compatibilities",
            "createdAt",
            "createdBy",
            "currentServiceDeployment",
            "currentServiceRevisions",
            "deployments",
            "deregisteredAt",
            "enableECSManagedTags",
            "events",
            "forceDelete",
            "forceNewDeployment",
            "id",
            "pendingCount",
            "platformFamily",
            "platformVersion",
            "propagateTags",
            "region",
            "registeredAt",
            "registeredBy",
            "requiresAttributes",
            "requiresCompatibilities",
            "resourceManagementType",
            "revision",
            "runningCount",
            "serviceArn",
            "skipDestroy",
            "status",
            "tagsAll",
            "taskDefinitionArn",
            "taskSets",
            "timeouts",
            "trackLatest",
            "triggers",
            "waitForSteadyState");

    private static final String ECS_ROLE_REASON = "it only authorizes ECS to call the load balancer";

    private static final Map<String, String> DROP_REASONS = Map.ofEntries(
            Map.entry("alarms", "ecslike does not fail a deployment on CloudWatch alarms"),
            Map.entry("devices", "a pod gets devices from a device plugin; request its resource in podTemplate"),
            Map.entry("enableExecuteCommand", "use kubectl exec"),
            Map.entry("executionRoleArn", "images are pulled with the node's IAM role"),
            Map.entry("firelensConfiguration", "nothing routes logs to this container, or writes its configuration"),
            Map.entry("iamRole", ECS_ROLE_REASON),
            Map.entry("initProcessEnabled", "put an init such as tini in the image if the program needs one"),
            Map.entry("launchType", "tasks run on the cluster's nodes"),
            Map.entry("logConfiguration", "the cluster's log agent collects container output"),
            Map.entry(
                    "networkConfiguration",
                    "pods use the cluster's network; a NetworkPolicy or SecurityGroupPolicy replaces security groups"),
            Map.entry("proxyConfiguration", "no traffic is redirected to the proxy; a service mesh injects its own"),
            Map.entry("restartPolicy", "the kubelet always restarts a container in place"),
            Map.entry("role", ECS_ROLE_REASON),
            Map.entry("roleArn", ECS_ROLE_REASON),
            Map.entry("startTimeout", "progressDeadlineSeconds limits the startup time"),
            Map.entry("tags", "they are for AWS resources; add labels where you need them"),
            Map.entry("ulimits", "the node's container runtime sets them"));

    private final List<ImportNote> notes = new ArrayList<>();
    private final Set<String> noEffectKeys = new TreeSet<>();

    private ImportNoteCollector() {}

    static List<ImportNote> collectNotes(TrackedField root) {
        var collector = new ImportNoteCollector();
        collector.visitField(root);
        if (!collector.noEffectKeys.isEmpty()) {
            collector.addNote(
                    ImportNote.Kind.DROPPED,
                    root,
                    "no effect on how tasks run: " + String.join(", ", collector.noEffectKeys));
        }
        return collector.notes;
    }

    private void visitField(TrackedField field) {
        field.getChanges().forEach(description -> addNote(ImportNote.Kind.CHANGED, field, description));
        if (!field.isPresent()) {
            return;
        }
        if (field.getDropReason().isPresent()) {
            reportDroppedField(field, field.getDropReason().get());
            return;
        }
        switch (field.getAccessState()) {
            case UNREAD -> reportUnreadField(field);
            case TRAVERSED -> field.getChildren().forEach(this::visitField);
            case CONVERTED ->
                findPlaceholders(field)
                        .forEach(placeholder ->
                                addNote(ImportNote.Kind.PLACEHOLDER, field, placeholder + " is unresolved"));
            case INSPECTED -> {}
        }
    }

    private void reportUnreadField(TrackedField field) {
        if (ECS_METADATA_FIELDS.stream().anyMatch(field::matchesKey)
                || field.getJson().asText().equals("false")) {
            noEffectKeys.add(field.getKey());
            return;
        }
        reportDroppedField(
                field,
                DROP_REASONS.entrySet().stream()
                        .filter(reason -> field.matchesKey(reason.getKey()))
                        .map(Map.Entry::getValue)
                        .findFirst()
                        .orElse("it has no equivalent"));
    }

    private void reportDroppedField(TrackedField field, String reason) {
        List<String> placeholders = findPlaceholders(field).distinct().toList();
        addNote(
                ImportNote.Kind.DROPPED,
                field,
                reason + (placeholders.isEmpty() ? "" : " (unresolved: " + String.join(", ", placeholders) + ")"));
    }

    private static Stream<String> findPlaceholders(TrackedField field) {
        return Stream.concat(
                Placeholders.findAll(field.getJson().asText()).stream(),
                field.getChildren().stream().flatMap(ImportNoteCollector::findPlaceholders));
    }

    private void addNote(ImportNote.Kind kind, TrackedField field, String message) {
        notes.add(new ImportNote(kind, field.getLocation(), message));
    }
}
