package io.ecslike.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ecslike.api.PlacementPolicySpec;
import io.ecslike.api.PlacementPolicyStatus;
import io.ecslike.api.ServiceSpec;
import io.ecslike.api.ServiceStatus;
import io.ecslike.api.SpotMarketSpec;
import io.ecslike.api.SpotMarketStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Pins the Jackson properties and enum values of the API by JSON path. The comparison is exact because Jackson turns a
 * new {@code getX} or {@code isX} method into a property, which can change every revision hash. Add an intentional new
 * field to {@code api-properties.txt}; never remove or rename one.
 */
class ApiPropertiesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Test
    void propertyNamesAndEnumValuesAreUnchanged() {
        List<String> actual = new ArrayList<>();
        new TreeMap<String, Class<?>>(Map.of(
                        "EcsLikeService.spec", ServiceSpec.class,
                        "EcsLikeService.status", ServiceStatus.class,
                        "PlacementPolicy.spec", PlacementPolicySpec.class,
                        "PlacementPolicy.status", PlacementPolicyStatus.class,
                        "SpotMarket.spec", SpotMarketSpec.class,
                        "SpotMarket.status", SpotMarketStatus.class))
                .forEach((path, type) -> collectProperties(path, JSON.constructType(type), actual));

        assertThat(actual).containsExactlyInAnyOrderElementsOf(Fixtures.readLines("api-properties.txt"));
    }

    private static void collectProperties(String path, JavaType type, List<String> lines) {
        if (type.isContainerType()) {
            collectProperties(path + "[]", type.getContentType(), lines);
        } else if (type.isEnumType()) {
            lines.add(path + " = "
                    + Stream.of(type.getRawClass().getEnumConstants())
                            .map(constant -> JSON.valueToTree(constant).asText())
                            .sorted()
                            .toList());
        } else if (type.getRawClass().getName().startsWith("io.ecslike.")) {
            Map<String, JavaType> properties = new TreeMap<>();
            JSON.getSerializationConfig()
                    .introspect(type)
                    .findProperties()
                    .forEach(property -> properties.put(property.getName(), property.getPrimaryType()));
            lines.add(path + ": " + properties.keySet());
            properties.forEach((name, propertyType) -> collectProperties(path + "." + name, propertyType, lines));
        }
    }
}
