package io.ecslike.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.api.Condition;
import io.ecslike.api.SpotMarket;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.operator.MarketFixtures;
import io.ecslike.spot.PoolRanking;
import io.ecslike.spot.SpotRules;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ServiceConditionsBuilderTest {
    @Test
    void pricesKnownMessageStatesTheRankingOnceAfterFailedFirstFetch() {
        SpotMarket market = MarketFixtures.createMarketAfterFailedFirstFetch("403 UnauthorizedOperation");
        var rules = new SpotRules(
                true,
                "default",
                List.of(new SpotRules.InstanceTypeRule("m5.large", BigDecimal.ONE, null)),
                0,
                0,
                false,
                Duration.ZERO,
                Duration.ZERO);
        PoolRanking ranking = PoolRanking.of(rules, SpotMarketConverter.getPrices(market));

        Condition condition = new ServiceConditionsBuilder(List.of(), 1, Instant.EPOCH)
                .buildPricesKnownCondition("default", market, ranking);

        assertThat(condition.reason()).isEqualTo("FetchFailed");
        assertThat(condition.message())
                .isEqualTo(
                        "SpotMarket default: Cannot fetch prices: 403 UnauthorizedOperation. No prices are available, so pools are ranked in the order of spec.spot.instanceTypes.");
    }
}
