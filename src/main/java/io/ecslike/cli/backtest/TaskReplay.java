package io.ecslike.cli.backtest;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.ecslike.cli.backtest.PriceHistory.PriceChange;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotPrices.Quote;
import io.ecslike.spot.SpotRules;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Simulates one task over the price history. Times are in epoch seconds. */
final class TaskReplay {
    private static final long NEVER = Long.MAX_VALUE;

    private final String name;
    private final SpotRules rules;
    private final Map<String, BigDecimal> factorByType;
    private final Backtest.MoveSettings moveSettings;
    private final CostAccumulator costAccumulator;
    private final Map<SpotPool, Quote> quotes = new HashMap<>();
    private PoolRanking ranking;
    private PoolRanking.@Nullable ScoredPool bestPool;
    private @Nullable SpotPool currentPool;
    private long now;
    private long placedAt;
    private int switchCount;

    TaskReplay(String name, SpotRules rules, Backtest.MoveSettings moveSettings, long start, long end) {
        this.name = name;
        this.rules = rules;
        this.factorByType = rules.types().stream()
                .collect(toMap(SpotRules.InstanceTypeRule::name, SpotRules.InstanceTypeRule::selectionFactor));
        this.moveSettings = moveSettings;
        this.costAccumulator = new CostAccumulator(start, end);
        this.ranking = PoolRanking.of(rules, SpotPrices.NONE);
        this.now = start;
    }

    /** Must be called in chronological order. */
    void applyPriceChange(PriceChange change) {
        if (!factorByType.containsKey(change.pool().instanceType())) return;
        boolean rerank = requiresReranking(change);
        if (rerank) advanceTo(change.epochSecond());
        var quote = new Quote(change.price(), Instant.ofEpochSecond(change.epochSecond()));
        quotes.merge(change.pool(), quote, (previousQuote, newQuote) -> newQuote.mergeWithPrevious(previousQuote));
        if (rerank) rankPools();
    }

    BacktestReport.ScenarioResult finishReplay(long end) {
        advanceTo(end);
        return costAccumulator.buildResult(name, switchCount);
    }

    /**
     * Ranking dominates the run time, so it is skipped unless the change affects {@code currentPool} or could change
     * {@code bestPool}.
     */
    private boolean requiresReranking(PriceChange change) {
        if (bestPool == null
                || change.pool().equals(currentPool)
                || change.pool().equals(bestPool.pool())) {
            return true;
        }
        return change.price().multiply(getSelectionFactor(change.pool())).compareTo(requireNonNull(bestPool.score()))
                <= 0;
    }

    /** The operator also accepts an unpriced pool without maxPrice. It is excluded here because its cost is unknown. */
    private void rankPools() {
        ranking = PoolRanking.of(rules, new SpotPrices(quotes));
        PoolRanking.ScoredPool topRanked = ranking.listScoredPools().getFirst();
        bestPool = topRanked.exclusionReason().isEmpty() && topRanked.price() != null ? topRanked : null;
    }

    private void advanceTo(long to) {
        long from = now;
        if (to <= from) return;
        now = to;
        if (bestPool == null) costAccumulator.recordStall(from, to);
        long moveTime = bestPool == null ? NEVER : Math.max(from, computeMoveTime(bestPool.pool()));
        recordCost(from, Math.min(moveTime, to));
        if (bestPool == null || moveTime >= to) return;
        if (currentPool != null) switchCount++;
        currentPool = bestPool.pool();
        placedAt = moveTime;
        recordCost(moveTime, to);
    }

    private long computeMoveTime(SpotPool targetPool) {
        if (currentPool == null) return Long.MIN_VALUE;
        long minAgeReachedAt = placedAt + moveSettings.minTaskAge().toSeconds();
        Instant overMaxPriceSince = ranking.findMaxPriceExceededTime(currentPool);
        if (overMaxPriceSince != null) {
            return Math.max(
                    minAgeReachedAt,
                    overMaxPriceSince.plus(moveSettings.minTaskAge()).getEpochSecond());
        }
        return moveSettings.rebalancing() && ranking.isSignificantlyBetter(targetPool, currentPool)
                ? minAgeReachedAt
                : NEVER;
    }

    /** maxPrice does not cap the cost: without an acceptable pool, a running task stays and pays the market price. */
    private void recordCost(long from, long to) {
        if (currentPool == null) return;
        double price = requireNonNull(quotes.get(currentPool)).price().doubleValue();
        costAccumulator.recordUsage(
                from,
                to,
                currentPool.instanceType(),
                price,
                getSelectionFactor(currentPool).doubleValue());
    }

    private BigDecimal getSelectionFactor(SpotPool pool) {
        return requireNonNull(factorByType.get(pool.instanceType()));
    }
}
