package io.ecslike.operator;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import io.ecslike.api.Condition;
import io.ecslike.api.SpotMarket;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.api.SpotMarketStatus;
import io.ecslike.aws.Ec2SpotPriceClient;
import io.ecslike.convert.SpotMarketConverter;
import io.ecslike.model.ExponentialBackoff;
import io.ecslike.reconcile.ConditionFactory;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotPrices;
import io.ecslike.spot.SpotPrices.Quote;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Maintains each SpotMarket's status: the effective prices, their timestamps, and whether they are up to date. */
public final class MarketReconciler implements Reconciler<SpotMarket> {
    private static final Logger LOG = Logger.getLogger(MarketReconciler.class);

    private static final int MAX_ERROR_LENGTH = 600;
    private static final Duration INITIAL_RETRY_DELAY = Duration.ofSeconds(5);

    /** After a restart, services report their instance types incrementally. No price is dropped during this period. */
    private static final Duration WARM_UP_PERIOD = Duration.ofMinutes(5);

    interface PriceSource {
        SpotPrices fetchPrices(String region, Set<String> instanceTypes, Instant now) throws IOException;
    }

    /** In-memory state of an ec2 market between fetches. Losing it causes one extra fetch. */
    private static final class PollState {
        final Instant startedAt;
        volatile Set<String> requestedTypes = Set.of();
        /** The caller also limits the delay to the refresh interval, which can change. */
        final ExponentialBackoff backoff = new ExponentialBackoff(Duration.ofDays(1), 0);

        PollState(Instant startedAt) {
            this.startedAt = startedAt;
        }
    }

    private final Function<String, Set<String>> typesInUse;
    private final Clock clock;
    private final PriceSource priceSource;
    private final Map<String, PollState> pollStateByMarket = new ConcurrentHashMap<>();
    private final SimpleInboundEventSource<SpotMarket> newTypeEvents = new SimpleInboundEventSource<>("new-types");

    /**
     * Creates a reconciler that loads the AWS SDK lazily, on the first fetch.
     *
     * @param typesInUse maps a market name to its instance types; an empty string in the set means that a service
     *     accepts any type
     */
    public MarketReconciler(Function<String, Set<String>> typesInUse, Clock clock) {
        this(
                typesInUse,
                clock,
                (region, instanceTypes, now) -> new Ec2SpotPriceClient().fetchPrices(region, instanceTypes, now));
    }

    MarketReconciler(Function<String, Set<String>> typesInUse, Clock clock, PriceSource priceSource) {
        this.typesInUse = typesInUse;
        this.clock = clock;
        this.priceSource = priceSource;
    }

    /**
     * Requeues the market if it uses an instance type that the last fetch did not request. Inexpensive and
     * non-blocking.
     */
    public void onInstanceTypesChanged(String marketName) {
        PollState pollState = pollStateByMarket.get(marketName);
        if (pollState != null
                && !coversTypes(pollState.requestedTypes, typesInUse.apply(marketName))
                && newTypeEvents.isRunning()) {
            newTypeEvents.propagateEvent(new ResourceID(marketName));
        }
    }

    @Override
    public List<EventSource<?, SpotMarket>> prepareEventSources(EventSourceContext<SpotMarket> context) {
        return List.of(newTypeEvents);
    }

    @Override
    public UpdateControl<SpotMarket> reconcile(SpotMarket market, Context<SpotMarket> context) {
        return reconcile(market);
    }

    UpdateControl<SpotMarket> reconcile(SpotMarket market) {
        Instant now = clock.instant().truncatedTo(ChronoUnit.SECONDS);
        SpotMarketSpec.Ec2 ec2 =
                market.getSpec() == null ? null : market.getSpec().ec2();
        if (ec2 != null) return pollEc2Prices(market, ec2, now);
        pollStateByMarket.remove(market.getMetadata().getName());
        SpotPrices prices = SpotMarketConverter.getPrices(market, now);
        String message = prices.quotes().size() + " prices from spec.prices.";
        return updateStatus(
                market,
                prices,
                null,
                buildReadyCondition(market, !prices.quotes().isEmpty(), "Listed", message, now));
    }

