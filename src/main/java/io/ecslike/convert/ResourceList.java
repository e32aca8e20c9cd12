package io.ecslike.convert;

import com.google.common.math.LongMath;
import io.ecslike.model.Resources;
import io.ecslike.validation.NullSafeFields;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A mutable Kubernetes resource list with arithmetic operations. Amounts are stored in milli-units, the API server's
 * precision, so a sum is rounded only once. They saturate at about 8 PiB, so that ClusterState can sum them without
 * overflow.
 */
final class ResourceList {
    static final String CPU = "cpu";
    static final String MEMORY = "memory";

    private static final BigDecimal MIN_AMOUNT = new BigDecimal("0.001");
    private static final BigDecimal MAX_AMOUNT = BigDecimal.valueOf(Long.MAX_VALUE, 3);

    private final Map<String, Long> milliAmounts = new HashMap<>();

    static ResourceList of(@Nullable Map<String, Quantity> quantities) {
        ResourceList resourceList = new ResourceList();
        NullSafeFields.emptyMapIfNull(quantities)
                .forEach((name, quantity) -> resourceList.milliAmounts.put(name, parseMilliAmount(name, quantity)));
        return resourceList;
    }

    ResourceList add(ResourceList addend) {
        addend.milliAmounts.forEach((name, amount) -> milliAmounts.merge(name, amount, LongMath::saturatedAdd));
        return this;
    }

    ResourceList mergeMax(ResourceList minimums) {
        minimums.milliAmounts.forEach((name, amount) -> milliAmounts.merge(name, amount, Math::max));
        return this;
    }

    ResourceList applyDefaults(ResourceList defaults) {
        defaults.milliAmounts.forEach(milliAmounts::putIfAbsent);
        return this;
    }

    ResourceList retainResources(Predicate<String> nameFilter) {
        milliAmounts.keySet().removeIf(nameFilter.negate());
        return this;
    }

    /** Returns the amount of {@code name} in whole units, rounded up, or 0 if it is absent. */
    long getRoundedAmount(String name) {
        return Math.ceilDiv(milliAmounts.getOrDefault(name, 0L), 1000);
    }

    Resources toResources() {
        Map<String, Long> extendedResources = new HashMap<>();
        milliAmounts.forEach((name, amount) -> {
            if (amount > 0 && !name.equals(CPU) && !name.equals(MEMORY)) {
                extendedResources.put(NullSafeFields.intern(name), getRoundedAmount(name));
            }
        });
        return new Resources(
                Math.min(milliAmounts.getOrDefault(CPU, 0L), Long.MAX_VALUE / 1000),
                getRoundedAmount(MEMORY),
                extendedResources);
    }

    private static long parseMilliAmount(String name, @Nullable Quantity quantity) {
        if (quantity == null) return 0;
        BigDecimal amount;
        try {
            amount = quantity.getNumericalAmount();
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new IllegalArgumentException(name + ": \"" + quantity + "\" is not a quantity", e);
        }
        if (amount.signum() <= 0) return 0;
        // Clamp before rescaling, because rescaling a value such as 1e999999999 would take hours.
        return amount.max(MIN_AMOUNT)
                .min(MAX_AMOUNT)
                .movePointRight(3)
                .setScale(0, RoundingMode.CEILING)
                .longValueExact();
    }
}
