package io.ecslike.spot;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A service's {@code spot} block, with defaults applied.
 *
 * @param enabled false excludes all spot nodes
 * @param types empty accepts any spot type
 * @param fallbackEnabled whether tasks may run on on-demand nodes when there is no spot capacity
 */
public record SpotRules(
        boolean enabled,
        String market,
        List<InstanceTypeRule> types,
        int onDemandBase,
        int onDemandPercentage,
        boolean fallbackEnabled,
        Duration fallbackAfter,
        Duration poolTimeout) {

    public record InstanceTypeRule(
            String name,
            BigDecimal selectionFactor,
            @Nullable BigDecimal maxPrice) {}
}
