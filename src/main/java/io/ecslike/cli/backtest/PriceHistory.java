package io.ecslike.cli.backtest;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.ecslike.documents.Document;
import io.ecslike.documents.InputException;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The price changes relevant to one service, from the output of {@code aws ec2 describe-spot-price-history}. Rows are
 * streamed, in any order, from any number of files and pages.
 */
public final class PriceHistory {

    private static final String USAGE_HINT = "save the output of 'aws ec2 describe-spot-price-history --output json'";

    private static final DateTimeFormatter TIMESTAMP_FORMAT = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT);

    record PriceChange(long epochSecond, SpotPool pool, BigDecimal price) {}

    private final Predicate<SpotPool> poolFilter;
    private final String product;
    private final List<PriceChange> changes = new ArrayList<>();
    private final Interner<SpotPool> poolInterner = Interners.newStrongInterner();
    private final Interner<BigDecimal> priceInterner = Interners.newStrongInterner();
    private @Nullable Row firstRowWithoutProduct;
    private boolean hasOtherProducts;
    private long lastEpochSecond = Long.MIN_VALUE;

    public PriceHistory(Predicate<SpotPool> poolFilter, String product) {
        this.poolFilter = poolFilter;
        this.product = stripVpcSuffix(product);
    }

    public void addPrices(Document document) {
        if (Stream.of("SpotPrice", "Timestamp", "AvailabilityZone").noneMatch(document.getJson()::has)) {
            throw new InputException(document.locateField(""), "has no SpotPriceHistory list; " + USAGE_HINT);
        }
        addPrices(new Row(document));
    }

    /** Returns the zones of the rows that match {@code poolFilter} and {@code product}. */
    public Set<String> getZones() {
        return changes.stream().map(change -> change.pool().zone()).collect(toSet());
    }

    /**
     * Returns the changes oldest first. Equal timestamps are ordered by ascending price, so the result does not depend
     * on file order.
     */
    List<PriceChange> getSortedChanges() {
        changes.sort(Comparator.comparingLong(PriceChange::epochSecond).thenComparing(PriceChange::price));
        return changes;
    }

    /**
     * Returns the timestamp of the last row of any instance type. Until then, a pool without a new row has an unchanged
     * price.
     */
    long getLastEpochSecond() {
        return lastEpochSecond;
    }

    private void addPrices(Row row) {
        var pool = new SpotPool(row.getRequiredText("InstanceType"), row.getRequiredText("AvailabilityZone"));
        long epochSecond = row.parseEpochSecond();
        lastEpochSecond = Math.max(lastEpochSecond, epochSecond);
        String rowProduct = stripVpcSuffix(
                row.document().getJson().path("ProductDescription").asText(""));
        boolean isOtherProduct = !rowProduct.isEmpty() && !rowProduct.equalsIgnoreCase(product);
        hasOtherProducts |= isOtherProduct;
        if (rowProduct.isEmpty() && firstRowWithoutProduct == null) firstRowWithoutProduct = row;
        if (hasOtherProducts && firstRowWithoutProduct != null) {
            throw firstRowWithoutProduct.createFieldError(
                    "ProductDescription", "is missing, and other rows are not for " + product);
        }
        if (!isOtherProduct && poolFilter.test(pool)) {
            changes.add(
                    new PriceChange(epochSecond, poolInterner.intern(pool), priceInterner.intern(row.parsePrice())));
        }
    }

    private static String stripVpcSuffix(String product) {
        return product.replace("(Amazon VPC)", "").strip();
    }

    private record Row(Document document) {
        String getRequiredText(String field) {
            String text = document.getJson().path(field).asText("").strip();
            if (text.isEmpty()) throw createFieldError(field, "is missing from this row");
            return text;
        }

        BigDecimal parsePrice() {
            return SpotPrices.parsePrice(getRequiredText("SpotPrice"))
                    .orElseThrow(() -> createFieldError("SpotPrice", "must be a number above 0, such as 0.0437"));
        }

        long parseEpochSecond() {
            try {
                return OffsetDateTime.parse(getRequiredText("Timestamp").replace(' ', 'T'), TIMESTAMP_FORMAT)
                        .toEpochSecond();
            } catch (DateTimeParseException _) {
                throw createFieldError(
                        "Timestamp", "must be a timestamp with a UTC offset, such as 2026-06-18T22:28:28Z");
            }
        }

        private InputException createFieldError(String field, String message) {
            return new InputException(document.locateField(field), message);
        }
    }
}
