package io.ecslike.kube.watch;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/** A parser error aborts a whole list or watch, so the parser limits must accept any object that the API server admits. */
public final class ApiJson {
    private ApiJson() {}

    public static JsonFactory createFactory() {
        return JsonFactory.builder()
                .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(Integer.MAX_VALUE)
                        .maxNameLength(Integer.MAX_VALUE)
                        .build())
                .build();
    }

    /** Ignores unknown fields, which a newer CRD or replica adds during an upgrade. */
    public static KubernetesSerialization createSerialization() {
        return new KubernetesSerialization(
                new ObjectMapper(createFactory()).disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES), true);
    }
}
