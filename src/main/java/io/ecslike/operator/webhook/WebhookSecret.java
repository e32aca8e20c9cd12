package io.ecslike.operator.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * The token and certificate authorities that all replicas share to serve the webhook. A new authority is in the CA
 * bundle for 60 days before it signs a certificate, so rotation needs no coordination and causes no downtime.
 *
 * @param authorities oldest first
 */
record WebhookSecret(String token, List<CertificateWithKey> authorities) {
    private static final Logger LOG = Logger.getLogger(WebhookSecret.class);
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Duration AUTHORITY_LIFETIME = Duration.ofDays(365);
    private static final Duration RENEW_BEFORE_EXPIRY = Duration.ofDays(90);
    private static final Duration STOP_SIGNING_BEFORE_EXPIRY = Duration.ofDays(30);
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);
    private static final String TOKEN_KEY = "token";
    private static final String AUTHORITIES_KEY = "authorities.pem";

    /** Parses a Secret's {@code data}, replacing values that are missing, corrupt or about to expire. */
    static WebhookSecret loadOrRenew(Map<String, String> data, Instant now) {
        String token = decodeEntry(data, TOKEN_KEY);
        List<CertificateWithKey> authorities = new ArrayList<>();
        try {
            authorities.addAll(CertificateWithKey.parsePem(decodeEntry(data, AUTHORITIES_KEY)));
        } catch (IOException | IllegalStateException e) {
            LOG.warnf("Replacing the webhook's corrupt certificates: %s", e.getMessage());
        }
        authorities.removeIf(authority -> !expiresAfter(authority, now));
        if (authorities.stream().noneMatch(authority -> expiresAfter(authority, now.plus(RENEW_BEFORE_EXPIRY)))) {
            authorities.add(CertificateWithKey.createAuthority(now.minus(CLOCK_SKEW), now.plus(AUTHORITY_LIFETIME)));
        }
        return new WebhookSecret(token.matches("[0-9a-f]{48}") ? token : generateToken(), List.copyOf(authorities));
    }

    CertificateWithKey getSigningAuthority(Instant now) {
        return authorities.stream()
                .filter(authority -> expiresAfter(authority, now.plus(STOP_SIGNING_BEFORE_EXPIRY)))
                .findFirst()
                .orElseThrow();
    }

    String getCaBundle() {
        return encodeBase64(
                authorities.stream().map(CertificateWithKey::getCertificatePem).collect(joining()));
    }

    Map<String, String> toSecretData() {
        String pem = authorities.stream()
                .map(authority -> authority.getCertificatePem() + authority.getKeyPem())
                .collect(joining());
        return Map.of(TOKEN_KEY, encodeBase64(token), AUTHORITIES_KEY, encodeBase64(pem));
    }

    private static boolean expiresAfter(CertificateWithKey certificate, Instant time) {
        return certificate.getNotAfter().isAfter(time);
    }

    private static String generateToken() {
        byte[] bytes = new byte[24];
        RANDOM.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static String decodeEntry(Map<String, String> data, String key) {
        return new String(Base64.getDecoder().decode(data.getOrDefault(key, "")), UTF_8);
    }

    private static String encodeBase64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
