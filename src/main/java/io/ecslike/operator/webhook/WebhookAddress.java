package io.ecslike.operator.webhook;

import java.net.URI;
import java.util.Optional;

/**
 * The address at which the API server calls the webhook.
 *
 * @param service the chart's Service behind {@code url}; if empty, {@code url} is called directly
 * @param port the port to listen on
 */
public record WebhookAddress(URI url, Optional<String> service, int port) {}
