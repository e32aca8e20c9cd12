package io.ecslike.validation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.generator.annotation.Pattern;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SchemaValidatorTest {
    record UnboundedSpec(String text, List<String> items, Map<String, String> entries) {}

    record UndescribedSpec(@Pattern("[a-z]+") String name) {}

    @Test
    void fieldsWithoutSizeAnnotationAreUnbounded() {
        var spec = new UnboundedSpec("", List.of("a"), Map.of("a", "b"));
        assertThat(SchemaValidator.requireValid("spec", spec)).isSameAs(spec);
    }

    @Test
    void itemsOfUnboundedListAreValidated() {
        var spec = new UnboundedSpec("a", Arrays.asList("a", null), Map.of());
        assertThatThrownBy(() -> SchemaValidator.requireValid("spec", spec)).hasMessage("spec.items[1]: is required");
    }

    @Test
    void patternErrorWithoutDescriptionQuotesPattern() {
        assertThatThrownBy(() -> SchemaValidator.requireValid("spec", new UndescribedSpec("A")))
                .hasMessage("spec.name: \"A\" is not valid. It must match [a-z]+");
    }
}
