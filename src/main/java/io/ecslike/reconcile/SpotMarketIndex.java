package io.ecslike.reconcile;

import io.ecslike.model.WorkloadKey;
import io.ecslike.spot.SpotRules;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Which services use which SpotMarket, and with which instance types. Thread-safe. */
public final class SpotMarketIndex {
    private final Map<WorkloadKey, SpotRules> spotRulesByService = new ConcurrentHashMap<>();
    private volatile Consumer<String> usageListener = _ -> {};

    /** Calls {@code usageListener} with a market's name when its instance types in use may have changed. */
    public void setUsageListener(Consumer<String> usageListener) {
        this.usageListener = usageListener;
    }

    /** The result contains an empty string if some service accepts any instance type. */
    public Set<String> listInstanceTypes(String market) {
        Set<String> instanceTypes = new HashSet<>();
        for (SpotRules spot : spotRulesByService.values()) {
            if (!spot.market().equals(market)) continue;
            if (spot.types().isEmpty()) instanceTypes.add("");
            spot.types().forEach(type -> instanceTypes.add(type.name()));
        }
        return instanceTypes;
    }

    boolean usesMarket(WorkloadKey service, String market) {
        SpotRules spot = spotRulesByService.get(service);
        return spot != null && spot.market().equals(market);
    }

    /** A null {@code spot} removes the service from the index. */
    void setSpotRules(WorkloadKey service, @Nullable SpotRules spot) {
        if (spot == null) {
            spotRulesByService.remove(service);
            return;
        }
        spotRulesByService.put(service, spot);
        usageListener.accept(spot.market());
    }
}
