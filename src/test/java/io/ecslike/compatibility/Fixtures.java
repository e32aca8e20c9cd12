package io.ecslike.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.ecslike.sandbox.Unchecked;
import java.util.List;

/** Reads the files recorded from 0438cd0. */
final class Fixtures {
    private Fixtures() {}

    static List<String> readLines(String fileName) {
        return Unchecked.call(
                () -> Resources.readLines(Resources.getResource("compatibility/v1alpha1/" + fileName), UTF_8));
    }
}
