package io.ecslike.operator.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ecslike.operator.webhook.WebhookAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperatorConfigTest {
    @Test
    void defaultConfigWatchesAllNamespacesWithoutWebhook() {
        assertThat(OperatorConfig.from(Map.of("ECSLIKE_WEBHOOK_URL", " ", "ECSLIKE_WEBHOOK_PORT", "9443"), "own"))
                .isEqualTo(new OperatorConfig("own", Set.of(), Duration.ofSeconds(15), Optional.empty()));
    }

    @Test
    void webhookServiceUrlUsesOperatorNamespace() {
        OperatorConfig config = OperatorConfig.from(
                Map.of(
                        "ECSLIKE_NAMESPACE",
                        "ops",
                        "ECSLIKE_WEBHOOK_SERVICE",
                        "hook",
                        "ECSLIKE_WATCH_NAMESPACES",
                        "a, b,a,\r\n"),
                "own");

        assertThat(config.watchedNamespaces()).containsOnly("a", "b");
        assertThat(config.webhook())
                .contains(new WebhookAddress(URI.create("https://hook.ops.svc/evictions"), Optional.of("hook"), 8443));
    }

    @Test
    void webhookPortDefaultsToUrlPort() {
        String url = "https://127.0.0.1:9000/evictions";
        assertThat(OperatorConfig.from(Map.of("ECSLIKE_WEBHOOK_URL", url), "own")
                        .webhook())
                .map(WebhookAddress::port)
                .contains(9000);
        assertThat(OperatorConfig.from(Map.of("ECSLIKE_WEBHOOK_URL", url, "ECSLIKE_WEBHOOK_PORT", "9001"), "own")
                        .webhook())
                .map(WebhookAddress::port)
                .contains(9001);
    }

    @ParameterizedTest
    @CsvSource({
        "ECSLIKE_NAMESPACE, Ops",
        "ECSLIKE_WATCH_NAMESPACES, a b",
        "ECSLIKE_LEASE_SECONDS, 15s",
        "ECSLIKE_LEASE_SECONDS, 1",
        "ECSLIKE_WEBHOOK_URL, http://127.0.0.1:9000/evictions",
        "ECSLIKE_WEBHOOK_URL, https://127.0.0.1:9000/other",
        "ECSLIKE_WEBHOOK_URL, https://127.0.0.1:9000/evictions?x",
        "ECSLIKE_WEBHOOK_URL, not a url"
    })
    void rejectsInvalidValueAndNamesVariable(String variable, String value) {
        assertThatThrownBy(() -> OperatorConfig.from(Map.of(variable, value), "own"))
                .hasMessageContainingAll(variable, value);
    }
}
