package io.ecslike.spot;

import java.util.List;

/**
 * Divides tasks among kinds of capacity. Bases are filled first, in list order. Each further task goes to the item with
 * the lowest (tasks above its base + 1) / weight, the first listed on a tie. Scale-in reverses that order.
 */
public record CapacityAllocation(List<BaseAndWeight> items) {
    /** The capacity indexes of {@link #of(SpotRules)}. */
    public static final int ON_DEMAND = 0;

    public static final int SPOT = 1;

    public record BaseAndWeight(int base, int weight) {}

    public CapacityAllocation {
        if (items.isEmpty()) throw new IllegalArgumentException("items must not be empty");
        // ECS's default weight is 0, and a single provider with weight 0 still receives every task.
        items = items.stream().anyMatch(share -> share.weight() > 0)
                ? List.copyOf(items)
                : items.stream()
                        .map(share -> new BaseAndWeight(share.base(), 1))
                        .toList();
    }

    public static CapacityAllocation of(List<BaseAndWeight> items) {
        return new CapacityAllocation(items);
    }

    public static CapacityAllocation of(SpotRules rules) {
        int percentage = rules.enabled() ? rules.onDemandPercentage() : 100;
        return of(List.of(new BaseAndWeight(rules.onDemandBase(), percentage), new BaseAndWeight(0, 100 - percentage)));
    }

    public int size() {
        return items.size();
    }

    /** Returns the target task count of each capacity index for {@code desiredCount} tasks. */
    public int[] computeTargetCounts(int desiredCount) {
        int[] taskCounts = new int[size()];
        for (int task = 0; task < desiredCount; task++) taskCounts[selectScaleOutIndex(taskCounts)]++;
        return taskCounts;
    }

    /** Returns the capacity index that receives the next task. */
    public int selectScaleOutIndex(int[] taskCounts) {
        int bestIndex = 0;
        for (int index = 1; index < size(); index++) {
            if (computeAllocationOrder(index, taskCounts[index] + 1)
                    < computeAllocationOrder(bestIndex, taskCounts[bestIndex] + 1)) {
                bestIndex = index;
            }
        }
        return bestIndex;
    }

    /** Returns the capacity index from which to remove a task, or -1 if all {@code taskCounts} are 0. */
    public int selectScaleInIndex(int[] taskCounts) {
        int bestIndex = -1;
        for (int index = 0; index < size(); index++) {
            if (taskCounts[index] > 0
                    && (bestIndex < 0
                            || computeAllocationOrder(index, taskCounts[index])
                                    >= computeAllocationOrder(bestIndex, taskCounts[bestIndex]))) {
                bestIndex = index;
            }
        }
        return bestIndex;
    }

    /**
     * Returns the sort key of an item's task {@code taskNumber}: 0 within the base, otherwise infinite for weight 0.
     * Equal ratios give equal doubles.
     */
    private double computeAllocationOrder(int index, int taskNumber) {
        BaseAndWeight item = items.get(index);
        return taskNumber <= item.base() ? 0 : (double) (taskNumber - item.base()) / item.weight();
    }
}
