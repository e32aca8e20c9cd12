package io.ecslike.operator;

import com.google.common.base.Strings;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.ByteBuffer;
import java.util.List;

/** Counts the API server's responses to one client, by HTTP method and status code. */
final class ApiRequestCounter implements Interceptor {
    private final Meter.MeterProvider<Counter> counters;

    ApiRequestCounter(MeterRegistry registry) {
        counters = Counter.builder("ecslike.api.requests")
                .description("Requests that the API server answered")
                .withRegistry(registry);
    }

    @Override
    public void after(HttpRequest request, HttpResponse<?> response, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
        boolean isWatch = Strings.nullToEmpty(request.uri().getRawQuery()).contains("watch=true");
        counters.withTags("verb", isWatch ? "WATCH" : request.method(), "code", Integer.toString(response.code()))
                .increment();
    }
}
