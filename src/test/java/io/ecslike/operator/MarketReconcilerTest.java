package io.ecslike.operator;

import static io.ecslike.aws.Ec2Stub.createErrorResponse;
import static io.ecslike.aws.Ec2Stub.createPage;
import static io.ecslike.aws.Ec2Stub.createPriceRow;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.api.Condition;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.aws.Ec2Stub;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MarketReconcilerTest {
    private static final Instant START = Instant.parse("2026-06-18T12:00:00Z");
    private static final String PRICE_TIMESTAMP = "2026-06-18T09:00:00Z";
    private static final SpotPool M5_POOL = new SpotPool("m5.large", "a");
    private static final SpotPool C5_POOL = new SpotPool("c5.large", "a");

    @AutoClose
    private final Ec2Stub ec2 = new Ec2Stub();

    private final SpotMarket market = MarketFixtures.createEc2Market();
    private Set<String> instanceTypes = Set.of("m5.large");
    private Instant now = START;
    private MarketReconciler reconciler = createReconciler();

    MarketReconcilerTest() throws IOException {}

    private MarketReconciler createReconciler() {
        InstantSource clock = () -> now;
        return new MarketReconciler(
                name -> instanceTypes, clock.withZone(ZoneOffset.UTC), ec2.createClient()::fetchPrices);
    }

    private UpdateControl<SpotMarket> reconcileMarket() {
        UpdateControl<SpotMarket> control = reconciler.reconcile(market);
        control.getResource().ifPresent(updated -> market.setStatus(updated.getStatus()));
        return control;
    }

    private void setListedPrices(String m5Price, String c5Price) {
        market.setSpec(new SpotMarketSpec(
                List.of(
                        new SpotMarketSpec.Price("m5.large", "a", new BigDecimal(m5Price)),
                        new SpotMarketSpec.Price("c5.large", "a", new BigDecimal(c5Price))),
                null));
    }

    private Map<SpotPool, SpotPrices.Quote> getQuotes() {
        return SpotMarketConverter.getPrices(market).quotes();
    }

    private Condition getReadyCondition() {
        return market.getStatus().conditions().getFirst();
    }

    @Test
    void updatesListedPriceTimestampOnlyWhenPriceChanges() {
        setListedPrices("0.05", "0.04");
        assertThat(getQuotes().get(M5_POOL).since())
                .as("timestamp of a market without status")
                .isEqualTo(Instant.EPOCH);
        reconcileMarket();
        now = START.plusSeconds(60);
        assertThat(reconcileMarket().isNoUpdate()).isTrue();

        setListedPrices("0.050", "0.9");
        assertThat(getQuotes().get(C5_POOL).price())
                .as("changed price applies immediately")
                .isEqualByComparingTo("0.9");
        assertThat(getQuotes().get(C5_POOL).since())
                .as("timestamp of a changed price before reconcile")
                .isAfter(now);
        reconcileMarket();
        assertThat(getQuotes().get(M5_POOL).since()).isEqualTo(START);
        assertThat(getQuotes().get(C5_POOL).since()).isEqualTo(now);
        assertThat(ec2.getRequests()).isEmpty();
    }

    @Test
    void retainsLastPricesAcrossFailuresAndRestartAndReportsTheirAge() {
        ec2.setResponses(
                createPage("", createPriceRow("m5.large", "a", "0.05", PRICE_TIMESTAMP)),
                createErrorResponse(403, "UnauthorizedOperation"));
        assertThat(reconcileMarket().getScheduleDelay()).contains(300_000L);
        Map<SpotPool, SpotPrices.Quote> fetchedQuotes = getQuotes();

        reconciler = createReconciler();
        now = START.plus(Duration.ofMinutes(125));
        assertThat(Stream.generate(() -> reconcileMarket().getScheduleDelay().orElseThrow() / 1000)
                        .limit(8)
                        .toList())
                .containsExactly(5L, 10L, 20L, 40L, 80L, 160L, 300L, 300L);
        assertThat(getQuotes()).containsOnlyKeys(M5_POOL).isEqualTo(fetchedQuotes);
        assertThat(getReadyCondition().status()).isEqualTo("False");
        assertThat(getReadyCondition().message()).contains("403 UnauthorizedOperation", "2h5m old");

        ec2.setResponses(createPage("", createPriceRow("m5.large", "a", "0.05", now.toString())));
        reconcileMarket();
        assertThat(getReadyCondition().status()).isEqualTo("True");
        assertThat(market.getStatus().lastFetchTime()).isEqualTo(now.toString());
        assertThat(getQuotes().get(M5_POOL).since())
                .as("an unchanged price keeps its timestamp")
                .isEqualTo(PRICE_TIMESTAMP);
    }

    @Test
    void dropsUnusedInstanceTypeOnlyAfterWarmUpPeriod() {
        ec2.setResponses(createPage(
                "",
                createPriceRow("m5.large", "a", "0.05", PRICE_TIMESTAMP),
                createPriceRow("c5.large", "a", "0.04", PRICE_TIMESTAMP)));
        instanceTypes = Set.of("m5.large", "c5.large");
        reconcileMarket();

        reconciler = createReconciler();
        instanceTypes = Set.of();
        reconcileMarket();
        assertThat(ec2.getRequests()).hasSize(1);
        instanceTypes = Set.of("m5.large");
        reconcileMarket();
        assertThat(getQuotes()).containsOnlyKeys(M5_POOL, C5_POOL);
        now = START.plusSeconds(300);
        reconcileMarket();
        assertThat(getQuotes()).containsOnlyKeys(M5_POOL);
    }
}
