package io.ecslike.operator;

import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.io.IOException;
import java.time.Clock;
import java.util.Set;

/** SpotMarkets with a status that {@link MarketReconciler} produced. */
public final class MarketFixtures {
    private MarketFixtures() {}

    public static SpotMarket createMarketAfterFailedFirstFetch(String errorMessage) {
        SpotMarket market = createEc2Market();
        var reconciler = new MarketReconciler(_ -> Set.of("m5.large"), Clock.systemUTC(), (_, _, _) -> {
            throw new IOException(errorMessage);
        });
        market.setStatus(
                reconciler.reconcile(market).getResource().orElseThrow().getStatus());
        return market;
    }

    static SpotMarket createEc2Market() {
        var market = new SpotMarket();
        market.setMetadata(
                new ObjectMetaBuilder().withName("default").withGeneration(1L).build());
        market.setSpec(new SpotMarketSpec(null, new SpotMarketSpec.Ec2("us-east-1", null)));
        return market;
    }
}
