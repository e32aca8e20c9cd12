package io.ecslike.placement;

import java.util.List;

/**
 * The nodes that remain after one step of a strategy chain.
 *
 * @param value the remaining nodes' common value: the domain's task count, a pool's rank, or free millicores or bytes
 */
public record StepResult(StrategyStep step, List<String> remainingNodes, long value) {}
