package io.ecslike.spot;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A market's prices. A pool that is missing has an unknown price, never a price of 0. */
public record SpotPrices(Map<SpotPool, Quote> quotes) {
    public static final SpotPrices NONE = new SpotPrices(Map.of());

    private static final Pattern DECIMAL = Pattern.compile("\\d{1,9}(\\.\\d{1,20})?([eE]-\\d{1,2})?");

    /**
     * One pool's price.
     *
     * @param price per instance-hour, greater than 0
     * @param since when this price took effect
     */
    public record Quote(BigDecimal price, Instant since) {
        /**
         * Returns {@code previous} if its price is equal, because EC2 repeats prices with new timestamps; otherwise
         * this quote.
         */
        public Quote mergeWithPrevious(@Nullable Quote previous) {
            return previous != null && previous.price.compareTo(price) == 0 ? previous : this;
        }
    }

    public SpotPrices {
        quotes = Map.copyOf(quotes);
    }

    /** Returns the quote of {@code pool}, else its type's quote for any zone, else null. */
    public @Nullable Quote findQuote(SpotPool pool) {
        Quote exactQuote = quotes.get(pool);
        return exactQuote != null ? exactQuote : quotes.get(new SpotPool(pool.instanceType(), ""));
    }

    /** Returns these prices, keeping the timestamp from {@code previous} for each unchanged price. */
    public SpotPrices mergeWithPrevious(SpotPrices previous) {
        return new SpotPrices(Maps.transformEntries(
                quotes, (pool, quote) -> requireNonNull(quote).mergeWithPrevious(previous.quotes.get(pool))));
    }

    /**
     * Parses a price in EC2's format. Returns empty unless {@code text} matches {@code DECIMAL} and is greater than 0.
     */
    public static Optional<BigDecimal> parsePrice(String text) {
        if (!DECIMAL.matcher(text).matches()) return Optional.empty();
        return Optional.of(new BigDecimal(text)).filter(price -> price.signum() > 0);
    }
}
