package io.ecslike.spot;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.ecslike.spot.SpotPrices.Quote;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One service's ranking of spot pools at one set of prices.
 *
 * <ol>
 *   <li>Priced pools, by price x selectionFactor, then the type's index in the list, then zone.
 *   <li>Unpriced pools, by the type's index in the list.
 * </ol>
 *
 * <p>A pool is excluded if its type is missing from a non-empty list, or if its price is not known to be within the
 * type's maxPrice. A market with no prices excludes no pool by price, so that an outage of the price source does not
 * stall a service.
 */
public final class PoolRanking {
    public static final int EXCLUDED_RANK = Integer.MAX_VALUE;

    /** A running task is moved for price alone only if the target pool's score is lower by at least this percentage. */
    public static final int MIN_SAVINGS_PERCENT = 10;

    private static final SpotRules.InstanceTypeRule ANY_TYPE = new SpotRules.InstanceTypeRule("", BigDecimal.ONE, null);

    /**
     * One entry of the ranking.
     *
     * @param exclusionReason why the pool is excluded; empty if it is acceptable
     */
    public record ScoredPool(
            SpotPool pool,
            @Nullable BigDecimal price,
            @Nullable BigDecimal score,
            String exclusionReason) {}

    private final SpotRules rules;
    private final SpotPrices prices;
    private final Map<String, Integer> indexByInstanceType = new HashMap<>();
    private final Map<SpotPool, Integer> rankByPricedPool = new HashMap<>();
    private final SetMultimap<String, String> pricedZonesByType = HashMultimap.create();
    private final List<ScoredPool> pricedPools;

    private PoolRanking(SpotRules rules, SpotPrices prices) {
        this.rules = rules;
        this.prices = prices;
        for (int i = 0; i < rules.types().size(); i++) {
            indexByInstanceType.putIfAbsent(rules.types().get(i).name(), i);
        }
        Comparator<ScoredPool> byScore = comparing((ScoredPool scoredPool) -> requireNonNull(scoredPool.score()))
                .thenComparingInt(scoredPool -> getTypeIndex(scoredPool.pool()))
                .thenComparing(scoredPool -> scoredPool.pool().zone());
        pricedPools = prices.quotes().keySet().stream()
                .filter(pool -> !isUnlisted(pool))
                .map(this::scorePool)
                .sorted(byScore.thenComparing(scoredPool -> scoredPool.pool().instanceType()))
                .toList();
        int rank = 0;
        for (int i = 0; i < pricedPools.size(); i++) {
            ScoredPool scoredPool = pricedPools.get(i);
            if (i > 0 && byScore.compare(pricedPools.get(i - 1), scoredPool) != 0) rank++;
            pricedZonesByType.put(
                    scoredPool.pool().instanceType(), scoredPool.pool().zone());
            rankByPricedPool.put(scoredPool.pool(), scoredPool.exclusionReason().isEmpty() ? rank : EXCLUDED_RANK);
        }
    }

    public static PoolRanking of(SpotRules rules, SpotPrices prices) {
        return new PoolRanking(rules, prices);
    }

    /**
     * Lower is better; {@link #EXCLUDED_RANK} means that {@code pool} is not acceptable. Pools that the rules do not distinguish
     * have equal ranks.
     */
    public int getRank(SpotPool pool) {
        Integer rank = rankByPricedPool.get(pool);
        if (rank == null) rank = rankByPricedPool.get(new SpotPool(pool.instanceType(), ""));
        if (rank != null) return rank;
        return getExclusionReason(pool, null).isEmpty() ? pricedPools.size() + getTypeIndex(pool) : EXCLUDED_RANK;
    }

