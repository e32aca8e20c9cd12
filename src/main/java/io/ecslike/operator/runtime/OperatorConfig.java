package io.ecslike.operator.runtime;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.ecslike.model.KubernetesNames;
import io.ecslike.operator.webhook.EvictionServer;
import io.ecslike.operator.webhook.WebhookAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The configuration of this replica, read from environment variables.
 *
 * @param namespace the namespace of the lease and of the webhook's Secret
 * @param watchedNamespaces empty for all namespaces
 */
record OperatorConfig(
        String namespace, Set<String> watchedNamespaces, Duration leaseDuration, Optional<WebhookAddress> webhook) {
    /** Throws an {@link IllegalArgumentException} that names the invalid variable. A blank variable counts as unset. */
    static OperatorConfig from(Map<String, String> environment, String defaultNamespace) {
        Map<String, String> variables =
                Maps.filterValues(Maps.transformValues(environment, String::strip), value -> !value.isEmpty());
        String namespace =
                validateName("ECSLIKE_NAMESPACE", variables.getOrDefault("ECSLIKE_NAMESPACE", defaultNamespace));
        Set<String> watchedNamespaces = Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(variables.getOrDefault("ECSLIKE_WATCH_NAMESPACES", ""))
                .map(entry -> validateName("ECSLIKE_WATCH_NAMESPACES", entry))
                .collect(Collectors.toUnmodifiableSet());
        Duration leaseDuration = Duration.ofSeconds(parseInteger(variables, "ECSLIKE_LEASE_SECONDS", 15, 2, 600));
        return new OperatorConfig(
                namespace, watchedNamespaces, leaseDuration, parseWebhookAddress(variables, namespace));
    }

    private static Optional<WebhookAddress> parseWebhookAddress(Map<String, String> variables, String namespace) {
        String configuredUrl = variables.get("ECSLIKE_WEBHOOK_URL");
        if (configuredUrl != null) {
            URI url = parseWebhookUrl(configuredUrl);
            return Optional.of(new WebhookAddress(url, Optional.empty(), parseWebhookPort(variables, url)));
        }
        return Optional.ofNullable(variables.get("ECSLIKE_WEBHOOK_SERVICE")).map(service -> {
            URI url = parseWebhookUrl("https://" + validateName("ECSLIKE_WEBHOOK_SERVICE", service) + "." + namespace
                    + ".svc" + EvictionServer.PATH);
            return new WebhookAddress(url, Optional.of(service), parseWebhookPort(variables, url));
        });
    }

    private static int parseWebhookPort(Map<String, String> variables, URI url) {
        return parseInteger(variables, "ECSLIKE_WEBHOOK_PORT", url.getPort() > 0 ? url.getPort() : 8443, 1, 65535);
    }

    private static URI parseWebhookUrl(String text) {
        String errorMessage = "ECSLIKE_WEBHOOK_URL must be https://HOST:PORT/evictions, not \"" + text + "\"";
        try {
            URI url = new URI(text);
            if (url.getHost() == null || !text.equals("https://" + url.getRawAuthority() + EvictionServer.PATH)) {
                throw new IllegalArgumentException(errorMessage);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(errorMessage, e);
        }
    }

    private static String validateName(String variableName, String text) {
        if (!KubernetesNames.isDnsLabel(text)) {
            throw new IllegalArgumentException(variableName + ": \"" + text + "\" is not a Kubernetes name");
        }
        return text;
    }

    private static int parseInteger(
            Map<String, String> variables, String variableName, int defaultValue, int min, int max) {
        String text = variables.getOrDefault(variableName, Integer.toString(defaultValue));
        Integer number = Ints.tryParse(text);
        if (number == null || number < min || number > max) {
            throw new IllegalArgumentException(
                    variableName + " must be an integer from " + min + " to " + max + ", not \"" + text + "\"");
        }
        return number;
    }
}
