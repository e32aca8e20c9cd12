package io.ecslike.operator.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookSecretTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

    @Test
    void validSecretDataRoundTripsUnchanged() {
        WebhookSecret secret = WebhookSecret.loadOrRenew(Map.of(), START);

        assertThat(WebhookSecret.loadOrRenew(secret.toSecretData(), START.plusSeconds(60))
                        .toSecretData())
                .isEqualTo(secret.toSecretData());
        assertThat(WebhookSecret.loadOrRenew(Map.of(), START).token()).isNotEqualTo(secret.token());
    }

    @Test
    void caBundleContainsSignerBeforeAndAfterRotation() {
        WebhookSecret previousSecret = WebhookSecret.loadOrRenew(Map.of(), START);
        Set<String> signerPems = new HashSet<>();
        for (int day = 20; day < 800; day += 20) {
            Instant now = START.plus(Duration.ofDays(day));
            WebhookSecret secret = WebhookSecret.loadOrRenew(previousSecret.toSecretData(), now);
            String signerPem = secret.getSigningAuthority(now).getCertificatePem();

            assertThat(decodeCaBundle(previousSecret)).contains(signerPem);
            assertThat(decodeCaBundle(secret))
                    .contains(previousSecret
                            .getSigningAuthority(now.minus(Duration.ofDays(20)))
                            .getCertificatePem());
            assertThat(secret.getSigningAuthority(now).getNotAfter()).isAfter(now);
            assertThat(secret.authorities()).hasSizeLessThanOrEqualTo(2);
            assertThat(secret.token()).isEqualTo(previousSecret.token());
            signerPems.add(signerPem);
            previousSecret = secret;
        }
        assertThat(signerPems).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "text",
                "-----BEGIN CERTIFICATE-----\nAAAA",
                "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n",
                "-----BEGIN CERTIFICATE-----\n!?\n-----END CERTIFICATE-----\n"
            })
    void corruptDataIsReplaced(String corruptValue) {
        String encoded = Base64.getEncoder().encodeToString(corruptValue.getBytes(UTF_8));

        WebhookSecret secret = WebhookSecret.loadOrRenew(Map.of("token", encoded, "authorities.pem", encoded), START);

        assertThat(secret.token()).hasSize(48);
        assertThat(secret.authorities()).hasSize(1);
    }

    private static String decodeCaBundle(WebhookSecret secret) {
        String bundle = new String(Base64.getDecoder().decode(secret.getCaBundle()), UTF_8);
        assertThat(bundle).doesNotContain("PRIVATE KEY");
        return bundle;
    }
}
