package io.ecslike.operator.webhook;

import io.ecslike.operator.KubernetesClientFactory;
import io.fabric8.kubernetes.api.model.LabelSelectorBuilder;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.RuleWithOperationsBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ServiceReference;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhook;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfigurationBuilder;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.WebhookClientConfig;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Maintains the ValidatingWebhookConfiguration that routes evictions to the operator. */
public final class WebhookRegistration {
    /** The API server allows the eviction if the webhook does not respond within this time. */
    public static final Duration TIMEOUT = Duration.ofSeconds(5);

    private static final String CONFIGURATION_NAME = "ecslike-evictions";

    private final KubernetesClient client;
    private final String namespace;
    private final Set<String> watchedNamespaces;
    private final WebhookAddress address;
    private @Nullable ValidatingWebhook appliedWebhook;
    private String appliedResourceVersion = "";

    WebhookRegistration(
            KubernetesClient client, String namespace, Set<String> watchedNamespaces, WebhookAddress address) {
        this.client = client;
        this.namespace = namespace;
        this.watchedNamespaces = watchedNamespaces;
        this.address = address;
    }

    /** Writes only if the stored or the desired configuration has changed since the last call. */
    void syncConfiguration(WebhookSecret secret) {
        ValidatingWebhook desiredWebhook = buildWebhook(secret);
        var configuration = client.resource(new ValidatingWebhookConfigurationBuilder()
                .withNewMetadata()
                .withName(CONFIGURATION_NAME)
                .endMetadata()
                .withWebhooks(desiredWebhook)
                .build());
        ValidatingWebhookConfiguration existing = configuration.get();
        if (existing == null && address.service().isPresent()) {
            // Recreating it during a chart uninstall would leave an orphaned object.
            throw new KubernetesClientException(
                    "the chart's ValidatingWebhookConfiguration " + CONFIGURATION_NAME + " is missing");
        }
        if (existing != null
                && desiredWebhook.equals(appliedWebhook)
                && appliedResourceVersion.equals(existing.getMetadata().getResourceVersion())) {
            return;
        }
        appliedResourceVersion = configuration
                .fieldManager(KubernetesClientFactory.FIELD_MANAGER)
                .forceConflicts()
                .serverSideApply()
                .getMetadata()
                .getResourceVersion();
        appliedWebhook = desiredWebhook;
    }

    private ValidatingWebhook buildWebhook(WebhookSecret secret) {
        WebhookClientConfig clientConfig = new WebhookClientConfig();
        clientConfig.setCaBundle(secret.getCaBundle());
        String path = EvictionServer.PATH + "/" + secret.token();
        address.service()
                .ifPresentOrElse(
                        service -> clientConfig.setService(new ServiceReference(service, namespace, path, 443)),
                        () -> clientConfig.setUrl(address.url().resolve(path).toString()));

        // No objectSelector: it would be matched against the Eviction, which does not carry the pod's labels.
        LabelSelectorBuilder namespaceSelector = new LabelSelectorBuilder();
        if (!watchedNamespaces.isEmpty()) {
            namespaceSelector.addToMatchExpressions(new LabelSelectorRequirement(
                    "kubernetes.io/metadata.name",
                    "In",
                    watchedNamespaces.stream().sorted().toList()));
        }
        return new ValidatingWebhookBuilder()
                .withName("evictions.ecslike.io")
                .withClientConfig(clientConfig)
                .withRules(new RuleWithOperationsBuilder()
                        .withApiGroups("")
                        .withApiVersions("v1")
                        .withOperations("CREATE")
                        .withResources("pods/eviction")
                        .withScope("Namespaced")
                        .build())
                .withNamespaceSelector(namespaceSelector.build())
                .withAdmissionReviewVersions("v1")
                .withSideEffects("NoneOnDryRun")
                .withFailurePolicy("Ignore")
                .withTimeoutSeconds((int) TIMEOUT.toSeconds())
                .build();
    }
}
