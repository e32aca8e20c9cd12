package io.ecslike.operator;

import static io.ecslike.aws.Ec2Stub.createErrorResponse;
import static io.ecslike.aws.Ec2Stub.createPage;
import static io.ecslike.aws.Ec2Stub.createPriceRow;
import static io.ecslike.sandbox.AwaitilityDefaults.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketStatus;
import io.ecslike.aws.Ec2Stub;
import io.ecslike.sandbox.Sandbox.Option;
import io.ecslike.sandbox.TestCluster;
import io.javaoperatorsdk.operator.Operator;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs only the market reconciler, against a real API server and an EC2 stub. */
class MarketReconcilerIT {
    @RegisterExtension
    static TestCluster cluster = TestCluster.withoutOperator(Option.CRDS);

    private static final String PRICE_TIMESTAMP = "2026-06-18T09:00:00Z";

    @AutoClose
    private final Ec2Stub ec2 = new Ec2Stub();

    private final Set<String> instanceTypes = ConcurrentHashMap.newKeySet();
    private final MarketReconciler reconciler =
            new MarketReconciler(name -> instanceTypes, Clock.systemUTC(), ec2.createClient()::fetchPrices);

    MarketReconcilerIT() throws IOException {}

    @BeforeEach
    void startReconciler() {
        var operator = new Operator(
                overrider -> overrider.withKubernetesClient(cluster.getClient()).withCloseClientOnStop(false));
        operator.register(reconciler);
        operator.start();
        cluster.closeAfterTest(operator::stop);
    }

    private static void applyMarket(String spec) {
        cluster.getKubectl()
                .apply("{apiVersion: ecslike.io/v1alpha1, kind: SpotMarket, metadata: {name: default}, spec: " + spec
                        + "}");
    }

    private static SpotMarket awaitStatus(String description, Predicate<SpotMarketStatus> predicate) {
        return await(description)
                .until(
                        () -> cluster.getClient()
                                .resources(SpotMarket.class)
                                .withName("default")
                                .get(),
                        market -> market.getStatus() != null && predicate.test(market.getStatus()));
    }

    @Test
    void priceListIsUnchangedAfterApiServerRoundTrip() {
        applyMarket("{prices: [{instanceType: a, zone: z, price: 10.0}, {instanceType: b, zone: z, price: 0.00001}]}");
        SpotMarket market =
                awaitStatus("the list is recorded", status -> status.prices().size() == 2);

        assertThat(reconciler.reconcile(market).isNoUpdate()).isTrue();
        assertThat(ec2.getRequests()).isEmpty();
    }

    @Test
    void fetchesImmediatelyOnlyForNewTypeAndRetainsPricesOnError() {
        ec2.setResponses(createPage(
                "",
                createPriceRow("m5.large", "a", "0.050000", PRICE_TIMESTAMP),
                createPriceRow("c5.large", "a", "0.040000", PRICE_TIMESTAMP)));
        instanceTypes.add("m5.large");
        applyMarket("{ec2: {region: us-east-1}}");
        awaitStatus("the first fetch", status -> status.prices().size() == 1);

        reconciler.onInstanceTypesChanged("default");
        await("nothing more is fetched")
                .during(Duration.ofSeconds(1))
                .until(() -> ec2.getRequests().size() == 1);
        instanceTypes.add("c5.large");
        reconciler.onInstanceTypesChanged("default");
        SpotMarketStatus successStatus = awaitStatus(
                        "the new type's price", status -> status.prices().size() == 2)
                .getStatus();

        ec2.setResponses(createErrorResponse(403, "UnauthorizedOperation"));
        applyMarket("{ec2: {region: us-east-1, refreshSeconds: 1}}");
        SpotMarketStatus failureStatus = awaitStatus(
                        "the status reports the fetch error", status -> status.observedGeneration() == 2)
                .getStatus();
        assertThat(failureStatus.prices()).isEqualTo(successStatus.prices());
        assertThat(failureStatus.conditions().getFirst().message()).contains("403 UnauthorizedOperation", "0h0m old");

        ec2.setResponses(createPage("", createPriceRow("m5.large", "a", "0.07", PRICE_TIMESTAMP)));
        awaitStatus("the timer fetches again", status -> status.prices().size() == 1);
    }
}
