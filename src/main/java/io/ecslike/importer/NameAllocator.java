package io.ecslike.importer;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.ecslike.model.KubernetesNames;
import java.util.HashSet;
import java.util.Set;

/** Allocates unique, valid Kubernetes names. */
final class NameAllocator {

    private static final CharMatcher LABEL_CHARACTERS =
            CharMatcher.inRange('a', 'z').or(CharMatcher.inRange('0', '9'));

    private final Set<String> allocatedNames = new HashSet<>();
    private final int maxLength;
    private final String fallbackName;

    NameAllocator(int maxLength, String fallbackName) {
        this.maxLength = maxLength;
        this.fallbackName = fallbackName;
    }

    /** Allocates a name based on the value of {@code field}, and records a change on the field if the name differs. */
    String allocateName(TrackedField field) {
        String requestedName = field.readRequiredString();
        String name = allocateName(requestedName);
        if (!name.equals(requestedName)) {
            field.markChanged("renamed to " + name);
        }
        return name;
    }

    String allocateName(String requestedName) {
        String baseName = toDnsLabel(requestedName).isEmpty() ? fallbackName : toDnsLabel(requestedName);
        String name = truncateLabel(baseName, maxLength);
        for (int suffix = 2; !allocatedNames.add(name); suffix++) {
            name = truncateLabel(baseName, maxLength - ("-" + suffix).length()) + "-" + suffix;
        }
        return name;
    }

    /**
     * Converts {@code text} to lower case and replaces each run of other characters with one hyphen. The result may be
     * empty or exceed {@link KubernetesNames#MAX_DNS_LABEL_LENGTH}.
     */
    static String toDnsLabel(String text) {
        return LABEL_CHARACTERS.negate().trimAndCollapseFrom(Ascii.toLowerCase(text), '-');
    }

    private static String truncateLabel(String name, int length) {
        return toDnsLabel(Ascii.truncate(name, length, ""));
    }
}
