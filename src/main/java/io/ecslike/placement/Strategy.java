package io.ecslike.placement;

import io.ecslike.model.Resources;
import io.ecslike.query.AttributeResolver;
import java.util.List;

/** A step of a strategy chain that the user can declare. Each step keeps the nodes tied for best and passes them to the next. */
public sealed interface Strategy extends StrategyStep {

    Strategy ZONE_SPREAD = new SpreadByAttribute(AttributeResolver.AVAILABILITY_ZONE);
    /** ECS's default. */
    List<Strategy> DEFAULT = List.of(ZONE_SPREAD, new SpreadByInstance());

    record Binpack(BinpackResource resource) implements Strategy {
        @Override
        public String getLabel() {
            return "binpack(" + resource.serializedName() + ")";
        }
    }

    record SpreadByInstance() implements Strategy {
        @Override
        public String getLabel() {
            return "spread(instanceId)";
        }
    }

    record SpreadByAttribute(String attribute) implements Strategy {
        @Override
        public String getLabel() {
            return "spread(attribute:" + attribute + ")";
        }
    }

    record RandomStrategy() implements Strategy {
        @Override
        public String getLabel() {
            return "random";
        }
    }

    enum BinpackResource {
        CPU,
        MEMORY;

        /** The value of {@code field} in a binpack strategy. */
        public String serializedName() {
            return switch (this) {
                case CPU -> "cpu";
                case MEMORY -> "memory";
            };
        }

        public long getAmount(Resources resources) {
            return this == CPU ? resources.milliCpu() : resources.memoryBytes();
        }
    }
}
