package io.ecslike.kube.watch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import io.ecslike.model.ApiResult;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.StatusCause;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts the Status of a failed response to an {@link ApiResult}. */
public final class ApiStatusParser {
    private ApiStatusParser() {}

    /** {@code body} need not be a Status: a proxy's response is not. */
    public static ApiResult parseResponse(int statusCode, String body) {
        return toResult(statusCode, parseStatus(body));
    }

    public static ApiResult parseException(KubernetesClientException exception) {
        return exception.getCode() > 0
                ? toResult(exception.getCode(), exception.getStatus())
                : createNoResponseResult(exception);
    }

    public static ApiResult createNoResponseResult(Throwable failure) {
        return new ApiResult(
                ApiResult.NO_RESPONSE, "no response from the API server: " + Throwables.getRootCause(failure));
    }

    static @Nullable Status parseStatus(String body) {
        try {
            return FieldFilteringDecoder.MAPPER.readValue(body, Status.class);
        } catch (JsonProcessingException _) {
            return null;
        }
    }

    static ApiResult toResult(int statusCode, @Nullable Status status) {
        if (status == null || status.getMessage() == null) return new ApiResult(statusCode, "HTTP " + statusCode);
        List<String> causes = Stream.ofNullable(status.getDetails())
                .flatMap(details -> details.getCauses().stream())
                .map(StatusCause::getReason)
                .filter(Objects::nonNull)
                .toList();
        return new ApiResult(statusCode, status.getMessage(), Strings.nullToEmpty(status.getReason()), causes);
    }
}