    /**
     * Returns the pools that a waiting task can request from a node autoscaler, best first. An empty type or zone means
     * any.
     *
     * <p>If no types are listed, returns one request for any spot node, because the autoscaler determines which types
     * fit the task.
     *
     * @param knownZones the zones to add for a type that has prices in only some zones
     */
    public List<SpotPool> listCandidatePools(Collection<String> knownZones) {
        Set<SpotPool> pools = new HashSet<>();
        if (rules.types().isEmpty()) pools.add(new SpotPool("", ""));
        for (SpotRules.InstanceTypeRule type : rules.types()) {
            List<String> pricedZones =
                    streamPricedZones(type).filter(zone -> !zone.isEmpty()).toList();
            Stream<String> zones = pricedZones.isEmpty()
                    ? Stream.of("")
                    : Stream.concat(pricedZones.stream(), knownZones.stream().filter(zone -> !zone.isEmpty()));
            zones.forEach(zone -> pools.add(new SpotPool(type.name(), zone)));
        }
        return pools.stream()
                .filter(pool -> getRank(pool) != EXCLUDED_RANK)
                .sorted(Comparator.comparingInt(this::getRank).thenComparing(SpotPool::zone))
                .toList();
    }

    /**
     * Returns every priced pool of the service's types and each listed type without a price; best first, excluded pools
     * last.
     */
    public List<ScoredPool> listScoredPools() {
        Stream<ScoredPool> unpriced = rules.types().stream()
                .filter(type -> streamPricedZones(type).findAny().isEmpty())
                .map(type -> scorePool(new SpotPool(type.name(), "")));
        return Stream.concat(pricedPools.stream(), unpriced)
                .sorted(Comparator.comparingInt(scoredPool -> getRank(scoredPool.pool())))
                .toList();
    }

    /** Whether no pool has a price, so that the order of the type list determines the ranks. */
    public boolean isRankedByListOrder() {
        return pricedPools.isEmpty();
    }

    /**
     * Returns when the current price of {@code pool} took effect, or null unless that price exceeds the type's
     * maxPrice.
     */
    public @Nullable Instant findMaxPriceExceededTime(SpotPool pool) {
        Quote quote = prices.findQuote(pool);
        BigDecimal maxPrice = getTypeRule(pool).maxPrice();
        return quote != null && maxPrice != null && quote.price().compareTo(maxPrice) > 0 ? quote.since() : null;
    }

    /** Whether the service lists instance types and the type of {@code pool} is not among them. */
    public boolean isUnlisted(SpotPool pool) {
        return !indexByInstanceType.isEmpty() && !indexByInstanceType.containsKey(pool.instanceType());
    }

    /**
     * Whether {@code target} justifies a move from {@code source}: its score is lower by {@link #MIN_SAVINGS_PERCENT}, or
     * its rank is better and either pool has no price.
     */
    public boolean isSignificantlyBetter(SpotPool target, SpotPool source) {
        if (getRank(target) >= getRank(source)) return false;
        BigDecimal targetScore = scorePool(target).score();
        BigDecimal sourceScore = scorePool(source).score();
        if (getRank(source) == EXCLUDED_RANK || targetScore == null || sourceScore == null) return true;
        return targetScore.compareTo(sourceScore.multiply(BigDecimal.valueOf(100L - MIN_SAVINGS_PERCENT, 2))) <= 0;
    }

    private ScoredPool scorePool(SpotPool pool) {
        Quote quote = prices.findQuote(pool);
        BigDecimal price = quote == null ? null : quote.price();
        BigDecimal score =
                price == null ? null : price.multiply(getTypeRule(pool).selectionFactor());
        return new ScoredPool(pool, price, score, getExclusionReason(pool, price));
    }

    private String getExclusionReason(SpotPool pool, @Nullable BigDecimal price) {
        if (!rules.enabled()) return "spot is disabled";
        if (isUnlisted(pool)) return "not among the service's instanceTypes";
        BigDecimal maxPrice = getTypeRule(pool).maxPrice();
        if (maxPrice == null) return "";
        if (price == null) return prices.quotes().isEmpty() ? "" : "no price to check against its maxPrice";
        return price.compareTo(maxPrice) > 0 ? "above its maxPrice of " + maxPrice.toPlainString() : "";
    }

    private Stream<String> streamPricedZones(SpotRules.InstanceTypeRule type) {
        return pricedZonesByType.get(type.name()).stream();
    }

    private SpotRules.InstanceTypeRule getTypeRule(SpotPool pool) {
        Integer index = indexByInstanceType.get(pool.instanceType());
        return index == null ? ANY_TYPE : rules.types().get(index);
    }

    private int getTypeIndex(SpotPool pool) {
        return indexByInstanceType.getOrDefault(pool.instanceType(), 0);
    }
}
