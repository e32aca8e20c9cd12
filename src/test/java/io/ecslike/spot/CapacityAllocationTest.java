package io.ecslike.spot;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.spot.CapacityAllocation.BaseAndWeight;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CapacityAllocationTest {
    @ParameterizedTest
    @CsvSource({"0,1,4, 10, 2,8", "2,1,3, 10, 4,6", "2,1,3, 1, 1,0", "2,1,3, 5, 3,2", "3,0,1, 7, 3,4", "1,0,0, 5, 3,2"})
    void allocatesBaseFirstThenByWeight(
            int base, int weight, int otherWeight, int desiredCount, int expectedFirstCount, int expectedSecondCount) {
        CapacityAllocation allocation =
                CapacityAllocation.of(List.of(new BaseAndWeight(base, weight), new BaseAndWeight(0, otherWeight)));
        assertThat(allocation.computeTargetCounts(desiredCount))
                .containsExactly(expectedFirstCount, expectedSecondCount);
    }

    @ParameterizedTest
    @CsvSource({"true,0,0, 0", "true,2,25, 4", "true,0,100, 10", "true,20,0, 10", "false,0,0, 10"})
    void appliesOnDemandBaseAndPercentage(boolean enabled, int base, int percentage, int expectedOnDemandCount) {
        var rules = new SpotRules(enabled, "default", List.of(), base, percentage, true, Duration.ZERO, Duration.ZERO);
        assertThat(CapacityAllocation.of(rules).computeTargetCounts(10))
                .containsExactly(expectedOnDemandCount, 10 - expectedOnDemandCount);
    }

    @Test
    void scalesOutBelowTargetAndScalesInAboveTarget() {
        var random = new Random(1);
        for (int iteration = 0; iteration < 5000; iteration++) {
            CapacityAllocation allocation = CapacityAllocation.of(IntStream.range(0, 1 + random.nextInt(4))
                    .mapToObj(i -> new BaseAndWeight(random.nextInt(3), random.nextInt(4)))
                    .toList());
            int[] counts = random.ints(allocation.size(), 0, 8).toArray();
            int total = IntStream.of(counts).sum();
            String description = allocation + Arrays.toString(counts);
            int scaleOutIndex = allocation.selectScaleOutIndex(counts);
            assertThat(counts[scaleOutIndex])
                    .as(description)
                    .isLessThan(allocation.computeTargetCounts(total + 1)[scaleOutIndex]);
            if (total == 0) continue;
            int scaleInIndex = allocation.selectScaleInIndex(counts);
            assertThat(counts[scaleInIndex])
                    .as(description)
                    .isGreaterThan(allocation.computeTargetCounts(total - 1)[scaleInIndex]);
        }
    }
}