    private UpdateControl<SpotMarket> pollEc2Prices(SpotMarket market, SpotMarketSpec.Ec2 ec2, Instant now) {
        String name = market.getMetadata().getName();
        PollState pollState = pollStateByMarket.computeIfAbsent(name, key -> new PollState(now));
        Set<String> instanceTypes = Set.copyOf(typesInUse.apply(name));
        pollState.requestedTypes = instanceTypes;
        SpotPrices lastPrices = SpotMarketConverter.getPrices(market, now);
        String lastFetchTime =
                market.getStatus() == null ? null : market.getStatus().lastFetchTime();
        if (instanceTypes.isEmpty()) {
            Condition notInUseCondition = buildReadyCondition(
                    market, true, "NotInUse", "No service uses this market, so no prices are fetched from EC2", now);
            return updateStatus(market, lastPrices, lastFetchTime, notInUseCondition)
                    .rescheduleAfter(ec2.refreshInterval());
        }
        try {
            Map<SpotPool, Quote> quotes = new HashMap<>(priceSource
                    .fetchPrices(ec2.region(), instanceTypes, now)
                    .mergeWithPrevious(lastPrices)
                    .quotes());
            if (now.isBefore(pollState.startedAt.plus(WARM_UP_PERIOD))) {
                quotes.putAll(Maps.filterKeys(
                        lastPrices.quotes(), pool -> !coversTypes(instanceTypes, Set.of(pool.instanceType()))));
            }
            if (quotes.size() > SpotMarketSpec.MAX_PRICES) {
                throw new IOException(
                        "over " + SpotMarketSpec.MAX_PRICES + " prices; list instanceTypes in each service");
            }
            pollState.backoff.reset();
            Condition fetchedCondition =
                    buildReadyCondition(market, true, "Fetched", quotes.size() + " prices from EC2", now);
            return updateStatus(market, new SpotPrices(quotes), now.toString(), fetchedCondition)
                    .rescheduleAfter(ec2.refreshInterval());
        } catch (IOException e) {
            String message =
                    "Cannot fetch prices: " + Ascii.truncate(String.valueOf(e.getMessage()), MAX_ERROR_LENGTH, "...")
                            + ". " + describeFallbackPrices(lastPrices, lastFetchTime, now);
            LOG.warnf("SpotMarket %s: %s", name, message);
            pollState.backoff.recordFailure(now, INITIAL_RETRY_DELAY);
            Duration retryDelay = Duration.between(now, pollState.backoff.getRetryTime());
            return updateStatus(
                            market,
                            lastPrices,
                            lastFetchTime,
                            buildReadyCondition(market, false, "FetchFailed", message, now))
                    .rescheduleAfter(Comparators.min(retryDelay, ec2.refreshInterval()));
        }
    }

    private static boolean coversTypes(Set<String> requestedTypes, Set<String> instanceTypes) {
        return requestedTypes.contains("") || requestedTypes.containsAll(instanceTypes);
    }

    private static String describeFallbackPrices(SpotPrices lastPrices, @Nullable String lastFetchTime, Instant now) {
        if (lastPrices.quotes().isEmpty()) {
            return "No prices are available, so pools are ranked in the order of spec.spot.instanceTypes.";
        }
        try {
            long ageMinutes = Duration.between(Instant.parse(requireNonNullElse(lastFetchTime, "")), now)
                    .toMinutes();
            return "The prices fetched at " + lastFetchTime + " remain in use; they are " + ageMinutes / 60 + "h"
                    + ageMinutes % 60 + "m old.";
        } catch (DateTimeParseException _) {
            return "The last prices remain in use; their age is unknown.";
        }
    }

    private static Condition buildReadyCondition(
            SpotMarket market, boolean isReady, String reason, String message, Instant now) {
        List<Condition> oldConditions =
                market.getStatus() == null ? List.of() : market.getStatus().conditions();
        return new ConditionFactory(oldConditions, market.getMetadata().getGeneration(), now)
                .createCondition(ConditionFactory.READY, isReady, reason, message);
    }

    private static UpdateControl<SpotMarket> updateStatus(
            SpotMarket market, SpotPrices prices, @Nullable String lastFetchTime, Condition readyCondition) {
        var status = new SpotMarketStatus(
                readyCondition.observedGeneration(),
                SpotMarketConverter.toStatus(prices),
                lastFetchTime,
                List.of(readyCondition));
        if (status.equals(market.getStatus())) return UpdateControl.noUpdate();
        var update = new SpotMarket();
        update.setMetadata(new ObjectMetaBuilder()
                .withName(market.getMetadata().getName())
                .withUid(market.getMetadata().getUid())
                .build());
        update.setStatus(status);
        return UpdateControl.patchStatus(update);
    }
}
