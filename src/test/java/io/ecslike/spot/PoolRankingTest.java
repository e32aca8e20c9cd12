package io.ecslike.spot;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.spot.SpotPrices.Quote;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PoolRankingTest {
    private static final Instant QUOTE_TIME = Instant.parse("2026-06-18T12:00:00Z");
    private static final SpotRules.InstanceTypeRule CR1 = createTypeRule("cr1", "1.0", "1.00");
    private static final SpotRules.InstanceTypeRule D2 = createTypeRule("d2", "0.7", "2.00");

    private static SpotRules.InstanceTypeRule createTypeRule(String name, String factor, String maxPrice) {
        return new SpotRules.InstanceTypeRule(
                name, new BigDecimal(factor), maxPrice.isEmpty() ? null : new BigDecimal(maxPrice));
    }

    private static SpotPool parsePool(String text) {
        return new SpotPool(text.substring(0, text.indexOf('/')), text.substring(text.indexOf('/') + 1));
    }

    /** Prices are written as {@code type/zone=price}. */
    private static PoolRanking createRanking(String prices, SpotRules.InstanceTypeRule... types) {
        Map<SpotPool, Quote> quotes = Stream.of(prices.split(" +"))
                .filter(token -> !token.isEmpty())
                .map(token -> token.split("="))
                .collect(toMap(parts -> parsePool(parts[0]), parts -> new Quote(new BigDecimal(parts[1]), QUOTE_TIME)));
        return PoolRanking.of(
                new SpotRules(true, "default", List.of(types), 0, 0, true, Duration.ZERO, Duration.ZERO),
                new SpotPrices(quotes));
    }

    private static String formatCandidates(PoolRanking ranking) {
        return ranking.listCandidatePools(List.of("a", "b", "c")).stream()
                .map(pool -> pool.instanceType() + "/" + pool.zone())
                .collect(joining(" "));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            higher price, lower score | cr1/a=0.55 cr1/b=0.49 d2/a=0.80 d2/c=0.65 | d2/c cr1/b cr1/a d2/a
            lower price and score     | cr1/b=0.40 d2/c=0.65                      | cr1/b d2/c
            tie uses list order       | cr1/b=0.49 d2/a=0.70                      | cr1/b d2/a
            first exceeds maxPrice    | cr1/b=1.10 d2/c=1.80                      | d2/c
            maxPrice is per type      | cr1/b=1.40 d2/c=1.50                      | d2/c
            all exceed maxPrice       | cr1/b=1.60 d2/c=2.10                      | ''
            the first has no price    | d2/c=0.65                                 | d2/c
            maxPrice is inclusive     | cr1/b=1.000 cr1/a=1 d2/c=2.01             | cr1/a cr1/b
            only others are priced    | m5/a=0.01                                 | ''
            no prices at all          | ''                                        | cr1/ d2/
            """)
    void ranksPoolsByScoreWithinMaxPrice(String name, String prices, String expected) {
        PoolRanking ranking = createRanking(prices, CR1, D2);
        assertThat(formatCandidates(ranking)).as(name).isEqualTo(expected);
    }

    @Test
    void unpricedPoolsRankLastAndEquallyAcrossZones() {
        PoolRanking ranking = createRanking("m5/b=9", createTypeRule("c5", "1", ""), createTypeRule("m5", "1", ""));
        assertThat(formatCandidates(ranking)).isEqualTo("m5/b c5/ m5/a m5/c");
        assertThat(ranking.getRank(parsePool("c5/a"))).isEqualTo(ranking.getRank(parsePool("c5/never-seen")));
        assertThat(ranking.isRankedByListOrder()).isFalse();
        assertThat(createRanking("", CR1).isRankedByListOrder()).isTrue();
    }

    @Test
    void emptyTypeListAcceptsAnyTypeAndRanksByPrice() {
        PoolRanking ranking = createRanking("m5/a=2 c5/a=1 r5/a=2");
        assertThat(formatCandidates(ranking)).isEqualTo("/");
        assertThat(Stream.of("c5/a", "m5/a", "r5/a", "x1/a").map(text -> ranking.getRank(parsePool(text))))
                .containsExactly(0, 1, 1, 3);
        assertThat(ranking.isUnlisted(parsePool("x1/a"))).isFalse();
    }

    @Test
    void reportsExclusionReason() {
        PoolRanking ranking = createRanking("d2/a=2.50 d2/b=1", CR1, D2);
        assertThat(ranking.listScoredPools().stream()
                        .map(scoredPool -> scoredPool.pool().getLabel() + " " + scoredPool.score() + " "
                                + scoredPool.exclusionReason()))
                .containsExactly(
                        "d2 in b 0.7 ",
                        "d2 in a 1.750 above its maxPrice of 2.00",
                        "cr1 null no price to check against its maxPrice");
        assertThat(ranking.findMaxPriceExceededTime(parsePool("d2/a"))).isEqualTo(QUOTE_TIME);
        assertThat(ranking.findMaxPriceExceededTime(parsePool("d2/b"))).isNull();
        assertThat(ranking.findMaxPriceExceededTime(parsePool("cr1/a"))).isNull();
        assertThat(ranking.isUnlisted(parsePool("m5/a"))).isTrue();
        assertThat(ranking.getRank(parsePool("m5/a"))).isEqualTo(PoolRanking.EXCLUDED_RANK);
    }

    @Test
    void moveRequiresTenPercentLowerScore() {
        PoolRanking ranking = createRanking("cr1/a=1.00 cr1/b=0.91 cr1/c=0.90 cr1/d=1.01", CR1);
        assertThat(ranking.isSignificantlyBetter(parsePool("cr1/b"), parsePool("cr1/a")))
                .isFalse();
        assertThat(ranking.isSignificantlyBetter(parsePool("cr1/c"), parsePool("cr1/a")))
                .isTrue();
        assertThat(ranking.isSignificantlyBetter(parsePool("cr1/a"), parsePool("cr1/d")))
                .as("source pool is excluded")
                .isTrue();
        assertThat(createRanking("", CR1, D2).isSignificantlyBetter(parsePool("cr1/a"), parsePool("d2/a")))
                .isTrue();
        assertThat(createRanking("", CR1, D2).isSignificantlyBetter(parsePool("cr1/a"), parsePool("cr1/b")))
                .isFalse();
    }
}
