package io.ecslike.convert;

import static java.util.Comparator.comparing;

import com.google.common.collect.Comparators;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.api.SpotMarketStatus;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotPrices.Quote;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts between a SpotMarket's price lists and {@link SpotPrices}. */
public final class SpotMarketConverter {
    /**
     * The placeholder timestamp of a price that is not yet recorded in the status. It is in the future, so the price
     * triggers no move until it is recorded.
     */
    private static final Instant UNRECORDED_TIMESTAMP = Instant.parse("9999-01-01T00:00:00Z");

    private SpotMarketConverter() {}

    /**
     * Returns the current prices: {@code spec.prices} if set, otherwise the last fetched prices. For a market with no
     * status, such as one loaded from a file, prices are dated at its creation time.
     */
    public static SpotPrices getPrices(SpotMarket market) {
        boolean reconciled = market.getStatus() != null && market.getStatus().observedGeneration() > 0;
        String creationTimestamp =
                market.getMetadata() == null ? null : market.getMetadata().getCreationTimestamp();
        return getPrices(
                market,
                reconciled
                        ? UNRECORDED_TIMESTAMP
                        : creationTimestamp == null ? Instant.EPOCH : parseTimestamp(creationTimestamp));
    }

    /**
     * Returns the current prices. Entries of {@code spec.prices} that are not yet in the status are dated {@code
     * changedAt}.
     */
    public static SpotPrices getPrices(SpotMarket market, Instant changedAt) {
        SpotPrices statusPrices = getStatusPrices(market.getStatus());
        List<SpotMarketSpec.Price> specPrices =
                market.getSpec() == null ? null : market.getSpec().prices();
        if (specPrices == null) return statusPrices;
        Map<SpotPool, Quote> quotes = new HashMap<>();
        for (SpotMarketSpec.Price price : specPrices) {
            putIfPositive(quotes, new SpotPool(price.instanceType(), price.zone()), price.price(), changedAt);
        }
        return new SpotPrices(quotes).mergeWithPrevious(statusPrices);
    }

    /** Sorts by instance type and zone, so that equal prices produce an equal status. */
    public static List<SpotMarketStatus.Price> toStatus(SpotPrices prices) {
        return prices.quotes().entrySet().stream()
                .map(entry -> new SpotMarketStatus.Price(
                        entry.getKey().instanceType(),
                        entry.getKey().zone(),
                        entry.getValue().price(),
                        entry.getValue().since().toString()))
                .sorted(comparing(SpotMarketStatus.Price::instanceType).thenComparing(SpotMarketStatus.Price::zone))
                .toList();
    }

    private static SpotPrices getStatusPrices(@Nullable SpotMarketStatus status) {
        if (status == null) return SpotPrices.NONE;
        Map<SpotPool, Quote> quotes = new HashMap<>();
        for (SpotMarketStatus.Price price : status.prices()) {
            putIfPositive(
                    quotes,
                    new SpotPool(price.instanceType(), price.zone()),
                    price.price(),
                    parseTimestamp(price.since()));
        }
        return new SpotPrices(quotes);
    }

    private static void putIfPositive(Map<SpotPool, Quote> quotes, SpotPool pool, BigDecimal price, Instant since) {
        if (price.signum() > 0) quotes.put(pool, new Quote(price, since));
    }

    private static Instant parseTimestamp(String text) {
        try {
            Instant instant = Instant.parse(text);
            return Comparators.min(instant, UNRECORDED_TIMESTAMP);
        } catch (DateTimeParseException _) {
            return UNRECORDED_TIMESTAMP;
        }
    }
}
