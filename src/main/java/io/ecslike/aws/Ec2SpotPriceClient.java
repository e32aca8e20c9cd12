package io.ecslike.aws;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.Comparators;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotPrices.Quote;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.ec2.Ec2ClientBuilder;
import software.amazon.awssdk.services.ec2.model.DescribeSpotPriceHistoryRequest;
import software.amazon.awssdk.services.ec2.model.DescribeSpotPriceHistoryResponse;
import software.amazon.awssdk.services.ec2.model.Filter;
import software.amazon.awssdk.services.ec2.model.SpotPrice;

/** Reads current Linux spot prices from EC2, using the SDK's default credentials, endpoint and retry configuration. */
public final class Ec2SpotPriceClient {
    private static final List<String> LINUX_PRODUCT_DESCRIPTIONS = List.of("Linux/UNIX", "Linux/UNIX (Amazon VPC)");
    private static final int PAGE_SIZE = 1000;
    private static final int MAX_PAGES = 100;
    private static final int MAX_FILTER_VALUES = 190;
    private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(30);

    private final Consumer<Ec2ClientBuilder> clientCustomizer;

    public Ec2SpotPriceClient() {
        this(client -> {});
    }

    Ec2SpotPriceClient(Consumer<Ec2ClientBuilder> clientCustomizer) {
        this.clientCustomizer = clientCustomizer;
    }

    /**
     * Fetches all pages or throws, because a partial result would leave pools without a price.
     *
     * @param instanceTypes the instance types to fetch; an empty string element selects all types
     */
    public SpotPrices fetchPrices(String region, Set<String> instanceTypes, Instant now) throws IOException {
        Ec2ClientBuilder builder = Ec2Client.builder()
                .region(Region.of(region))
                .httpClientBuilder(UrlConnectionHttpClient.builder())
                .overrideConfiguration(configuration -> configuration.apiCallTimeout(PAGE_TIMEOUT));
        clientCustomizer.accept(builder);
        try (Ec2Client client = builder.build()) {
            return readPages(client, instanceTypes, now);
        } catch (AwsServiceException e) {
            throw new IOException(formatServiceError(e), e);
        } catch (SdkException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static SpotPrices readPages(Ec2Client client, Set<String> instanceTypes, Instant now) throws IOException {
        // With startTime=now, EC2 returns each pool's current price and no history.
        var request = DescribeSpotPriceHistoryRequest.builder()
                .startTime(now)
                .productDescriptions(LINUX_PRODUCT_DESCRIPTIONS)
                .maxResults(PAGE_SIZE);
        boolean includeAllTypes = instanceTypes.contains("");
        if (!includeAllTypes && instanceTypes.size() <= MAX_FILTER_VALUES) {
            // A filter accepts any string. The InstanceTypes parameter is an enum, so a typo in one service could fail
            // the request.
            request.filters(Filter.builder()
                    .name("instance-type")
                    .values(new TreeSet<>(instanceTypes))
                    .build());
        }
        Map<SpotPool, Quote> quotes = new HashMap<>();
        for (int pageIndex = 0; pageIndex < MAX_PAGES; pageIndex++) {
            DescribeSpotPriceHistoryResponse response = client.describeSpotPriceHistory(request.build());
            if (!response.hasSpotPriceHistory()) {
                throw new IOException(
                        "the response is not a DescribeSpotPriceHistory response; check the endpoint and proxy settings");
            }
            for (SpotPrice row : response.spotPriceHistory()) {
                if (includeAllTypes || instanceTypes.contains(Strings.nullToEmpty(row.instanceTypeAsString()))) {
                    mergeQuote(row, now, quotes);
                }
            }
            if (Strings.isNullOrEmpty(response.nextToken())) return new SpotPrices(quotes);
            request.nextToken(response.nextToken());
        }
        throw new IOException("EC2 pagination exceeded the limit of " + MAX_PAGES + " pages");
    }

    /** Keeps the quote with the latest timestamp, because row order is unspecified. Ignores an invalid row. */
    private static void mergeQuote(SpotPrice row, Instant now, Map<SpotPool, Quote> quotes) {
        Optional<BigDecimal> price = SpotPrices.parsePrice(Strings.nullToEmpty(row.spotPrice()));
        if (price.isEmpty()
                || Strings.isNullOrEmpty(row.instanceTypeAsString())
                || Strings.isNullOrEmpty(row.availabilityZone())
                || !LINUX_PRODUCT_DESCRIPTIONS.contains(Strings.nullToEmpty(row.productDescriptionAsString()))) {
            return;
        }
        quotes.merge(
                new SpotPool(row.instanceTypeAsString(), row.availabilityZone()),
                new Quote(price.get(), requireNonNullElse(row.timestamp(), now)),
                (existingQuote, newQuote) -> Comparators.max(existingQuote, newQuote, comparing(Quote::since)));
    }

    private static String formatServiceError(AwsServiceException e) {
        var details = e.awsErrorDetails();
        String message = "EC2 returned HTTP " + e.statusCode();
        return details == null || details.errorCode() == null
                ? message
                : message + " " + details.errorCode() + ": " + details.errorMessage();
    }
}
