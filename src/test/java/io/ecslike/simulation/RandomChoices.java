package io.ecslike.simulation;

import com.google.common.collect.Iterables;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** Random selection from a seeded generator. */
record RandomChoices(Random random) {
    int nextInt(int bound) {
        return random.nextInt(bound);
    }

    boolean drawOneIn(int denominator) {
        return nextInt(denominator) == 0;
    }

    <T> Optional<T> pickOptional(Collection<T> choices) {
        return choices.isEmpty() ? Optional.empty() : Optional.of(Iterables.get(choices, nextInt(choices.size())));
    }

    <T> T pickOne(List<T> choices) {
        return choices.get(nextInt(choices.size()));
    }

    @SafeVarargs
    final <T> T pickOne(T... choices) {
        return choices[nextInt(choices.length)];
    }
}
