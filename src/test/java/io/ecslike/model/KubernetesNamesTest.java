package io.ecslike.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KubernetesNamesTest {
    @ParameterizedTest
    @CsvSource({
        "stack, true",
        "A_b.c-1, true",
        "example.com/stack, true",
        "'', false",
        "/stack, false",
        "example.com/, false",
        "a/b/c, false",
        "example..com/stack, false",
        "example-.com/stack, false",
        "Example.com/stack, false",
        "stack-, false"
    })
    void labelKeyIsNameWithOptionalSubdomainPrefix(String key, boolean expectedValid) {
        assertThat(KubernetesNames.isLabelKey(key)).isEqualTo(expectedValid);
    }

    @Test
    void annotationKeyPrefixMayBeUpperCase() {
        assertThat(KubernetesNames.isAnnotationKey("Example.com/stack")).isTrue();
        assertThat(KubernetesNames.isAnnotationKey("Example..com/stack")).isFalse();
    }

    @Test
    void lengthLimitsMatchApiServer() {
        assertMaxLength(63, KubernetesNames::isDnsLabel);
        assertMaxLength(253, KubernetesNames::isDnsSubdomain);
        assertMaxLength(63, KubernetesNames::isLabelValue);
        assertMaxLength(63, name -> KubernetesNames.isLabelKey("a/" + name));
        assertMaxLength(253, prefix -> KubernetesNames.isLabelKey(prefix + "/a"));
    }

    private static void assertMaxLength(int maxLength, Predicate<String> isValid) {
        assertThat(isValid).accepts("a".repeat(maxLength)).rejects("a".repeat(maxLength + 1));
    }
}
