package io.ecslike.kube.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.ecslike.model.ApiResult;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ApiStatusParserTest {
    private static ApiResult parseStatus(int code, String reason, String message, String cause) {
        return ApiStatusParser.parseResponse(code, """
    {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": %d, "reason": "%s",
     "message": "%s", "details": {"causes": [{"reason": "%s"}, {"message": "no reason"}]}}""".formatted(code, reason, message, cause));
    }

    @Test
    void classifiesByCauseWhateverTheMessage() {
        assertThat(parseStatus(403, "Forbidden", "reworded", "NamespaceTerminating")
                        .isTransientDenial())
                .isTrue();
        assertThat(parseStatus(403, "Forbidden", "reworded", "FieldValueForbidden")
                        .isTransientDenial())
                .isFalse();
        assertThat(parseStatus(504, "Timeout", "reworded", "ResourceVersionTooLarge")
                        .isResourceVersionUnavailable())
                .isTrue();
        assertThat(parseStatus(504, "Timeout", "reworded", "").isResourceVersionUnavailable())
                .isFalse();
    }

    @Test
    void quotaUpdateConflictIsNotAnExistingObject() {
        assertThat(parseStatus(409, "AlreadyExists", "already exists", "").isAlreadyExists())
                .isTrue();
        assertThat(parseStatus(409, "Conflict", "Operation cannot be fulfilled on resourcequotas", "")
                        .isAlreadyExists())
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"exceeded quota: pods", "status unknown for quota: pods", "error looking up service account a/b"
            })
    void denialsWithoutCauseAreClassifiedByMessage(String message) {
        assertThat(parseStatus(403, "Forbidden", message, "").isTransientDenial())
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "<html>Bad Gateway</html>", "{}", "[]", "null"})
    void bodyWithoutStatusYieldsOnlyTheCode(String body) {
        assertThat(ApiStatusParser.parseResponse(502, body)).isEqualTo(new ApiResult(502, "HTTP 502"));
    }

    @Test
    void exceptionWithoutResponseHasUnknownOutcome() {
        ApiResult result =
                ApiStatusParser.parseException(new KubernetesClientException("failed", new IOException("reset")));
        assertThat(result.code()).isEqualTo(ApiResult.NO_RESPONSE);
        assertThat(result.message()).contains("reset");
    }
}
