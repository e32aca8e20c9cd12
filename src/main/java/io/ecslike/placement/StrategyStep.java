package io.ecslike.placement;

import java.util.ArrayList;
import java.util.List;

/** One ranking step: a strategy that the user declared, the spot pool rank, or a built-in tie-breaker. */
public sealed interface StrategyStep
        permits Strategy, StrategyStep.PoolRank, StrategyStep.FreeNow, StrategyStep.FewestOutgoing {

    /** Returns the step in user notation, such as {@code binpack(memory)}. */
    String getLabel();

    /** Whether moving one task can improve this step independently of other services. */
    default boolean isBalance() {
        return this instanceof Strategy.SpreadByAttribute
                || this instanceof Strategy.SpreadByInstance
                || this instanceof PoolRank;
    }

    /** Prefers the best-ranked spot pool. */
    record PoolRank() implements StrategyStep {
        @Override
        public String getLabel() {
            return "spot pool rank";
        }
    }

    /** Prefers capacity that is free now to capacity that outgoing tasks still reserve. */
    record FreeNow() implements StrategyStep {
        @Override
        public String getLabel() {
            return "capacity free now";
        }
    }

    /** Prefers nodes with the fewest outgoing tasks, so that the other nodes can become empty. */
    record FewestOutgoing() implements StrategyStep {
        @Override
        public String getLabel() {
            return "fewest outgoing tasks";
        }
    }

    /** Expands {@code strategies} into steps, adding the pool rank (if {@code ranked}) and the built-in tie-breakers. */
    static List<StrategyStep> buildSteps(List<Strategy> strategies, boolean ranked) {
        List<StrategyStep> steps = new ArrayList<>();
        for (Strategy strategy : strategies) {
            steps.add(strategy);
            if (strategy instanceof Strategy.RandomStrategy) break;
        }
        if (ranked) steps.add(startsWithZoneSpread(strategies) ? 1 : 0, new PoolRank());
        // FreeNow ranks after the leading balance steps and before binpack, so a task waits for outgoing tasks only to
        // keep the spread.
        steps.add((int) steps.stream().takeWhile(StrategyStep::isBalance).count(), new FreeNow());
        steps.add(new FewestOutgoing());
        return steps;
    }

    static boolean startsWithZoneSpread(List<Strategy> strategies) {
        return !strategies.isEmpty() && strategies.getFirst().equals(Strategy.ZONE_SPREAD);
    }
}
