package io.ecslike.importer;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.documents.Placeholders;
import io.ecslike.documents.SourceLocation;
import io.ecslike.model.KubernetesNames;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts ECS documents to Kubernetes resources. Call addDocument for every document, then convertAll once. */
public final class Importer {
    /** The converted services, and a note for each field that was not converted exactly. */
    public record Result(List<ImportedService> services, List<ImportNote> notes) {}

    private final EcsResourceCollector collector;
    private final @Nullable String namespace;
    private final boolean autoscaled;
    private final NameAllocator nameAllocator = new NameAllocator(KubernetesNames.MAX_DNS_LABEL_LENGTH, "service");

    /**
     * Creates an importer.
     *
     * @param autoscaled whether to omit desiredCount so that an autoscaler can set it
     * @param parameters values for CloudFormation parameters and other unresolved references
     */
    public Importer(@Nullable String namespace, boolean autoscaled, Map<String, String> parameters) {
        this.collector = new EcsResourceCollector(parameters);
        this.namespace = namespace;
        this.autoscaled = autoscaled;
    }

    public void addDocument(Document document) {
        collector.add(document);
    }

    /** Converts all added documents. Throws an {@link InputException} for the first error. */
    public Result convertAll() {
        if (!collector.getUnusedParameters().isEmpty()) {
            throw new InputException("no ECS resource in the input uses the parameter "
                    + String.join(" or ", collector.getUnusedParameters()));
        }
        List<EcsResource> services = collector.listResources(EcsResource.Kind.SERVICE);
        List<EcsResource> definitions = collector.listResources(EcsResource.Kind.TASK_DEFINITION);
        var targetGroups = new ReferenceIndex(collector.listResources(EcsResource.Kind.TARGET_GROUP));
        List<ImportedService> imported = TaskDefinitionResolver.resolveAll(services, definitions).stream()
                .map(pair -> convertService(pair, targetGroups))
                .toList();
        Set<ImportNote> notes = new LinkedHashSet<>(collector.getNotes());
        Iterables.concat(services, definitions)
                .forEach(resource -> notes.addAll(ImportNoteCollector.collectNotes(resource.fields())));
        return new Result(imported, List.copyOf(notes));
    }

    private ImportedService convertService(
            TaskDefinitionResolver.ServiceWithTaskDefinition pair, ReferenceIndex targetGroups) {
        TrackedField taskDefinition = pair.definition().fields();
        TrackedField service = pair.service().map(EcsResource::fields).orElseGet(taskDefinition::createMissingField);
        var manifest = new ManifestBuilder(allocateServiceName(pair), namespace);
        boolean isDaemon = ServiceConverter.convertSchedulingStrategy(service, autoscaled, manifest);
        List<ImportedContainer> containers =
                TaskDefinitionConverter.convertTaskDefinition(taskDefinition, service, manifest);
        ServiceConverter.convertRules(service, isDaemon, manifest);
        pair.service()
                .ifPresent(resource -> new NetworkingConverter(
                                manifest,
                                containers,
                                arn -> targetGroups
                                        .findResource(resource, arn)
                                        .map(group -> new TargetGroup(group.fields())))
                        .convertNetworking(service));
        // Moves podTemplate to the end of the spec for readability: it is long and has no ECS counterpart.
        Optional.ofNullable(manifest.getSpec().remove("podTemplate"))
                .ifPresent(template -> manifest.getSpec().set("podTemplate", template));
        return new ImportedService(
                manifest.getName(),
                new Document(manifest.getService(), path -> findSourceLocation(path, service, taskDefinition)),
                List.copyOf(manifest.getAdditionalResources()),
                manifest.getPrerequisites());
    }

    /** Uses the first non-empty value of: service name, task definition family, logical name, first container name. */
    private String allocateServiceName(TaskDefinitionResolver.ServiceWithTaskDefinition pair) {
        TrackedField taskDefinition = pair.definition().fields();
        EcsResource owner = pair.service().orElse(pair.definition());
        TrackedField nameField = owner.fields()
                .getField(pair.service().isPresent() ? new String[] {"serviceName", "name"} : new String[] {"family"});
        String baseName = Stream.of(
                        nameField.readString(),
                        taskDefinition.getField("family").inspectString(),
                        Optional.of(owner.logicalName().replaceAll("(?<=[a-z0-9])(?=[A-Z])", "-")),
                        taskDefinition.getField("containerDefinitions").readObjects().stream()
                                .findFirst()
                                .flatMap(container -> container.getField("name").peekString()))
                .flatMap(Optional::stream)
                .map(text -> NameAllocator.toDnsLabel(Placeholders.removeAll(text)))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("service");
        // The name is also used for a Kubernetes Service, so it must start with a letter.
        String name = nameAllocator.allocateName(Character.isDigit(baseName.charAt(0)) ? "ecs-" + baseName : baseName);
        if (!nameField.peekString().orElse("").equals(name)) {
            (nameField.isPresent() ? nameField : owner.fields()).markChanged("the service is named " + name);
        }
        if (pair.service().isEmpty()) {
            taskDefinition.markChanged("no service in the input uses this task definition, so one is generated");
        }
        return name;
    }

    /**
     * The resource keeps ECS field names, so {@code path} resolves to the source field or to its nearest existing
     * ancestor.
     */
    private static SourceLocation findSourceLocation(String path, TrackedField service, TrackedField taskDefinition) {
        boolean inTaskDefinition =
                path.startsWith("spec.taskDefinition") || path.startsWith("spec.podTemplate") || !service.isPresent();
        TrackedField currentField = inTaskDefinition ? taskDefinition : service;
        for (String segment : Splitter.onPattern("[.\\[\\]]")
                .omitEmptyStrings()
                .split(path.replaceFirst("^spec(\\.taskDefinition)?", ""))) {
            Integer index = Ints.tryParse(segment);
            Optional<TrackedField> nextField = index == null
                    ? currentField.getChildren().stream()
                            .filter(child -> child.matchesKey(segment))
                            .findFirst()
                    : currentField.getChildren().stream()
                            .filter(TrackedField::isPresent)
                            .skip(index)
                            .findFirst();
            if (nextField.isEmpty()) {
                break;
            }
            currentField = nextField.get();
        }
        return currentField.getLocation();
    }
}
