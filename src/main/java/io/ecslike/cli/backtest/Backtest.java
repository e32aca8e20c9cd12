package io.ecslike.cli.backtest;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.ecslike.cli.backtest.PriceHistory.PriceChange;
import io.ecslike.documents.InputException;
import io.ecslike.spot.SpotPool;
import io.ecslike.spot.SpotRules;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Replays a price history through the operator's pool ranking, for a service's instance type list and for each type
 * alone.
 */
public final class Backtest {
    private static final int CHANGES_PER_PROGRESS_UPDATE = 20_000;

    /**
     * The settings that control when a running task may move.
     *
     * @param rebalancing the service's {@code strategyRebalancing}
     */
    public record MoveSettings(boolean rebalancing, Duration minTaskAge) {}

    private Backtest() {}

    public static BacktestReport runScenarios(
            SpotRules rules, MoveSettings moveSettings, PriceHistory history, Consumer<String> progress) {
        List<PriceChange> changes = history.getSortedChanges();
        if (changes.isEmpty()) {
            throw new InputException("the history has no row for "
                    + rules.types().stream()
                            .map(SpotRules.InstanceTypeRule::name)
                            .collect(joining(" or "))
                    + "; check its region, and --zone and --product");
        }
        long end = history.getLastEpochSecond();
        long start = computeStartTime(changes, end);
        if (start == end) {
            throw new InputException("the history has a duration of 0; fetch it with an earlier --start-time");
        }

        List<TaskReplay> replays = createReplays(rules, moveSettings, start, end);
        for (int i = 0; i < changes.size(); i++) {
            for (TaskReplay replay : replays) replay.applyPriceChange(changes.get(i));
            if (i % CHANGES_PER_PROGRESS_UPDATE == 0) {
                progress.accept("Replayed " + i + " of " + changes.size() + " prices");
            }
        }
        Set<String> pricedTypes =
                changes.stream().map(change -> change.pool().instanceType()).collect(toSet());
        return new BacktestReport(
                Instant.ofEpochSecond(start).toString(),
                Instant.ofEpochSecond(end).toString(),
                CostAccumulator.toHours((double) (end - start)),
                replays.stream().map(replay -> replay.finishReplay(end)).toList(),
                rules.types().stream()
                        .map(SpotRules.InstanceTypeRule::name)
                        .filter(type -> !pricedTypes.contains(type))
                        .toList());
    }

    /**
     * Returns the time at which every pool has a price, ignoring pools that first appear in the second half of the
     * history. Pools' first rows have different timestamps, so a task started at the earliest row would have only one
     * pool to choose from.
     */
    private static long computeStartTime(List<PriceChange> changes, long end) {
        long start = changes.getFirst().epochSecond();
        long midpoint = (start + end) / 2;
        Set<SpotPool> seenPools = new HashSet<>();
        for (PriceChange change : changes) {
            if (change.epochSecond() < midpoint && seenPools.add(change.pool())) start = change.epochSecond();
        }
        return start;
    }

    private static List<TaskReplay> createReplays(SpotRules rules, MoveSettings moveSettings, long start, long end) {
        List<TaskReplay> replays = new ArrayList<>();
        replays.add(new TaskReplay("as written", rules, moveSettings, start, end));
        replays.add(new TaskReplay(
                (moveSettings.rebalancing() ? "without" : "with") + " strategyRebalancing",
                rules,
                new MoveSettings(!moveSettings.rebalancing(), moveSettings.minTaskAge()),
                start,
                end));
        for (SpotRules.InstanceTypeRule type : rules.types()) {
            replays.add(new TaskReplay(type.name() + " alone", restrictToType(type, rules), moveSettings, start, end));
        }
        return replays;
    }

    private static SpotRules restrictToType(SpotRules.InstanceTypeRule type, SpotRules rules) {
        return new SpotRules(
                rules.enabled(),
                rules.market(),
                List.of(type),
                rules.onDemandBase(),
                rules.onDemandPercentage(),
                rules.fallbackEnabled(),
                rules.fallbackAfter(),
                rules.poolTimeout());
    }
}
